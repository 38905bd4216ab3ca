#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/record_text.h"

namespace partingest::avro {

// How deep a schema or a value may go, unions included: twice the most that limits.nesting allows.
// It protects the stack; the RecordWriter applies the limit itself.
inline constexpr int kMaxDepth = 2048;

struct Type {
  enum Kind {
    kNull,
    kBoolean,
    kLong,  // An int is encoded alike.
    kFloat,
    kDouble,
    kString,
    kBytes,
    kFixed,
    kEnum,
    kArray,
    kMap,
    kRecord,
    kUnion
  };
  enum Logical { kPlain, kDecimal, kUuid, kDuration, kDate, kTime, kTimestamp, kLocalTimestamp };

  Kind kind = kNull;
  Logical logical = kPlain;
  internal::TimeUnit unit = internal::TimeUnit::kSeconds;
  int64_t scale = 0;
  // Of a fixed.
  uint64_t size = 0;
  // A record's fields, a union's branches, or the items of an array or map.
  std::vector<const Type*> children;
  // An enum's symbols, or the names of a record's fields.
  std::vector<std::string> names;
  // What comes before the value of each of a record's fields, as JSON.
  std::vector<std::string> labels;
  // Its values are encoded as nothing, so the end of the data does not bound their number.
  bool takes_no_bytes = false;
  // The "field-id" of each of a record's fields, or -1.
  std::vector<int64_t> field_ids;
};

// A file's types, the root first. They point at each other, so move it and do not copy it.
using Schema = std::deque<Type>;

// kDataLoss for a bad schema. As the specification asks, a logical type that is unknown or does not
// fit is ignored.
absl::StatusOr<Schema> ParseSchema(std::string_view json);

}  // namespace partingest::avro
