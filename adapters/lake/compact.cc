#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "lake/compaction.h"
#include "operations.h"
#include "publish.h"

namespace partingest::delta {
namespace {

using lake::CompactionCensus;
using lake::CompactionRule;

// Of the files that `filter` admits.
absl::StatusOr<CompactionCensus> TakeCensus(Table& table, const FileFilter& filter,
                                            const CompactionRule& rule) {
  CompactionCensus census(rule);
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&]() -> absl::Status {
    census = CompactionCensus(rule);
    PARTINGEST_RETURN_IF_ERROR(table.log().Poll());
    PARTINGEST_RETURN_IF_ERROR(table.WritableSchema().status());
    return table.log().ForEachFile(filter, [&](const DataFile& file) {
      census.Count(file);
      return absl::OkStatus();
    });
  }));
  return census;
}

// Returns the census from before.
absl::StatusOr<CompactionCensus> CompactDays(Table& table, const TableSpec& spec,
                                             const FileFilter& filter, const CompactionRule& rule) {
  PARTINGEST_ASSIGN_OR_RETURN(CompactionCensus census, TakeCensus(table, filter, rule));
  const auto check = [](const TableSchema&) -> absl::StatusOr<std::optional<Actions>> {
    return Actions();
  };
  for (std::set<Day>& days : census.Commits()) {
    lake::Compaction compaction(std::move(days), rule);
    PARTINGEST_RETURN_IF_ERROR(
        Publish(table, spec, compaction,
                {.operation = "OPTIMIZE", .changes_data = false, .check = check})
            .status());
    PARTINGEST_RETURN_IF_ERROR(table.CheckpointIfDue());
  }
  return census;
}

}  // namespace

absl::Status CompactCrowdedDays(Table& table, const TableSpec& spec, const CommitSummary& commit) {
  const int least_files = table.options().compact_after;
  if (least_files <= 0 || commit.days.empty()) return absl::OkStatus();
  return CompactDays(table, spec, {.days = commit.days},
                     CompactionRule::AfterCommit(spec, least_files, commit.files))
      .status();
}

absl::Status FoldVectors(Table& table, const TableSpec& spec) {
  return CompactDays(table, spec, {}, CompactionRule::OfMarks(spec)).status();
}

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options) {
  constexpr int kRequests = 16;
  const TableSpec spec{.memory = options.memory, .stop = options.stop, .requests = kRequests};
  const CompactionRule rule = CompactionRule::Thorough(options.memory);
  const absl::Cleanup shrink = [&] { table.workers().FreeBuffers(); };
  PARTINGEST_RETURN_IF_ERROR(table.CheckpointIfDue());
  PARTINGEST_ASSIGN_OR_RETURN(const CompactionCensus before, CompactDays(table, spec, {}, rule));
  PARTINGEST_ASSIGN_OR_RETURN(const CompactionCensus after, TakeCensus(table, {}, rule));
  return CompactResult{before.files(), after.files(), before.bytes(), after.bytes()};
}

}  // namespace partingest::delta
