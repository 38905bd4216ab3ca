#include "services/init/sampled_object.h"

#include <algorithm>

#include "base/status.h"
#include "format/compression/compression.h"

namespace partingest {
namespace {

// There is no pipeline yet, so a copy on disk goes where the default limits put it.
absl::Status ReadHead(VersionReader& object, std::string& head) {
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineOptions defaults, ResolveOptions({.name = "sample"}));
  return object.ReadHead(head, defaults.limits);
}

}  // namespace

absl::StatusOr<std::string_view> SampledObject::Next() {
  constexpr size_t kFirstFetch = size_t{128} << 10;
  constexpr size_t kLongestHead = size_t{2} << 20;
  if (position_ == head_.size() && position_ < size()) {
    if (position_ < kLongestHead) {
      // Doubling keeps the requests few for a format with large blocks.
      head_.resize(std::min<uint64_t>(size(), std::max(kFirstFetch, 2 * position_)));
    } else if (IsOfficeZip(head_) && size() <= ranged_budget_) {
      ranged_budget_ -= size();
      head_.resize(size());
    } else {
      return SampleIsFull();
    }
    const absl::Status status =
        position_ == 0 ? ReadHead(object_, head_)
                       : object_.Read(position_, std::span<char>(head_).subspan(position_));
    if (!status.ok()) {
      head_.resize(position_);
      return status;
    }
  }
  // Small pieces, so that a reader that fills its buffer first does not draw in the whole head.
  const std::string_view piece = std::string_view(head_).substr(position_, kFirstFetch);
  position_ += piece.size();
  return piece;
}

absl::Status SampledObject::ReadAt(uint64_t offset, std::span<char> out) {
  constexpr int kMostRangedReads = 256;
  if (offset + out.size() <= head_.size()) {
    head_.copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }
  if (out.size() > ranged_budget_ || ++ranged_reads_ > kMostRangedReads) return SampleIsFull();
  ranged_budget_ -= out.size();
  return object_.Read(offset, out);
}

}  // namespace partingest
