#pragma once

#include <optional>

#include "engine/load/partition_task.h"
#include "model/inventory_keys.h"
#include "partingest/inventory.h"

namespace partingest {

// The body of ReconcileInventory. Fills in all of `result` but its report.
absl::Status InventoryRun(RunContext& context, Worker& worker, InventoryKeys keys,
                          const std::optional<PartitionRange>& range,
                          InventoryReconciliation& result);

}  // namespace partingest
