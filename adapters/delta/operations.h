#pragma once

// What the sink does to its table. Each may throw what the Parquet library does.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "partingest/delta.h"
#include "table.h"

namespace partingest::delta {

// The txn that holds a mark.
std::string MarkAppId(std::string_view source, std::string_view partition);

// As Sink::Commit. Returns the days that it added files to.
absl::StatusOr<std::set<Day>> CommitChange(Table& table, const Change& change);

// As Sink::Read.
absl::Status ReadRows(Table& table, const TableSpec& spec, const RowQuery& query,
                      absl::FunctionRef<absl::Status(const Row&)> visit);

// The rows of one file that ReadRows would give and `selects` is true of. Empty if there is none.
absl::StatusOr<std::vector<bool>> SelectRows(Table& table, const TableSchema& schema,
                                             const TableSpec& spec, const RowQuery& query,
                                             const DataFile& file,
                                             absl::FunctionRef<bool(const Row&)> selects);
// The files that may hold a query's rows.
FileFilter FilterOf(const RowQuery& query);

// As in Sink.
absl::StatusOr<int64_t> RemoveRows(Table& table, const TableSpec& spec, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects);
absl::StatusOr<std::vector<Column>> WidenColumns(Table& table, const TableSpec& spec,
                                                 const Widening& how);
// Writes a checkpoint, and lets vacuum delete the log before it: its statistics quote values.
absl::Status PurgeRemoved(Table& table);

// Merges the small files of those of `days` that have DeltaOptions::compact_after of them.
absl::Status CompactCrowdedDays(Table& table, const std::set<Day>& days, const TableSpec& spec);

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options);
absl::StatusOr<VacuumResult> VacuumTable(Table& table, const VacuumOptions& options);

// Whether a key is where the table keeps data: a Parquet file in its root or in a day's folder.
bool IsDataKey(std::string_view key);

}  // namespace partingest::delta
