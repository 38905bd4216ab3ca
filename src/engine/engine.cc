#include "engine/engine.h"

#include "engine/execute.h"
#include "engine/parts.h"
#include "engine/schedule/inventory_run.h"

namespace partingest {

Engine::Engine(const Pipeline& pipeline) : parts_(PipelineParts::Of(pipeline)) {}

const PipelineSpec& Engine::spec() const { return parts_.spec; }

const HostCalls& Engine::host() const { return parts_.host; }

absl::Status Engine::Reconcile(InventoryKeys keys, const std::optional<DateRange>& range,
                               const RunOptions& run, InventoryReconciliation& result) const {
  std::optional<PartitionRange> partitions;
  if (range) {
    PARTINGEST_ASSIGN_OR_RETURN(partitions, ResolveRange(spec().layout, *range));
  }
  const auto body = [&](RunContext& context, Worker& worker) {
    return InventoryRun(context, worker, keys, partitions, result);
  };
  PARTINGEST_ASSIGN_OR_RETURN(result.found.report,
                              Execute(parts_, run, "reconcile", body, partitions));
  return absl::OkStatus();
}

}  // namespace partingest
