#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "audit/json_values.h"
#include "audit/rows.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/audit.h"
#include "pipeline/parts.h"
#include "records/text.h"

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

absl::StatusOr<std::vector<HeldRow>> RowsWithId(const PipelineParts& parts, const std::string& id) {
  std::vector<HeldRow> rows;
  const std::scoped_lock lock(parts.sink_mutex);
  const absl::Status read = parts.sink->Read(parts.table, {.id = id}, [&](const Row& row) {
    std::string packed;
    PackRow(row, packed);
    std::string_view in = packed;
    rows.emplace_back(in);
    return absl::OkStatus();
  });
  if (!read.ok() && !(absl::IsNotFound(read) && rows.empty())) return read;
  return rows;
}

}  // namespace

absl::StatusOr<TraceResult> Trace(const Pipeline& pipeline, std::string_view id) {
  const PipelineParts& parts = PipelineParts::Of(pipeline);
  TraceResult result;
  PARTINGEST_ASSIGN_OR_RETURN(result.id, SpellAsInTable(parts.options.records, id));
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<HeldRow> rows, RowsWithId(parts, result.id));
  std::ranges::sort(rows, [&](const HeldRow& a, const HeldRow& b) {
    return StoredRowOutranks(parts.table, *a, *b);
  });
  for (const HeldRow& row : rows) {
    PARTINGEST_ASSIGN_OR_RETURN(
        const auto known, parts.ledger->FindObjects(row->source, row->partition, {&row->key, 1}));
    result.rows.push_back({.source = std::string(row->source),
                           .partition = std::string(row->partition),
                           .key = std::string(row->key),
                           .version = std::string(row->version),
                           .row = row->number,
                           .time = row->time});
    if (const std::optional<ObjectRecord>& record = known.front()) {
      result.rows.back().object = {record->version, record->size, record->modified, record->late};
    }
  }
  return result;
}

}  // namespace partingest
