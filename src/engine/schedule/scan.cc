#include "engine/schedule/scan.h"

#include <utility>

#include "base/thread_pool.h"

namespace partingest {

absl::StatusOr<std::unique_ptr<Scan>> Scan::Run(RunContext& context,
                                                std::vector<std::string> prefixes, bool split,
                                                const Observer& observe) {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t revision, context.view().LatestRevision());
  std::unique_ptr<Scan> scan(new Scan(context, revision, observe));
  const auto enough = static_cast<size_t>(context.options().limits.requests);
  std::vector<std::string> whole;
  while (split && !prefixes.empty() && prefixes.size() < enough) {
    PARTINGEST_ASSIGN_OR_RETURN(prefixes, scan->Descend(prefixes, whole));
  }
  whole.insert(whole.end(), prefixes.begin(), prefixes.end());
  PARTINGEST_RETURN_IF_ERROR(context.source().lister().List(
      whole, [&](std::vector<ObjectInfo>& page) { return scan->AddPage(page); }));
  return scan;
}

Scan::Scan(RunContext& context, int64_t revision, Observer observe)
    : context_(context),
      revision_(revision),
      began_(context.clock().Now()),
      observe_(std::move(observe)),
      objects_(context.spec().memory.listing, context.options().limits.temp_dir) {}

absl::StatusOr<std::vector<std::string>> Scan::Descend(const std::vector<std::string>& prefixes,
                                                       std::vector<std::string>& whole) {
  const bool seeks =
      context_.source().store().ListsInOrder() && context_.source().store().SeeksInListings();
  std::vector<std::string> folders;
  absl::Status first_error;
  const auto list = [&](ListRequest request) -> absl::Status {
    do {
      if (const std::scoped_lock lock(mutex_); !first_error.ok()) break;
      PARTINGEST_ASSIGN_OR_RETURN(ListPage page, context_.source().store().List(request));
      const std::scoped_lock lock(mutex_);
      if (seeks && request.page.empty() && !page.next_page.empty() &&
          page.objects.size() > page.prefixes.size()) {
        whole.push_back(request.prefix);
        break;
      }
      request.page = std::move(page.next_page);
      folders.insert(folders.end(), page.prefixes.begin(), page.prefixes.end());
      PARTINGEST_RETURN_IF_ERROR(AddPage(page.objects));
    } while (!request.page.empty());
    return absl::OkStatus();
  };
  {
    ThreadPool pool(context_.spec().Threads(context_.options().limits.requests));
    for (const std::string& prefix : prefixes) {
      pool.Post(0, [&] {
        const absl::Status status = list({.prefix = prefix, .delimited = true});
        const std::scoped_lock lock(mutex_);
        first_error.Update(status);
      });
    }
  }
  PARTINGEST_RETURN_IF_ERROR(first_error);
  return folders;
}

absl::Status Scan::AddPage(std::span<const ObjectInfo> page) {
  for (const ObjectInfo& object : page) PARTINGEST_RETURN_IF_ERROR(Add(object));
  return absl::OkStatus();
}

absl::Status Scan::Add(const ObjectInfo& object) {
  const KeyClass key = context_.spec().filter.Classify(object.key);
  if (observe_) observe_(object, key);
  if (!key.match) return absl::OkStatus();
  const Partition& partition = key.match->partition;
  Found& found = found_[partition.label];
  found.partition = partition;
  if (!context_.options().source.marker.empty()) found.markers.Add(object, key);
  if (key.manifest) found.manifests.push_back(object);
  if (key.kind != KeyKind::kData) {
    ++found.ignored;
    return absl::OkStatus();
  }
  found.has_data = true;
  return objects_.Add(partition.label, object);
}

std::vector<Partition> Scan::partitions() const {
  std::vector<Partition> partitions;
  for (const auto& [label, found] : found_) {
    if (found.has_data || !found.manifests.empty()) partitions.push_back(found.partition);
  }
  return partitions;
}

PartitionTask Scan::TaskFor(const Partition& partition) const {
  const auto replay =
      [this, label = partition.label](PageVisitor visit) -> absl::StatusOr<ListingResult> {
    PARTINGEST_RETURN_IF_ERROR(objects_.Stream(label, visit));
    ListingResult result{.whole = true, .checked_at = context_.began(), .began = began_};
    if (const auto found = found_.find(label); found != found_.end()) {
      result.markers = found->second.markers.value();
      // A scan expands no wildcard, and so knows only the prefixes that have keys.
      result.every_prefix_marked =
          context_.spec().layout.Pattern(found->second.partition).size() == 1;
      result.ignored = found->second.ignored;
    }
    return result;
  };
  const auto found = found_.find(partition.label);
  return {.partition = partition,
          .listing = replay,
          .scanned_at_revision = revision_,
          .manifests = found == found_.end() ? std::vector<ObjectInfo>() : found->second.manifests};
}

}  // namespace partingest
