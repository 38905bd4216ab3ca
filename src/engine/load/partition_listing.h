#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/run/run_context.h"
#include "source/listing/object_lists.h"

namespace partingest {

struct ListingResult {
  // It gave every object of the partition. Only such a listing closes one.
  bool whole = false;
  // It is not whole, but came upon a manifest.
  bool met_manifest = false;
  // By the real clock.
  absl::Time began;
  // MarkerTally::value.
  uint64_t markers = 0;
  // Each prefix that the wildcards expand to has a marker, even those with no data yet.
  bool every_prefix_marked = false;
  // Keys that are no data, manifests included: at zero, a whole listing saw no manifest.
  int64_t ignored = 0;
  // Why a part of the partition could not be listed, while the rest was. It is then not whole.
  absl::Status fault;
  // But for that fault, it would be whole.
  bool all_else = false;
  std::vector<ObjectInfo> manifests;
  // source.latest left out objects that newer ones have taken the place of.
  bool restated = false;
};

// Streams a partition's data objects, or some of them. Each call lists anew.
using Listing = std::function<absl::StatusOr<ListingResult>(PageVisitor)>;

// Whether every prefix of a partition that holds data also holds the marker.
class MarkerTally {
 public:
  void Add(const ObjectInfo& object, const KeyClass& found);

  bool HasMarkerUnderEach(const std::vector<std::string>& prefixes) const;

  // Zero if not, or if there is no marker; otherwise a fingerprint of the markers' versions.
  uint64_t value() const;

 private:
  std::set<std::string, std::less<>> with_data_;
  std::set<std::string, std::less<>> with_marker_;
  uint64_t versions_ = 0;
};

absl::StatusOr<ListingResult> ListPartition(RunContext& context, const Partition& partition,
                                            PageVisitor visit);

}  // namespace partingest
