#pragma once

// What the sink does to its table. Call each with the table's lock, which it may let go of for a
// while. Each may throw what the Parquet library does.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table.h"

namespace partingest::lake {

// The counter that holds a mark.
std::string MarkName(std::string_view source, std::string_view partition);

// As Sink::Mark and Sink::Fence.
absl::StatusOr<int64_t> ReadMark(Table& table, std::string_view source, std::string_view partition);
absl::StatusOr<int64_t> FenceOff(Table& table, std::string_view source, std::string_view partition,
                                 int64_t commit);

// What a commit wrote.
struct CommitSummary {
  // The days of its own rows.
  std::set<Day> days;
  size_t files = 0;
  int64_t added_bytes = 0;
  // Of the stored rows that it wrote again, because their files lost a row.
  int64_t rewritten_bytes = 0;
};

// Commits at least one change as one version. They have the same TableSpec and source, and differ
// in their partitions.
absl::StatusOr<CommitSummary> CommitChanges(Table& table, std::span<const Change> changes);

// As Sink::Read.
absl::Status ReadTable(Table& table, const TableSpec& spec, const RowQuery& query,
                       absl::FunctionRef<absl::Status(const Row&)> visit);

// As in Sink.
absl::StatusOr<int64_t> RemoveRows(Table& table, const TableSpec& spec, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects);
absl::StatusOr<std::vector<Column>> WidenColumns(Table& table, const TableSpec& spec,
                                                 const Widening& how);

// Merges the small files of those of the commit's days that have Settings::compact_after of
// them.
absl::Status CompactCrowdedDays(Table& table, const TableSpec& spec, const CommitSummary& commit);
// As Sink::PurgeRemoved. It writes every file that has marked rows again, without them.
absl::Status FoldAndRetire(Table& table, const TableSpec& spec);

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options);

}  // namespace partingest::lake
