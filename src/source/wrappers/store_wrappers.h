#pragma once

// Behaviour that any ObjectStore gains by being wrapped. The pipeline wraps its
// store for each run. Every wrapper is thread-safe.

#include <memory>
#include <stop_token>

#include "absl/time/time.h"
#include "model/report_counts.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"
#include "partingest/pipeline.h"
#include "partingest/retries.h"

namespace partingest {

// Delays calls to keep their average within `limits`. A wait that `stop` ends is kCancelled.
std::shared_ptr<ObjectStore> WithRateLimits(std::shared_ptr<ObjectStore> store, RateLimits limits,
                                            std::shared_ptr<Clock> clock,
                                            std::stop_token stop = {});

std::shared_ptr<ObjectStore> WithCounting(std::shared_ptr<ObjectStore> store,
                                          std::shared_ptr<RequestCounts> counts);

}  // namespace partingest
