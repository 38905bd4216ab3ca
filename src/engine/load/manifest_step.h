#pragma once

#include <cstdint>
#include <span>

#include "engine/load/partition_task.h"
#include "engine/load/pass.h"

namespace partingest {

// With source.manifest, what follows a pass, under the same lease: finds its
// manifests, compares them with the ledger if either has changed, and records whether the partition
// is complete, waits or has failed. True if they were seen for the first time, and one more listing
// can complete it.
absl::StatusOr<bool> CheckManifests(Session& session, PartitionWriter& writer,
                                    const PartitionTask& task, const Pass::Ending& ending);

// ManifestState::versions for these manifests, in any order.
uint64_t VersionsOfManifests(std::span<const ObjectInfo> manifests);

}  // namespace partingest
