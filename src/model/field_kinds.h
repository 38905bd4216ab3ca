#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "partingest/schema.h"

namespace partingest {

// What a field's values have been, as bits. Null is none of them.
enum FieldKind : unsigned {
  kBooleanField = 1,
  kIntegerField = 2,
  kFractionField = 4,
  kStringField = 8,
  kObjectField = 16,
  kArrayField = 32,
};

// By the place of the bit. Ledgers hold these.
inline constexpr std::array<std::string_view, 6> kFieldKindNames = {
    "boolean", "integer", "fraction", "string", "object", "array"};

// The type of a new column that holds them all.
inline ColumnType TypeForKinds(unsigned kinds) {
  if ((kinds & (kObjectField | kArrayField)) != 0) return {ColumnType::kJson};
  if (kinds == kBooleanField) return {ColumnType::kBool};
  if (kinds == kIntegerField) return {ColumnType::kInt64};
  return {(kinds & ~kIntegerField) == kFractionField ? ColumnType::kDouble : ColumnType::kString};
}

struct FieldSighting {
  unsigned kinds = 0;
  // The type of a column that one of its values did not fit.
  std::string misfit;

  friend bool operator==(const FieldSighting&, const FieldSighting&) = default;
};

// The fields of an object's records, by their paths as in FieldDrift::field.
using FieldSightings = std::map<std::string, FieldSighting>;

}  // namespace partingest
