#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "engine/load/partition_task.h"

namespace partingest {

// Small partitions that have been read, and wait with their leases to share one commit. The thread
// that finds the group due commits it, while the others fill the next. Thread-safe.
class CommitGroup {
 public:
  // Is told how a task ended, and returns its error.
  using Ended = absl::FunctionRef<absl::Status(size_t task, const absl::StatusOr<TaskOutcome>&)>;

  // Both outlive it.
  CommitGroup(Session& session, Ended ended) : session_(session), ended_(ended) {}

  // Each of these may commit the group and finish its tasks, and then returns their first error. A
  // group is due when it is full or has waited long enough.

  // `load` is waiting. Commits the group if that makes it due.
  absl::Status Add(size_t task, std::unique_ptr<PartitionLoad> load);
  absl::Status CommitIfDue();
  absl::Status Commit();

 private:
  struct Member {
    size_t task = 0;
    std::unique_ptr<PartitionLoad> load;
  };

  // Under the mutex.
  bool IsDue(absl::Time now) const;
  // Takes the members, and lets go of the mutex to commit them.
  absl::Status Finish(std::unique_lock<std::mutex> lock);

  Session& session_;
  const Ended ended_;

  std::mutex mutex_;
  std::vector<Member> members_;
  // Of the members: when the first came, the sum of their fullness, and their greatest stretch.
  absl::Time since_;
  double fullness_ = 0;
  int stretch_ = 1;
};

}  // namespace partingest
