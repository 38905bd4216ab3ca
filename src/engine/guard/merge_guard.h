#pragma once

// A merge finds a record's row by its id and, in some sinks, its day, and keeps the row with the
// greater `order_by`. So loaded objects must still give the ids, times and `order_by` values that
// their rows have. These read objects again, and refuse settings under which they do not.

#include <optional>

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"

namespace partingest {

// Compares a sample of objects from all over the table. Returns whether that was all of them.
absl::StatusOr<bool> CheckSomeRowsStay(RunContext& context, const SinkCalls& sink);

// Compares every object that this run, over `range` if it has one, is to read again.
absl::Status CheckRereadRowsStay(RunContext& context, const SinkCalls& sink,
                                 const std::optional<PartitionRange>& range);

}  // namespace partingest
