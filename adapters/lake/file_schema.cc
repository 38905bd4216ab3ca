#include "file_schema.h"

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

std::vector<std::optional<size_t>> FileSchema::Places(const TableSpec& table) const {
  std::vector<std::optional<size_t>> places;
  places.reserve(table.columns.size());
  for (const Column& column : table.columns) places.push_back(Find(column.name));
  return places;
}

}  // namespace partingest::lake
