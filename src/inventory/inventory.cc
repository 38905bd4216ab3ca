#include "partingest/inventory.h"

#include "base/json_output.h"
#include "inventory/inventory_run.h"
#include "pipeline/execute.h"
#include "pipeline/selection.h"

namespace partingest {

absl::StatusOr<InventoryReconciliation> ReconcileInventory(const Pipeline& pipeline,
                                                           const Inventory& inventory,
                                                           const std::optional<DateRange>& range,
                                                           const RunOptions& run) {
  if (inventory.store == nullptr || inventory.manifest_key.empty()) {
    return absl::InvalidArgumentError("an inventory needs a store and its manifest's key");
  }
  std::optional<PartitionRange> partitions;
  if (range) {
    PARTINGEST_ASSIGN_OR_RETURN(partitions,
                                ResolveRange(PipelineParts::Of(pipeline).layout, *range));
  }
  InventoryReconciliation result;
  PARTINGEST_ASSIGN_OR_RETURN(result.found.report,
                              Execute(PipelineParts::Of(pipeline), run, "reconcile",
                                      [&](RunContext& context, Worker& worker) {
                                        return InventoryRun(context, worker, inventory, partitions,
                                                            result);
                                      }));
  return result;
}

std::string ToJson(const InventoryReconciliation& reconciliation) {
  JsonOutput json = JsonOutput::parse(ToJson(reconciliation.found));
  json["inventory"] = {{"created", TimeJson(reconciliation.created)},
                       {"age_seconds", absl::ToInt64Seconds(reconciliation.age)},
                       {"keys", reconciliation.keys},
                       {"keys_checked", reconciliation.keys_checked}};
  return Dump(json);
}

}  // namespace partingest
