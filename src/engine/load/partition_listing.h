#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "engine/run/run_context.h"
#include "source/listing/object_lists.h"

namespace partingest {

struct ListingResult {
  // It gave every object of the partition. Only such a listing closes one.
  bool whole = false;
  // Set if it ended a look at the whole partition, perhaps spread over runs: when that began.
  std::optional<absl::Time> checked_at;
  // By the real clock.
  absl::Time began;
  // MarkerTally::value.
  uint64_t markers = 0;
  // Each prefix that the wildcards expand to has a marker, even those with no data yet.
  bool every_prefix_marked = false;
  // Keys that are no data, manifests included: at zero, a whole listing saw no manifest.
  int64_t ignored = 0;
};

// Streams a partition's data objects, or some of them. Each call lists anew.
using Listing = std::function<absl::StatusOr<ListingResult>(PageVisitor)>;

// Whether every prefix of a partition that holds data also holds the marker.
class MarkerTally {
 public:
  void Add(const ObjectInfo& object, const KeyClass& found);

  bool HasMarkerUnder(const std::string& prefix) const;

  // Zero if not, or if there is no marker; otherwise a fingerprint of the markers' versions.
  uint64_t value() const;

 private:
  std::set<std::string, std::less<>> with_data_;
  std::set<std::string, std::less<>> with_marker_;
  uint64_t versions_ = 0;
};

// A place in a partition's listing. All empty: its start.
struct ListingCursor {
  std::string prefix;
  // The last key listed, or with an unordered store the next page's token.
  std::string after;
  std::string page;

  friend bool operator==(const ListingCursor&, const ListingCursor&) = default;
};

// Lists a partition from `cursor` until its end, or until the run has made `request_limit` list
// requests, though never less than one page. Leaves `cursor` where to go on, or empty at the end,
// which `checked_at` tells too.
absl::StatusOr<ListingResult> ListSlice(RunContext& context, const Partition& partition,
                                        ListingCursor& cursor, int64_t request_limit,
                                        PageVisitor visit);

absl::StatusOr<ListingResult> ListPartition(RunContext& context, const Partition& partition,
                                            PageVisitor visit);

}  // namespace partingest
