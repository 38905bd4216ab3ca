#pragma once

// A pipeline retries the calls to its source itself. This is for a store that something else calls,
// such as a sink that keeps its table in one.

#include <memory>
#include <stop_token>

#include "absl/time/time.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"

namespace partingest {

struct RetryPolicy {
  // Attempts at one call, the first included.
  int attempts = 6;
  // The wait doubles from `first_delay` up to `max_delay`, with jitter.
  absl::Duration first_delay = absl::Milliseconds(100);
  absl::Duration max_delay = absl::Seconds(10);
};

// Repeats List, Stat and Read after a transient fault, and resumes short reads until `out` is full.
// PutIfAbsent is repeated too; a kAlreadyExists that turns out to be its own earlier attempt is
// success. Once `stop` is requested every call is kCancelled.
std::shared_ptr<ObjectStore> WithRetries(std::shared_ptr<ObjectStore> store, RetryPolicy policy,
                                         std::shared_ptr<Clock> clock, std::stop_token stop = {});

}  // namespace partingest
