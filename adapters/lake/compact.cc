#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "compaction.h"
#include "operations.h"
#include "publish.h"

namespace partingest::lake {
namespace {

// Of the files that `filter` admits.
absl::StatusOr<CompactionCensus> TakeCensus(Table& table, const FileFilter& filter,
                                            const CompactionRule& rule) {
  CompactionCensus census(rule);
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&]() -> absl::Status {
    census = CompactionCensus(rule);
    PARTINGEST_RETURN_IF_ERROR(table.Poll());
    PARTINGEST_RETURN_IF_ERROR(table.Writable().status());
    return table.ForEachFile(filter, [&](const StoredFile& file) {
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
  const auto check = [](const Definition&) -> absl::StatusOr<std::optional<Counters>> {
    return Counters();
  };
  for (std::set<Day>& days : census.Commits()) {
    Compaction compaction(std::move(days), rule);
    PARTINGEST_RETURN_IF_ERROR(
        Publish(table, spec, compaction,
                {.operation = "OPTIMIZE", .changes_data = false, .check = check})
            .status());
    PARTINGEST_RETURN_IF_ERROR(table.Tidy());
  }
  return census;
}

}  // namespace

absl::Status CompactCrowdedDays(Table& table, const TableSpec& spec, const CommitSummary& commit) {
  const int least_files = table.settings().compact_after;
  if (least_files <= 0 || commit.days.empty()) return absl::OkStatus();
  return CompactDays(table, spec, {.days = commit.days},
                     CompactionRule::AfterCommit(spec, least_files, commit.files))
      .status();
}

absl::Status FoldAndRetire(Table& table, const TableSpec& spec) {
  PARTINGEST_RETURN_IF_ERROR(CompactDays(table, spec, {}, CompactionRule::OfMarks(spec)).status());
  return table.RetireStatistics();
}

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options) {
  constexpr int kRequests = 16;
  const TableSpec spec{.memory = options.memory, .stop = options.stop, .requests = kRequests};
  const CompactionRule rule = CompactionRule::Thorough(options.memory);
  const absl::Cleanup shrink = [&] { table.workers().FreeBuffers(); };
  PARTINGEST_RETURN_IF_ERROR(table.Tidy());
  PARTINGEST_ASSIGN_OR_RETURN(const CompactionCensus before, CompactDays(table, spec, {}, rule));
  PARTINGEST_ASSIGN_OR_RETURN(const CompactionCensus after, TakeCensus(table, {}, rule));
  return CompactResult{before.files(), after.files(), before.bytes(), after.bytes()};
}

}  // namespace partingest::lake
