#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "partingest/inspect.h"
#include "partingest/layout.h"
#include "state/ledger_view.h"

namespace partingest {

// One entry for each of `partitions`, kUnseen where `known` lacks it. Both are in order.
std::vector<PartitionStatus> StatusOfEach(std::span<const Partition> partitions,
                                          std::span<const PartitionFacts> known);

// The state of several partitions as one: see DayStatus::state.
PartitionState CombinedState(std::span<const PartitionStatus> partitions);

// The partitions that routine runs answer for: from source.start, or the start that they found,
// through source.end.
class Coverage {
 public:
  static absl::StatusOr<Coverage> Read(const PipelineOptions& options, Ledger& ledger);

  const Layout& layout() const { return layout_; }
  // A label; empty if it is neither set nor found yet.
  const std::string& start() const { return start_; }

  bool Holds(const std::string& label) const {
    return label >= start_ && (end_.empty() || label <= end_);
  }
  bool Overlaps(const PartitionRange& range) const {
    return range.last.label >= start_ && (end_.empty() || range.first.label <= end_);
  }

  // The partitions that decide a range's state. Where the start or the end cuts through it, those
  // beyond are never listed, and so count only if they have been.
  std::vector<PartitionStatus> Deciding(const PartitionRange& range,
                                        std::span<const PartitionFacts> known) const;

 private:
  explicit Coverage(Layout layout) : layout_(std::move(layout)) {}

  Layout layout_;
  std::string start_;
  std::string end_;
};

}  // namespace partingest
