#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/layout.h"
#include "partingest/pipeline.h"

namespace partingest {

// From source.layout_policy, or else source.layout.
absl::StatusOr<Layout> LayoutOf(const SourceOptions& source);

// The first partition that a label can name.
inline Partition EarliestOf(const Layout& layout) { return layout.At(absl::InfinitePast()); }

// A period's usual length. A month is 30 days.
absl::Duration LengthOf(Period period);

// About how many partitions a range has, without walking it.
double PeriodsIn(const Layout& layout, const PartitionRange& range);

// Data that lies further than this from all the rest is taken for a mistake.
inline constexpr absl::Duration kLongestUsualGap = absl::Hours(366 * 24);

absl::StatusOr<Partition> PartitionLabelled(const Layout& layout, const std::string& label);

// kInvalidArgument names the end that is wrong.
absl::StatusOr<PartitionRange> ResolveRange(const Layout& layout, const DateRange& range);

// Empty if `first` comes after `last`.
std::vector<Partition> PartitionsBetween(const Layout& layout, const Partition& first,
                                         const Partition& last);

// source.start and source.end, where they are set.
struct SourceBounds {
  static absl::StatusOr<SourceBounds> Of(const Layout& layout, const SourceOptions& source);

  bool Holds(const Partition& partition) const {
    return (!start || partition >= *start) && (!end || partition <= *end);
  }

  std::optional<Partition> start;
  std::optional<Partition> end;
};

}  // namespace partingest
