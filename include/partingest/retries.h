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

// Wraps a store so that List, Stat and Read are repeated after a transient fault, and a short read
// is resumed until `out` is full. PutIfAbsent is repeated too. If it then gets kAlreadyExists
// because its own earlier attempt had worked, it succeeds. Once `stop` is requested, every call
// returns kCancelled.
std::shared_ptr<ObjectStore> WithRetries(std::shared_ptr<ObjectStore> store, RetryPolicy policy,
                                         std::shared_ptr<Clock> clock, std::stop_token stop = {});

}  // namespace partingest
