#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "partingest/layout.h"
#include "partingest/object_store.h"
#include "source/listing/folder_cache.h"

namespace partingest {

// See PrefixFinder::FindEarliest. `folders` lists the wildcards that precede the date.
absl::StatusOr<std::optional<Partition>> FindEarliestPartition(ObjectStore& store,
                                                               FolderCache& folders,
                                                               const Layout& layout);

}  // namespace partingest
