#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/text.h"
#include "base/urls.h"
#include "engine/inspection.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "format/hashed_id.h"
#include "partingest/audit.h"
#include "services/audit/json_values.h"
#include "services/audit/rows.h"

namespace partingest {
namespace {

absl::StatusOr<std::string> SpellAsInTable(const RecordOptions& records, std::string_view id) {
  if (records.id.empty()) {
    return absl::InvalidArgumentError(
        "the pipeline has no records.id, so there is no id to trace; the table's _key, _version "
        "and _row say where each row came from");
  }
  if (id.empty()) return absl::InvalidArgumentError("the id to trace is empty");
  if (records.id.size() == 1) return std::string(id);

  const std::vector<std::string> between_commas = absl::StrSplit(internal::ToAbsl(id), ',');
  const std::vector<std::string> parts = ArrayElements(id).value_or(between_commas);
  if (parts.size() != records.id.size()) {
    return absl::InvalidArgumentError(
        fmt::format("an id has {} parts ({}): give them as a JSON array, or joined by commas",
                    records.id.size(), fmt::join(records.id, ", ")));
  }
  std::string spelled;
  for (const std::string& part : parts) {
    spelled.push_back(spelled.empty() ? '[' : ',');
    AppendJsonString(part, spelled);
  }
  return spelled + ']';
}

absl::StatusOr<std::vector<HeldRow>> RowsWithId(const Inspection& inspection,
                                                const std::string& id) {
  std::vector<HeldRow> rows;
  const absl::Status read = inspection.ReadTable({.id = id}, [&](const Row& row) {
    std::string packed;
    PackRow(row, packed);
    std::string_view in = packed;
    rows.emplace_back(in);
    return absl::OkStatus();
  });
  PARTINGEST_RETURN_IF_ERROR(read);
  return rows;
}

}  // namespace

absl::StatusOr<TraceResult> Trace(const Pipeline& pipeline, std::string_view id) {
  const Inspection inspection(pipeline, {});
  const PipelineSpec& spec = inspection.spec();
  TraceResult result;
  PARTINGEST_ASSIGN_OR_RETURN(result.id, SpellAsInTable(spec.options.records, id));
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<HeldRow> rows, RowsWithId(inspection, result.id));
  if (const auto hashed = HashedId(spec.options.records, result.id); hashed && rows.empty()) {
    result.id = *hashed;
    PARTINGEST_ASSIGN_OR_RETURN(rows, RowsWithId(inspection, result.id));
  }
  std::ranges::sort(rows, [&](const HeldRow& a, const HeldRow& b) {
    return StoredRowOutranks(spec.table, *a, *b);
  });
  for (const HeldRow& row : rows) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto known, inspection.ledger().FindObjects(
                                                      row->source, row->partition, {&row->key, 1}));
    result.rows.push_back({.source = std::string(row->source),
                           .partition = std::string(row->partition),
                           .key = std::string(row->key),
                           .version = std::string(row->version),
                           .row = row->number,
                           .time = row->time});
    if (const std::optional<ObjectRecord>& record = known.front()) {
      result.rows.back().object = {record->version, record->size, record->modified, record->late,
                                   record->loaded_at};
    }
    if (row->source != spec.options.name) continue;
    RowOrigin& origin = result.rows.back();
    origin.url = AsFolder(WithoutCredentials(spec.options.source.url)) + origin.key;
    const absl::Status found = inspection.source().store().Stat(origin.key).status();
    if (found.ok() || absl::IsNotFound(found)) origin.vanished = !found.ok();
  }
  return result;
}

}  // namespace partingest
