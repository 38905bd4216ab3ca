#include "partingest/upkeep.h"

#include <algorithm>
#include <array>

#include "base/guarded.h"
#include "engine/commit/binding.h"
#include "engine/commit/erasure.h"
#include "engine/commit/partition_writer.h"
#include "engine/commit/rules.h"
#include "engine/execute.h"
#include "engine/schedule/selection.h"
#include "fmt/format.h"
#include "model/report_json.h"
#include "state/table_notes.h"

namespace partingest {
namespace {

// A stop leaves such a change half made, so it must not pass for success.
absl::StatusOr<Report> ExecuteWhole(const Pipeline& pipeline, const RunOptions& run,
                                    std::string_view kind, SessionBody body,
                                    const std::optional<PartitionRange>& range = std::nullopt) {
  PARTINGEST_ASSIGN_OR_RETURN(
      Report report, ExecuteInSession(PipelineParts::Of(pipeline), run, kind, body, range));
  if (report.stopped)
    return absl::CancelledError(fmt::format("{} was stopped; repeat it to finish", kind));
  return report;
}

// The note goes first, so that nothing brings the rows back once they are gone.
absl::Status RetractKey(Session& session, const std::string& key, RetractResult& result) {
  RunContext& context = session.context;
  const std::string& name = context.options().name;
  PARTINGEST_ASSIGN_OR_RETURN(const auto writer, PartitionWriter::Await(session, result.partition));
  PARTINGEST_ASSIGN_OR_RETURN(
      auto found,
      context.ledger().FindObjects(name, result.partition, std::array<std::string_view, 1>{key}));
  if (!found.front()) {
    return absl::InvalidArgumentError(fmt::format(
        R"(the ledger does not have "{}"; to keep out a file that is not loaded yet, use source.exclude)",
        key));
  }
  ObjectRecord record = *std::move(found.front());
  result.version = record.version;
  const RowQuery query{
      .source = name, .first_partition = result.partition, .last_partition = result.partition};
  const auto remove = [&](bool any) {
    return session.sink.RemoveRows({}, query,
                                   [&](const Row& row) { return any && row.key == key; });
  };
  // Before anything is promised: can this sink remove rows?
  PARTINGEST_RETURN_IF_ERROR(remove(false).status());
  PARTINGEST_RETURN_IF_ERROR(AddRule(context, session.sink, [&](const PipelineSpec& spec) {
    const auto [first, end] = spec.rules.retracted.equal_range(key);
    const bool noted = std::any_of(
        first, end, [&](const auto& entry) { return entry.second.version == record.version; });
    return noted ? "" : RetractNoteText(name, key, {record.version, record.digest});
  }));
  PARTINGEST_ASSIGN_OR_RETURN(result.rows_removed, remove(true));

  PartitionSummary summary = writer->facts().summary;
  summary.Count(record, -1);
  record.state = ObjectState::kDismissed;
  record.reason = kRetractedReason;
  record.records = record.rejects = record.misplaced = 0;
  summary.Count(record, 1);
  // Open until it has been read again, so that an interruption shows.
  summary.closed = false;
  PARTINGEST_RETURN_IF_ERROR(writer->AddRevised(std::move(record)));
  return writer->Revise(summary);
}

}  // namespace

absl::StatusOr<EraseResult> Erase(const Pipeline& pipeline, std::string_view column,
                                  std::span<const std::string> values, const RunOptions& run) {
  EraseResult result;
  PARTINGEST_RETURN_IF_ERROR(
      ExecuteWhole(pipeline, run, kEraseKind, [&](Session& session, Worker&) -> absl::Status {
        PARTINGEST_ASSIGN_OR_RETURN(result, EraseValues(session, column, values));
        return absl::OkStatus();
      }).status());
  return result;
}

absl::StatusOr<RetractResult> Retract(const Pipeline& pipeline, const std::string& key,
                                      const RunOptions& run) {
  const PipelineSpec& spec = PipelineParts::Of(pipeline).spec;
  PARTINGEST_ASSIGN_OR_RETURN(
      const std::optional<KeyMatch> match, Guarded("the layout", [&] {
        return absl::StatusOr<std::optional<KeyMatch>>(spec.layout.Match(key));
      }));
  if (!match) {
    return absl::InvalidArgumentError(fmt::format(
        R"("{}" does not follow source.layout; give the key below source.url, as _key has it)",
        key));
  }
  const PartitionRange range{match->partition, match->partition};
  RetractResult result{.partition = match->partition.label,
                       .others_may_hold_duplicates =
                           spec.table.mode == Mode::kMerge && spec.layout.period() != Period::kAll};
  RunOptions again = run;
  again.reprocess = spec.table.has_id && spec.table.mode != Mode::kAppend;
  const auto body = [&](Session& session, Worker& worker) {
    PARTINGEST_RETURN_IF_ERROR(RetractKey(session, key, result));
    return RangeRun(session.context, worker, range);
  };
  PARTINGEST_ASSIGN_OR_RETURN(result.report, ExecuteWhole(pipeline, again, "retract", body, range));
  return result;
}

absl::StatusOr<MigrateResult> Migrate(const Pipeline& pipeline, const RunOptions& run) {
  const PipelineCall call(PipelineParts::Of(pipeline), run);
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Column> before,
                              WidenTable(call.context, call.sink));
  const std::vector<Column>& declared = call.context.spec().table.columns;
  MigrateResult result;
  for (const Column& column : before) {
    const auto now = std::ranges::find(declared, column.name, &Column::name);
    if (now != declared.end()) result.widened.push_back({column.name, column.type, now->type});
  }
  return result;
}

std::string ToJson(const EraseResult& result) {
  return Dump({{"rows_erased", result.rows_erased}});
}

std::string ToJson(const RetractResult& result) {
  return Dump({{"partition", result.partition},
               {"version", result.version},
               {"rows_removed", result.rows_removed},
               {"others_may_hold_duplicates", result.others_may_hold_duplicates},
               {"report", ReportJson(result.report)}});
}

std::string ToJson(const MigrateResult& result) {
  JsonOutput widened = JsonOutput::array();
  for (const auto& [column, from, to] : result.widened) {
    widened.push_back({{"column", column}, {"from", ToString(from)}, {"to", ToString(to)}});
  }
  return Dump({{"widened", widened}});
}

}  // namespace partingest
