#pragma once

// What the sink does to its table. Call each with the table's lock, which it may let go of for a
// while. Each may throw what the Parquet library does.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "partingest/delta.h"
#include "table.h"

namespace partingest::delta {

// The txn that holds a mark.
std::string MarkAppId(std::string_view source, std::string_view partition);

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
absl::Status ReadRows(Table& table, const TableSpec& spec, const RowQuery& query,
                      absl::FunctionRef<absl::Status(const Row&)> visit);

// As in Sink.
absl::StatusOr<int64_t> RemoveRows(Table& table, const TableSpec& spec, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects);
absl::StatusOr<std::vector<Column>> WidenColumns(Table& table, const TableSpec& spec,
                                                 const Widening& how);
// Drops the rows that deletion vectors hide, writes a checkpoint, and lets vacuum delete the log
// before it: its statistics quote values.
absl::Status PurgeRemoved(Table& table, const TableSpec& spec);

// Merges the small files of those of the commit's days that have DeltaOptions::compact_after of
// them.
absl::Status CompactCrowdedDays(Table& table, const TableSpec& spec, const CommitSummary& commit);
// Writes every file that has a deletion vector again, without the deleted rows.
absl::Status FoldVectors(Table& table, const TableSpec& spec);

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options);
absl::StatusOr<VacuumResult> VacuumTable(Table& table, const VacuumOptions& options);

// Whether a key is where the table keeps data: a Parquet file or a file of deletion vectors, in
// its root or in a day's folder.
bool IsDataKey(std::string_view key);

}  // namespace partingest::delta
