#pragma once

// A changed setting is judged by its effect: it is refused only if records that are loaded would
// get a second row, or rows would go stale for good.

#include <optional>

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"

namespace partingest {

// Call it after BindTable, and before anything is loaded. `range` is what the run covers, if it has
// one. A refusal is kFailedPrecondition and names the way out. It costs one look at the ledger
// unless a setting has changed, or the table has rows that a new ledger does not know.
absl::Status GuardSettings(RunContext& context, const SinkCalls& sink, bool marks,
                           const std::optional<PartitionRange>& range);

}  // namespace partingest
