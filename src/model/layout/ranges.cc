#include "model/layout/ranges.h"

#include <cmath>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest {

absl::StatusOr<Layout> LayoutOf(const SourceOptions& source) {
  return source.layout_policy ? Layout::FromPolicy(source.layout_policy, source.timezone)
                              : Layout::Parse(source.layout, source.timezone);
}

absl::Duration LengthOf(Period period) {
  if (period == Period::kHour) return absl::Hours(1);
  if (period == Period::kWeek) return absl::Hours(7 * 24);
  return absl::Hours(period == Period::kMonth ? 30 * 24 : 24);
}

double PeriodsIn(const Layout& layout, const PartitionRange& range) {
  if (range.first == range.last) return 1;
  return std::round(
      absl::FDivDuration(range.last.end - range.first.begin, LengthOf(layout.period())));
}

absl::StatusOr<Partition> PartitionLabelled(const Layout& layout, const std::string& label) {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, layout.Resolve(label));
  return range.first;
}

absl::StatusOr<PartitionRange> ResolveRange(const Layout& layout, const DateRange& range) {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange from, layout.Resolve(range.from));
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange to, layout.Resolve(range.to));
  if (from.first > to.last) {
    return absl::InvalidArgumentError(
        fmt::format("the range from {} to {} ends before it starts", range.from, range.to));
  }
  return PartitionRange{.first = from.first, .last = to.last};
}

std::vector<Partition> PartitionsBetween(const Layout& layout, const Partition& first,
                                         const Partition& last) {
  std::vector<Partition> partitions;
  if (first > last) return partitions;
  partitions.push_back(first);
  while (partitions.back() < last) partitions.push_back(layout.Next(partitions.back()));
  return partitions;
}

absl::StatusOr<SourceBounds> SourceBounds::Of(const Layout& layout, const SourceOptions& source) {
  SourceBounds bounds;
  if (!source.start.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange start, layout.Resolve(source.start));
    bounds.start = start.first;
  }
  if (!source.end.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange end, layout.Resolve(source.end));
    bounds.end = end.last;
  }
  return bounds;
}

}  // namespace partingest
