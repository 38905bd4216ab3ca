#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "lake/workspace.h"
#include "log.h"
#include "partingest/delta.h"
#include "table_schema.h"

namespace partingest::delta {

// The txn that vacuum raises before it deletes files that no version has used.
inline constexpr const char* kVacuumAppId = "partingest-vacuum";
// The txn that holds the version of the last erasure.
inline constexpr const char* kPurgeAppId = "partingest-purge";

// A table, and the optimistic transactions that change it.
//
// One lock guards the log, and so makes the versions of one process one after another. Hold it for
// all but the first group of calls.
class Table {
 public:
  Table(std::shared_ptr<ObjectStore> store, DeltaOptions options);

  ObjectStore& store() { return *store_; }
  lake::Workers& workers() { return workers_; }
  const DeltaOptions& options() const { return options_; }
  absl::Time Now() const { return options_.clock->Now(); }
  // `spec` outlives it.
  lake::Workspace WorkspaceOf(const TableSpec& spec,
                              const std::shared_ptr<const TableSchema>& schema);
  std::unique_lock<std::mutex> Lock() { return std::unique_lock(mutex_); }

  // Lets go of the lock for `work`. Afterwards the log may be at a later version, or forgotten.
  template <typename Work>
  auto Unlocked(Work work) {
    mutex_.unlock();
    const absl::Cleanup relock = [this] { mutex_.lock(); };
    return work();
  }

  Log& log() { return log_; }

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

  // The same, with the slow part outside the lock. `decide` is quick, and where it gives nothing,
  // `work` is called and then `decide` again.
  absl::Status Transact(std::string_view operation,
                        absl::FunctionRef<absl::StatusOr<std::optional<Actions>>()> decide,
                        absl::FunctionRef<absl::Status()> work);

  absl::Status CheckpointIfDue();

 private:
  absl::Status CheckCreateOnly();
  void BackOff(int times_before) const;

  DeltaOptions options_;
  std::shared_ptr<ObjectStore> store_;
  lake::DayTurns turns_;
  lake::Workers workers_;

  std::mutex mutex_;
  Log log_;
  std::shared_ptr<const TableSchema> schema_;
  int64_t schema_definitions_ = -1;
  bool create_only_ = false;
};

}  // namespace partingest::delta
