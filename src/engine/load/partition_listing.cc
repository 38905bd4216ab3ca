#include "engine/load/partition_listing.h"

#include <algorithm>
#include <vector>

#include "base/fingerprint.h"

namespace partingest {
namespace {

// Passes on the data objects of one partition, and tallies the other keys of its listing.
class Sifter {
 public:
  Sifter(RunContext& context, const Partition& partition, PageVisitor visit)
      : context_(context),
        spec_(context.spec()),
        partition_(partition),
        visit_(visit),
        result_{.began = context.clock().Now()} {}

  absl::StatusOr<std::vector<std::string>> Prefixes() const {
    return spec_.layout.NeedsFullScan() ? context_.source().prefixes().AllPrefixes()
                                        : context_.source().prefixes().PrefixesOf(partition_);
  }

  absl::Status Sift(std::vector<ObjectInfo>& objects) {
    std::erase_if(objects, [&](const ObjectInfo& object) {
      const KeyClass found = spec_.filter.Classify(object.key);
      if (found.match && found.match->partition != partition_) return true;
      if (!spec_.options.source.marker.empty()) markers_.Add(object, found);
      if (found.kind != KeyKind::kData && found.kind != KeyKind::kStray) ++result_.ignored;
      return found.kind != KeyKind::kData;
    });
    return objects.empty() ? absl::OkStatus() : visit_(objects);
  }

  const ListingResult& Unfinished() const { return result_; }

  ListingResult Finish(const std::vector<std::string>& prefixes, bool whole) {
    result_.whole = whole;
    result_.checked_at = context_.began();
    result_.markers = markers_.value();
    result_.every_prefix_marked = std::ranges::all_of(
        prefixes, [&](const std::string& prefix) { return markers_.HasMarkerUnder(prefix); });
    return result_;
  }

 private:
  RunContext& context_;
  const PipelineSpec& spec_;
  const Partition& partition_;
  const PageVisitor visit_;
  MarkerTally markers_;
  ListingResult result_;
};

}  // namespace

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

bool MarkerTally::HasMarkerUnder(const std::string& prefix) const {
  const auto next = with_marker_.lower_bound(prefix);
  return next != with_marker_.end() && next->starts_with(prefix);
}

uint64_t MarkerTally::value() const {
  const bool all = !with_marker_.empty() && std::ranges::includes(with_marker_, with_data_);
  return all ? versions_ | 1 : 0;
}

absl::StatusOr<ListingResult> ListSlice(RunContext& context, const Partition& partition,
                                        ListingCursor& cursor, int64_t request_limit,
                                        PageVisitor visit) {
  const bool from_start = cursor == ListingCursor();
  Sifter sifter(context, partition, visit);
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<std::string> prefixes, sifter.Prefixes());
  bool progressed = false;
  for (auto prefix = std::ranges::lower_bound(prefixes, cursor.prefix); prefix != prefixes.end();
       ++prefix) {
    if (*prefix != cursor.prefix) cursor = {.prefix = *prefix};
    ListRequest request{.prefix = *prefix, .start_after = cursor.after, .page = cursor.page};
    do {
      if (progressed && context.source().requests().lists >= request_limit)
        return sifter.Unfinished();
      PARTINGEST_ASSIGN_OR_RETURN(ListPage page, context.source().store().List(request));
      request.page = std::move(page.next_page);
      // A key can be resumed from days later; a token may not last that long.
      if (!context.source().store().ListsInOrder()) {
        cursor.page = request.page;
      } else if (!page.objects.empty()) {
        cursor.after = page.objects.back().key;
      }
      progressed = progressed || !page.objects.empty() || request.page.empty();
      PARTINGEST_RETURN_IF_ERROR(sifter.Sift(page.objects));
    } while (!request.page.empty());
  }
  cursor = {};
  return sifter.Finish(prefixes, /*whole=*/from_start);
}

absl::StatusOr<ListingResult> ListPartition(RunContext& context, const Partition& partition,
                                            PageVisitor visit) {
  Sifter sifter(context, partition, visit);
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<std::string> prefixes, sifter.Prefixes());
  PARTINGEST_RETURN_IF_ERROR(context.source().lister().List(
      prefixes, [&](auto& objects) { return sifter.Sift(objects); }));
  return sifter.Finish(prefixes, /*whole=*/true);
}

}  // namespace partingest
