#pragma once

// What the sink does to its table. Each may throw what the Parquet library does.

#include <set>
#include <string>
#include <string_view>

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

// Merges the small files of those of `days` that have DeltaOptions::compact_after of them.
absl::Status CompactCrowdedDays(Table& table, const std::set<Day>& days, const TableSpec& spec);

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options);
absl::StatusOr<VacuumResult> VacuumTable(Table& table, const VacuumOptions& options);

// Whether a key is where the table keeps data: a Parquet file in its root or in a day's folder.
bool IsDataKey(std::string_view key);

}  // namespace partingest::delta
