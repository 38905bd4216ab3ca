#pragma once

// Tells a fault of one object or prefix from an outage of the whole store, by asking for something
// else when a request fails for good.

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"

namespace partingest {

// Gives objects that could be read in an earlier run.
using KnownObjects = std::function<std::vector<ObjectInfo>()>;

// `patient` is the store with retries, and `once` the same without. During an outage it uses
// `once`, so that the run ends soon.
std::shared_ptr<ObjectStore> WithFaultJudge(std::shared_ptr<ObjectStore> patient,
                                            std::shared_ptr<ObjectStore> once,
                                            std::shared_ptr<Clock> clock, KnownObjects known);

// For the errors of that store. Only this listing fails, while others work.
bool IsLocalFault(const absl::Status& error);
// The store refuses every listing, or every read.
bool IsOutage(const absl::Status& error);

}  // namespace partingest
