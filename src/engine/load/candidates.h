#pragma once

// The one place that says which listed objects are read. Only versions decide it, never times.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/load/candidate.h"
#include "engine/run/run_context.h"
#include "source/reading/object_reader.h"

namespace partingest {

absl::StatusOr<std::vector<Candidate>> Judge(const RunContext& context, const Partition& partition,
                                             std::span<const ObjectInfo> page, Reprocess reprocess);

// The ledger's record of a candidate that was read. `had_closed` is its partition's.
ObjectRecord RecordOf(const RunContext& context, const Candidate& candidate,
                      const ReadResult& result, bool had_closed);

// Identifies a set of object versions, whatever their order. Zero is the empty set.
uint64_t AddToSet(uint64_t set, const ObjectInfo& object);

// What a listing shows, without a lease and without reading.
struct Survey {
  void Add(const Candidate& candidate);

  int64_t done = 0;
  int64_t still_failed = 0;
  int64_t missing = 0;
  int64_t wanted = 0;
  int64_t wanted_bytes = 0;
  // All but the dismissed: what a rebuild reads.
  int64_t current = 0;
  int64_t current_bytes = 0;
  uint64_t current_set = 0;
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
