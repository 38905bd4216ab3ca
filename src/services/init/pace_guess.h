#pragma once

#include <span>

#include "absl/status/status.h"
#include "partingest/object_store.h"
#include "partingest/options.h"
#include "services/init/words.h"

namespace partingest {

// Sets source.lateness and source.sweep where their defaults do not suit the sampled `data`, for
// hourly runs. It lists the folders above the date, and a few pages of one partition.
absl::Status GuessPace(ObjectStore& store, std::span<const ObjectInfo> data, SourceOptions& source,
                       Doubts& doubts);

}  // namespace partingest
