#pragma once

// Not public API: behaviour that any ObjectStore gains by being wrapped. The pipeline wraps its
// store for each run. Every wrapper is thread-safe.

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>

#include "absl/time/time.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"
#include "partingest/pipeline.h"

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

// Delays calls to keep their average within `limits`. A wait that `stop` ends is kCancelled.
std::shared_ptr<ObjectStore> WithRateLimits(std::shared_ptr<ObjectStore> store, RateLimits limits,
                                            std::shared_ptr<Clock> clock,
                                            std::stop_token stop = {});

// Requests count whether or not they succeed.
struct RequestCounts {
  std::atomic<int64_t> lists = 0;
  std::atomic<int64_t> stats = 0;
  std::atomic<int64_t> reads = 0;
  std::atomic<int64_t> puts = 0;
  // Objects and prefixes in the pages.
  std::atomic<int64_t> keys_listed = 0;
  std::atomic<int64_t> bytes_read = 0;
};

std::shared_ptr<ObjectStore> WithCounting(std::shared_ptr<ObjectStore> store,
                                          std::shared_ptr<RequestCounts> counts);

}  // namespace partingest
