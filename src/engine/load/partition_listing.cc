#include "engine/load/partition_listing.h"

#include <algorithm>
#include <vector>

#include "base/fingerprint.h"
#include "engine/load/latest.h"

namespace partingest {

void MarkerTally::Add(const ObjectInfo& object, const KeyClass& found) {
  if (!found.match) return;
  const std::string_view folder = std::string_view(object.key).substr(0, found.match->length);
  if (found.kind == KeyKind::kData && !with_data_.contains(folder)) with_data_.emplace(folder);
  if (found.kind == KeyKind::kMarker && object.key.find('/', folder.size()) == std::string::npos) {
    with_marker_.emplace(folder);
    // With the time, because every empty file has the same ETag.
    const std::string written = std::to_string(absl::ToUnixSeconds(object.modified));
    versions_ += Fingerprint().Add(object.key).Add(object.version).Add(written).value();
  }
}

bool MarkerTally::HasMarkerUnderEach(const std::vector<std::string>& prefixes) const {
  return std::ranges::all_of(prefixes, [this](const std::string& prefix) {
    const auto next = with_marker_.lower_bound(prefix);
    return next != with_marker_.end() && next->starts_with(prefix);
  });
}

uint64_t MarkerTally::value() const {
  const bool all = !with_marker_.empty() && std::ranges::includes(with_marker_, with_data_);
  return all ? versions_ | 1 : 0;
}

namespace {

absl::StatusOr<ListingResult> ListEveryObject(RunContext& context, const Partition& partition,
                                              PageVisitor visit) {
  const PipelineSpec& spec = context.spec();
  ListingResult result{.began = context.clock().Now()};
  MarkerTally markers;
  const auto sift = [&](std::vector<ObjectInfo>& objects) {
    std::erase_if(objects, [&](const ObjectInfo& object) {
      const KeyClass found = spec.filter.Classify(object.key);
      if (found.match && found.match->partition != partition) return true;
      if (!spec.options.source.marker.empty()) markers.Add(object, found);
      if (found.manifest) result.manifests.push_back(object);
      if (found.kind != KeyKind::kData && found.kind != KeyKind::kStray) ++result.ignored;
      return found.kind != KeyKind::kData;
    });
    return objects.empty() ? absl::OkStatus() : visit(objects);
  };
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes prefixes,
                              context.source().prefixes().PrefixesOf(partition));
  result.fault = context.source().lister().List(prefixes.list, sift);
  if (!IsLocalFault(result.fault)) PARTINGEST_RETURN_IF_ERROR(result.fault);
  result.fault.Update(prefixes.fault);
  result.all_else = true;
  result.whole = result.fault.ok();
  result.markers = markers.value();
  result.every_prefix_marked = markers.HasMarkerUnderEach(prefixes.list);
  return result;
}

}  // namespace

absl::StatusOr<ListingResult> ListPartition(RunContext& context, const Partition& partition,
                                            PageVisitor visit) {
  return ListLatest(
      context, [&](PageVisitor all) { return ListEveryObject(context, partition, all); }, visit);
}

}  // namespace partingest
