#include "file_schema.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/status.h"
#include "partingest/sink_rules.h"

namespace partingest::lake {

static_assert(kSystemColumns.size() == kOwn, "Own numbers them");

std::optional<size_t> FileSchema::Find(std::string_view name) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (absl::EqualsIgnoreCase(columns[i].name, internal::ToAbsl(name))) return i;
  }
  return std::nullopt;
}

std::optional<size_t> FileSchema::FindStored(std::string_view name, int field_id) const {
  if (field_ids.empty() || field_id < 0) return Find(name);
  const auto found = std::ranges::find(field_ids, field_id);
  if (found == field_ids.end()) return std::nullopt;
  return found - field_ids.begin();
}

std::vector<std::optional<size_t>> FileSchema::Places(const TableSpec& table) const {
  std::vector<std::optional<size_t>> places;
  places.reserve(table.columns.size());
  for (const Column& column : table.columns) places.push_back(Find(column.name));
  return places;
}

}  // namespace partingest::lake
