#pragma once

#include <span>

#include "engine/commit/session.h"
#include "state/documents.h"

namespace partingest {

// Compares a partition's manifests with what the ledger holds of its objects, in bounded memory.
// `summary` has the last comparison, whose checksums are not verified again. With `overdue`, an
// entry that has not arrived is a mismatch. `inputs` becomes the result's, unless something changed
// or could not be read meanwhile. An error is the run's, never the producer's.
absl::StatusOr<ManifestState> CompareWithManifests(Session& session, const Partition& partition,
                                                   std::span<const ObjectInfo> manifests,
                                                   const PartitionSummary& summary, bool overdue,
                                                   uint64_t inputs);

}  // namespace partingest
