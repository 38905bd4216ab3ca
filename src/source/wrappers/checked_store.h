#pragma once

#include <memory>

#include "partingest/object_store.h"

namespace partingest {

// Guards the pipeline against a host's own store. An exception, which the host could not catch on a
// run's threads, and an answer that would lose data silently both become kInternal.
std::shared_ptr<ObjectStore> WithChecks(std::shared_ptr<ObjectStore> store);

}  // namespace partingest
