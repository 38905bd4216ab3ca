#pragma once

#include <algorithm>
#include <vector>

#include "partingest/layout.h"
#include "state/sweep_map.h"

namespace partingest {

// The partitions that a run has listed so far.
class ListedTimes {
 public:
  void Add(const PartitionRange& range) {
    if (!spans_.empty() && spans_.back().end == range.first.begin) {
      spans_.back().end = range.last.end;
    } else {
      spans_.push_back({range.first.begin, range.last.end});
    }
  }

  bool Holds(const Partition& partition) const {
    return std::ranges::any_of(spans_, [&](const TimeSpan& span) {
      return span.begin <= partition.begin && partition.begin < span.end;
    });
  }

  const std::vector<TimeSpan>& spans() const { return spans_; }

 private:
  std::vector<TimeSpan> spans_;
};

}  // namespace partingest
