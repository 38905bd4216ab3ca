#pragma once

#include <optional>
#include <vector>

#include "engine/inspection.h"

namespace partingest {

// The event times in [begin, end).
struct EventRange {
  // Dates or hours in a source's time zone, not rounded to its partitions.
  static absl::StatusOr<EventRange> Of(const SourceOptions& source, const DateRange& range);

  bool Holds(const std::optional<absl::Time>& time) const { return time >= begin && time < end; }

  // The partitions that can have such an event.
  std::vector<Partition> PartitionsOf(const Inspection& inspection) const;

  absl::Time begin;
  absl::Time end;
};

}  // namespace partingest
