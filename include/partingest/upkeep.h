#pragma once

// Changes to a table that is already loaded. Each is safe while loads are running, and safe to
// repeat. If one is interrupted, repeat it to finish. They return kUnimplemented if the sink lacks
// a method that they need.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/pipeline.h"

namespace partingest {

struct EraseResult {
  int64_t rows_erased = 0;
};

// Deletes the table's rows in which a declared column, or "_id", has one of `values`, and keeps
// such records out for good. For a hashed column, give the values or their hashes. It needs
// RecordOptions::hash_key, since the table remembers only keyed hashes. It also takes the raw text
// out of rejects that have any, and gives the changed partitions new revisions.
//
// Rows from before the column was declared are found by their `_rest`, key or other columns. If the
// table is later replaced or restored, loads are kFailedPrecondition until the next erasure.
absl::StatusOr<EraseResult> Erase(const Pipeline& pipeline, std::string_view column,
                                  std::span<const std::string> values, const RunOptions& run = {});

struct RetractResult {
  std::string partition;
  std::string version;
  int64_t rows_removed = 0;
  // The report of reading the partition again, which brings back the duplicates that the removed
  // rows had outranked.
  Report report;
  // Such duplicates can also lie in other partitions. Reprocessing those brings them back.
  bool others_may_hold_duplicates = false;
};

// Removes a key's rows, for a file that the producer has withdrawn. The version that the ledger has
// stays out from then on, and so does any version with the same bytes. Returns kInvalidArgument if
// the ledger does not have the key.
absl::StatusOr<RetractResult> Retract(const Pipeline& pipeline, const std::string& key,
                                      const RunOptions& run = {});

struct MigrateResult {
  struct Widened {
    std::string column;
    ColumnType from;
    ColumnType to;
  };

  std::vector<Widened> widened;
};

// Widens the table's columns to the types that the pipeline declares, whole or not at all.
// kFailedPrecondition if a type is not wider or a digit would be lost; RunOptions::force lets an
// integer become the nearest double.
absl::StatusOr<MigrateResult> Migrate(const Pipeline& pipeline, const RunOptions& run = {});

// One JSON object whose fields have the members' names.
std::string ToJson(const EraseResult& result);
std::string ToJson(const RetractResult& result);
std::string ToJson(const MigrateResult& result);

}  // namespace partingest
