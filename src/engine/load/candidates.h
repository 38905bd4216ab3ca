#pragma once

// The one place that says which listed objects are read. Only versions decide it, never times.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/load/candidate.h"
#include "engine/run/run_context.h"
#include "source/reading/object_reader.h"

namespace partingest {

// Leaves out unfinished uploads.
absl::StatusOr<std::vector<Candidate>> Judge(const RunContext& context, const Partition& partition,
                                             std::span<const ObjectInfo> page, Reprocess reprocess);

// Fails a version that has only rejects, as one that was cut off, if it would take rows away.
void RefuseIfUseless(const Candidate& candidate, ReadResult& result);

// The ledger's record of a candidate that was read. `had_closed` is its partition's.
ObjectRecord RecordOf(const RunContext& context, const Candidate& candidate,
                      const ReadResult& result, bool had_closed);

// PartitionSummary::vanished, if a whole listing lacked so many keys that count as known.
int64_t VanishedOf(const RunContext& context, const Partition& partition, int64_t lacking);

// Whether the clock closed a partition under a shorter source.lateness than the present one.
bool ClosedTooSoon(const RunContext& context, const Partition& partition,
                   const PartitionSummary& summary);

// Identifies a set of object versions, whatever their order. Zero is the empty set.
uint64_t AddToSet(uint64_t set, const ObjectInfo& object);

// What a listing shows, without a lease and without reading.
struct Survey {
  void Add(const Candidate& candidate);

  int64_t done = 0;
  int64_t still_failed = 0;
  int64_t known = 0;
  int64_t missing = 0;
  int64_t wanted = 0;
  int64_t wanted_bytes = 0;
  // All but the dismissed: what a rebuild reads.
  int64_t current = 0;
  int64_t current_bytes = 0;
  uint64_t current_set = 0;
  // As in ListingResult.
  bool whole = false;
  absl::Status fault;
  // See ListingResult.
  bool restated = false;
};

enum class Rebuild {
  kNotNeeded,
  kDue,
  kBlocked,  // By an object that is known to fail.
  kExpired,  // It has new objects, but the producer's retention may have taken old ones.
};

// What `replace` makes of a survey of the whole partition.
Rebuild RebuildDecision(const RunContext& context, const Partition& partition,
                        const PartitionSummary& summary, const Survey& survey, Reprocess reprocess);

}  // namespace partingest
