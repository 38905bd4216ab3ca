#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "partingest/inspect.h"
#include "partingest/layout.h"
#include "state/ledger_view.h"

namespace partingest {

// The state of several partitions as one: see DayStatus::state.
PartitionState CombinedState(std::span<const PartitionStatus> partitions);

// The partitions that routine runs answer for: from source.start, or the start that they found,
// through source.end.
class Coverage {
 public:
  static absl::StatusOr<Coverage> Read(const PipelineOptions& options, Ledger& ledger);

  const Layout& layout() const { return layout_; }
  // Whether runs have yet to list what lies before the partitions that they know.
  bool behind() const { return behind_; }
  // Whether a partition that the ledger does not have is known to be empty.
  bool Listed(const std::string& label) const { return schedule_.Listed(label); }
  const SweepNote& sweep() const { return sweep_; }
  // When it was last listed whole, by the sweep too.
  std::optional<absl::Time> ListedAt(const Partition& partition, const PartitionFacts& facts) const;
  // A label; empty if it is neither set nor found yet.
  const std::string& start() const { return start_; }

  bool Holds(const std::string& label) const {
    return label >= start_ && (end_.empty() || label <= end_);
  }
  bool Overlaps(const PartitionRange& range) const {
    return range.last.label >= start_ && (end_.empty() || range.first.label <= end_);
  }

  // One entry for each of `partitions`, kUnseen where `known` lacks it. Both are in order.
  std::vector<PartitionStatus> StatusOfEach(std::span<const Partition> partitions,
                                            std::span<const PartitionFacts> known) const;

  // The partitions that decide a range's state. Where the start or the end cuts through it, those
  // beyond are never listed, and so count only if they have been.
  std::vector<PartitionStatus> Deciding(const PartitionRange& range,
                                        std::span<const PartitionFacts> known) const;

 private:
  explicit Coverage(Layout layout) : layout_(std::move(layout)) {}

  Layout layout_;
  std::string start_;
  std::string end_;
  int min_objects_ = 0;
  bool behind_ = false;
  ScheduleNote schedule_;
  SweepNote sweep_;
};

}  // namespace partingest
