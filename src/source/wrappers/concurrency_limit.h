#pragma once

#include <memory>

#include "partingest/object_store.h"

namespace partingest {

// Keeps at most `requests` calls in flight, and fewer while the store throttles: the limit halves
// on kResourceExhausted, and grows by one for each round of calls that succeed. Thread-safe.
std::shared_ptr<ObjectStore> WithConcurrencyLimit(std::shared_ptr<ObjectStore> store, int requests);

}  // namespace partingest
