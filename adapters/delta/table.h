#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "log.h"
#include "partingest/delta.h"
#include "table_schema.h"

namespace partingest::delta {

// The txn that vacuum raises before it deletes files that no version has used.
inline constexpr const char* kVacuumAppId = "partingest-vacuum";
// The txn that holds the version of the last erasure.
inline constexpr const char* kPurgeAppId = "partingest-purge";

// A table, and the optimistic transactions that change it. For one thread.
class Table {
 public:
  Table(std::shared_ptr<ObjectStore> store, DeltaOptions options);

  ObjectStore& store() { return *store_; }
  Log& log() { return log_; }
  const DeltaOptions& options() const { return options_; }
  // The last file's memory. Using it again saves a page fault for every 4 KiB written.
  std::string& spare_buffer() { return spare_buffer_; }
  absl::Time Now() const { return options_.clock->Now(); }

  // Of the version that the log is at. kNotFound if there is no table.
  absl::StatusOr<std::shared_ptr<const TableSchema>> Schema();
  absl::StatusOr<std::shared_ptr<const TableSchema>> WritableSchema();

  // Files that were written under one epoch may be committed only under the same: a vacuum, or a
  // table made again, may have deleted them.
  absl::StatusOr<std::string> Epoch();

  // Runs `work`, and again with the log read afresh if a file has Vanished under it.
  absl::Status Retrying(absl::FunctionRef<absl::Status()> work);

  // Calls `prepare` at the newest version, and commits its actions as the very next one; if that
  // is taken, it starts over. So `prepare` is all the conflict detection there is. No actions end
  // it. Whenever `prepare` is called, what it gave before has not landed and never will.
  absl::Status Transact(std::string_view operation,
                        absl::FunctionRef<absl::StatusOr<Actions>()> prepare);

  absl::Status CheckpointIfDue();

 private:
  absl::Status CheckCreateOnly();

  DeltaOptions options_;
  std::shared_ptr<ObjectStore> store_;
  Log log_;
  std::shared_ptr<const TableSchema> schema_;
  int64_t schema_definitions_ = -1;
  bool create_only_ = false;
  std::string spare_buffer_;
};

}  // namespace partingest::delta
