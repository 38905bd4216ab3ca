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

  // `load` is waiting.
  void Add(size_t task, std::unique_ptr<PartitionLoad> load);

  // These commit the group, finish its tasks, and return the first error. A group is due when it is
  // full or has waited long enough.
  absl::Status CommitIfDue() { return Finish(Take(/*only_if_due=*/true)); }
  absl::Status Commit() { return Finish(Take(/*only_if_due=*/false)); }

 private:
  struct Member {
    size_t task = 0;
    std::unique_ptr<PartitionLoad> load;
  };

  std::vector<Member> Take(bool only_if_due);
  absl::Status Finish(std::vector<Member> members);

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
