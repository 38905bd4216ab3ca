#pragma once

// Which partitions each kind of run covers.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/load/partition_task.h"
#include "engine/schedule/scan.h"
#include "model/layout/ranges.h"

namespace partingest {

absl::Status RoutineRun(RunContext& context, Worker& worker);
absl::Status RangeRun(RunContext& context, Worker& worker, const PartitionRange& range);
absl::Status KeysRun(RunContext& context, Worker& worker, std::span<const std::string> keys);
absl::Status ReplayRun(RunContext& context, Worker& worker);
// Fills in all of `found` but its report.
absl::Status ReconcileRun(RunContext& context, Worker& worker,
                          const std::optional<PartitionRange>& range, Reconciliation& found);

// The scan that a dated layout needs when no prefix narrows it to one partition; otherwise null.
absl::StatusOr<std::unique_ptr<Scan>> ScanIfNeeded(RunContext& context);

// A task that lists the partition, or replays `scan` if there is one.
PartitionTask WholeTask(const Partition& partition, const Scan* scan);

}  // namespace partingest
