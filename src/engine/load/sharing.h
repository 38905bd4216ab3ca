#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/run/run_context.h"

namespace partingest {

// What one backfill need not repeat of the others that go on beside it. No clock decides that.
//
// Each backfill begins a new *round* of a counter in the ledger, and a whole listing leaves the
// round in which it began in its partition's summary. One from this backfill's round or later saw
// everything that the store held when this backfill was called. Thread-safe.
class Sharing {
 public:
  // What is left to do in a partition, and what its summary says once that is done.
  struct Turn {
    Reprocess reprocess = Reprocess::kNone;
    BackfillStamp stamp;
  };

  // Call it before listing anything. `context` outlives the result.
  static absl::StatusOr<Sharing> Join(const RunContext& context, const PartitionRange& range);

  // Whether another worker has done all that this one would do in the partition.
  bool Done(const Partition& partition, const PartitionFacts& facts) const;

  // Call it with the lease, before listing the partition, or with `scanned` after the run's scan.
  absl::StatusOr<Turn> Begin(const PartitionFacts& facts, bool scanned) const;

 private:
  explicit Sharing(const RunContext& context);

  Reprocess ReprocessLeft(const PartitionFacts& facts) const;

  const RunContext& context_;
  // Fingerprints of what another worker must agree on for its listing, or its reading, to count.
  const uint64_t listing_terms_;
  const uint64_t reprocess_terms_;
  int64_t round_ = 0;
  // BackfillStamp::reprocessed by label, when this backfill began.
  std::map<std::string, int64_t> reprocessed_;
};

}  // namespace partingest
