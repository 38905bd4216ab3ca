#pragma once

#include "engine/load/partition_listing.h"

namespace partingest {

// Passes on those of a listing's objects that source.latest lets count: under each root, the newest
// folder or file, or what the manifests name. The others count as ignored. A part of a listing
// cannot tell, and passes whole.
absl::StatusOr<ListingResult> ListLatest(RunContext& context, const Listing& all,
                                         PageVisitor visit);

}  // namespace partingest
