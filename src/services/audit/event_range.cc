#include "services/audit/event_range.h"

#include <algorithm>

namespace partingest {

absl::StatusOr<EventRange> EventRange::Of(const SourceOptions& source, const DateRange& range) {
  PARTINGEST_ASSIGN_OR_RETURN(const Layout hours,
                              Layout::Parse("{YYYY}/{MM}/{DD}/{HH}/", source.timezone));
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange ends, ResolveRange(hours, range));
  return EventRange{.begin = ends.first.begin, .end = ends.last.end};
}

// Clock skew moves an event by a partition. Nothing bounds how long one takes to arrive.
std::vector<Partition> EventRange::PartitionsOf(const Inspection& inspection) const {
  const Layout& layout = inspection.spec().layout;
  absl::Time last = end - absl::Microseconds(1);
  if (inspection.spec().options.source.partitioned_by == PartitionedBy::kArrival) {
    last = std::max(last, inspection.now());
  }
  return PartitionsBetween(layout, layout.Previous(layout.At(begin)), layout.Next(layout.At(last)));
}

}  // namespace partingest
