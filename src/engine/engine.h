#pragma once

// With inspection.h, all that the services may use of the engine beyond the public Pipeline.

#include <optional>

#include "model/host_calls.h"
#include "model/inventory_keys.h"
#include "model/pipeline_spec.h"
#include "partingest/inventory.h"
#include "partingest/pipeline.h"

namespace partingest {

// A pipeline as the services see it. The pipeline outlives it. Thread-safe.
class Engine {
 public:
  explicit Engine(const Pipeline& pipeline);

  const PipelineSpec& spec() const;
  const HostCalls& host() const;

  // Pipeline::Reconcile with `keys` in place of the listing. Fills in all of `result` but the
  // inventory's times.
  absl::Status Reconcile(InventoryKeys keys, const std::optional<DateRange>& range,
                         const RunOptions& run, InventoryReconciliation& result) const;

 private:
  const PipelineParts& parts_;
};

}  // namespace partingest
