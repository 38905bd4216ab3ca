#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"

namespace partingest {

struct ColumnType {
  enum Kind { kString, kInt64, kDouble, kDecimal, kBool, kTimestamp, kDate, kJson };

  Kind kind = kString;
  // kDecimal only: 1 to 38 digits in all, and how many of them follow the point.
  int precision = 0;
  int scale = 0;

  friend bool operator==(const ColumnType&, const ColumnType&) = default;
};

// Types as a pipeline file spells them: "int64", "decimal(12,2)".
absl::StatusOr<ColumnType> ParseColumnType(std::string_view text);
std::string ToString(const ColumnType& type);

// A declared column of the table, and where its values come from.
struct Column {
  enum Hash { kPlain, kSha256, kHmacSha256 };

  std::string name;
  ColumnType type;
  // A field or dotted path of the record. Default: `name`.
  std::string from;
  // Instead of `from`: a named wildcard of the layout, or a name=value folder of the key.
  std::string from_key;
  // A record without a value for it is a reject.
  bool required = false;
  // Timestamps and dates: a strptime pattern such as "%d/%m/%Y". Default: RecordOptions' own.
  std::string format;
  // If set, this string column holds the value's hash, in lower-case hexadecimal, and the field is
  // left out everywhere else. kHmacSha256 uses RecordOptions::hash_key.
  Hash hash = kPlain;
  // Instead of `from`: a field or dotted path of the document around RecordOptions::path.
  std::string from_document;

  friend bool operator==(const Column&, const Column&) = default;
};

// One cell. Text is borrowed from whatever produced the value.
//
//   null                std::monostate
//   bool, int64, double themselves
//   timestamp           int64_t: microseconds since 1970-01-01T00:00:00Z, in years 1 to 9999
//   date                int64_t: days since 1970-01-01
//   string, json        valid UTF-8 without NUL
//   decimal             text with exactly `scale` digits after the point: "-0.50"
using Value = std::variant<std::monostate, bool, int64_t, double, std::string_view>;

// A value as text: "2026-08-03T10:00:00.000000Z", "2026-08-03", "true". Null is empty.
std::string ToString(const Value& value, const ColumnType& type);

// Compares two values as `order_by` does. Null is lowest and NaN is highest. Text compares byte by
// byte, and decimals by their value.
std::weak_ordering Compare(const Value& a, const Value& b, const ColumnType& type);

}  // namespace partingest
