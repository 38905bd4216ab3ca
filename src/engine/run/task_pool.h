#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "engine/run/run_context.h"

namespace partingest {

// What more partitions at once would do for a run.
enum class Appetite {
  kFull,    // Nothing: every decoder has work, or commits queue for the sink.
  kCores,   // The reader has bytes enough, but in fewer objects than it has decoders.
  kHungry,  // It is waiting for the store.
};

// How some tasks have ended.
class ErrorTally {
 public:
  void Add(const absl::Status& status);

  const absl::Status& first() const { return first_; }
  // There was an outage, a transient fault that outlasted its retries, or several errors in a row.
  bool hopeless() const { return hopeless_; }

 private:
  absl::Status first_;
  int in_a_row_ = 0;
  bool hopeless_ = false;
};

// Calls `work` for tasks 0 to count - 1, starting them in order and several at a time, and returns
// the first error. It starts no more after a stop, a cap, or errors that are hopeless. `work`
// returns false if it passed its task over. While tasks are slow to end, `meanwhile` is called
// every so often.
//
// The number under way follows `appetite`, from three up to limits.requests, which leaves to other
// workers the partitions that this one has no use for yet. With `modest` it begins at the least.
absl::Status ForEachTask(RunContext& context, size_t count, bool modest,
                         absl::FunctionRef<Appetite()> appetite,
                         absl::FunctionRef<absl::StatusOr<bool>(size_t)> work,
                         absl::FunctionRef<absl::Status()> meanwhile);

}  // namespace partingest
