#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/layout.h"
#include "partingest/pipeline.h"

namespace partingest {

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
