#pragma once

// Which partitions each kind of run covers.

#include <optional>
#include <span>
#include <string>

#include "engine/load/partition_task.h"
#include "engine/load/sharing.h"
#include "model/layout/ranges.h"

namespace partingest {

absl::Status RoutineRun(RunContext& context, Worker& worker);
absl::Status RangeRun(RunContext& context, Worker& worker, const PartitionRange& range);
absl::Status KeysRun(RunContext& context, Worker& worker, std::span<const std::string> keys);
absl::Status ReplayRun(RunContext& context, Worker& worker);
// Fills in all of `found` but its report.
absl::Status ReconcileRun(RunContext& context, Worker& worker,
                          const std::optional<PartitionRange>& range, Reconciliation& found);

}  // namespace partingest
