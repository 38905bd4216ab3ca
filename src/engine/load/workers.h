#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/load/partition_task.h"

namespace partingest {

// It goes back to a backfill's partitions that other workers hold, until they are done or its own.
class LoadingWorker final : public Worker {
 public:
  explicit LoadingWorker(Session& session) : session_(session) {}

  bool writes() const override { return true; }
  absl::Status Do(const std::vector<PartitionTask>& tasks,
                  std::vector<TaskOutcome>& outcomes) override;

 private:
  Session& session_;
};

class PlanningWorker final : public Worker {
 public:
  explicit PlanningWorker(RunContext& context) : context_(context) {}

  bool writes() const override { return false; }
  absl::Status Do(const std::vector<PartitionTask>& tasks,
                  std::vector<TaskOutcome>& outcomes) override;

  Plan plan() const;

 private:
  absl::StatusOr<Plan::Item> PlanPartition(const PartitionTask& task);

  RunContext& context_;
  std::vector<Plan::Item> items_;
};

}  // namespace partingest
