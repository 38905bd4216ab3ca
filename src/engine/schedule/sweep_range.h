#pragma once

// One listing of the sweep: which partitions it takes, and how it goes on from run to run.

#include <cstdint>
#include <string>

#include "engine/run/run_context.h"
#include "engine/schedule/scan.h"
#include "state/sweep_map.h"

namespace partingest {

struct SweepTarget {
  // The stretch that is most due, its newest partition first.
  TimeSpan stretch;
  // What lies around it and has not been listed in this run.
  TimeSpan room;
};

struct SourceShape {
  int64_t roots = 1;
  int64_t page_size = kUsualPageSize;
};

// The target, and as many neighbours as the ledger's counts say will fill a page under each root.
absl::StatusOr<PartitionRange> SweepRangeFor(RunContext& context, const SweepMap& map,
                                             const SweepTarget& target, const SourceShape& shape);

// Lists into `scan` from `cursor`, which it moves on, until the run has made `request_limit` list
// requests, though never less than one page. Returns whether it came to the end.
absl::StatusOr<bool> ListSlice(RunContext& context, const PartitionRange& range,
                               SweepListing& cursor, int64_t request_limit, Scan& scan);

}  // namespace partingest
