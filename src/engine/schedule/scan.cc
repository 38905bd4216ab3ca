#include "engine/schedule/scan.h"

#include <algorithm>
#include <utility>

#include "base/guarded.h"
#include "base/thread_pool.h"
#include "engine/load/latest.h"
#include "source/listing/coarse_prefixes.h"

namespace partingest {
namespace {

bool IsWithin(const Partition& partition, const PartitionRange* range) {
  return range == nullptr || (partition >= range->first && partition <= range->last);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Scan>> Scan::Begin(RunContext& context, Observer observe) {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t revision, context.view().LatestRevision());
  return std::unique_ptr<Scan>(new Scan(context, revision, std::move(observe)));
}

Scan::Scan(RunContext& context, int64_t revision, Observer observe)
    : context_(context),
      revision_(revision),
      began_(context.clock().Now()),
      observe_(std::move(observe)),
      objects_(context.spec().memory.listing, context.options().limits.temp_dir) {}

absl::Status Scan::ListRanges(std::span<const PartitionRange> ranges, double keys) {
  PrefixFinder& finder = context_.source().prefixes();
  std::vector<KeySpan> spans;
  std::vector<Purpose> purposes;
  for (const PartitionRange& range : ranges) {
    PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, finder.RootsOf(range));
    if (!roots.fault.ok()) faults_.push_back({.error = roots.fault});
    const double each = keys / static_cast<double>(std::max<size_t>(roots.list.size(), 1));
    for (const std::string& root : roots.list) {
      for (KeySpan& span : finder.SpansOf(root, range, each, range.last.end > context_.now())) {
        spans.push_back(std::move(span));
        purposes.push_back({.range = &range, .root = root});
      }
    }
  }
  return ListSpans(spans, std::move(purposes));
}

absl::Status Scan::ListSpan(const KeySpan& span, const std::string& root,
                            const PartitionRange& range) {
  // An unordered store gives again what it gave before the fault.
  if (!context_.source().store().ListsInOrder() && keys_ > 0) {
    AddFault({.prefix = span.prefix,
              .error = absl::UnavailableError("the listing of " + span.prefix + " broke off")},
             &range);
    return absl::OkStatus();
  }
  return ListSpans({span}, {{.range = &range, .root = root, .gave_keys = keys_ > 0}});
}

absl::Status Scan::ListSpans(const std::vector<KeySpan>& spans, std::vector<Purpose> purposes) {
  PARTINGEST_ASSIGN_OR_RETURN(
      std::vector<ListingFault> faults,
      context_.source().lister().List(spans, [&](size_t span, std::vector<ObjectInfo>& page) {
        purposes[span].gave_keys = purposes[span].gave_keys || !page.empty();
        return AddPage(page, purposes[span].range);
      }));
  for (ListingFault& fault : faults) {
    const size_t span = fault.span;
    bool mended = false;
    if (fault.prefix == spans[span].prefix && !purposes[span].gave_keys) {
      PARTINGEST_ASSIGN_OR_RETURN(mended, ListNarrowly(purposes[span], spans[span].prefix));
    }
    if (!mended) AddFault(std::move(fault), purposes[span].range);
  }
  return absl::OkStatus();
}

// A bucket's policy can allow the partitions' own prefixes and nothing wider.
absl::StatusOr<bool> Scan::ListNarrowly(const Purpose& purpose, const std::string& wide) {
  constexpr double kMostPeriods = 100'000;
  const Layout& layout = context_.spec().layout;
  if (PeriodsIn(layout, *purpose.range) > kMostPeriods) return false;
  std::vector<std::string> prefixes;
  for (const Partition& partition :
       PartitionsBetween(layout, purpose.range->first, purpose.range->last)) {
    const auto prefix = context_.source().prefixes().PrefixOf(purpose.root, partition);
    if (prefix && prefix->starts_with(wide) && *prefix != wide) prefixes.push_back(*prefix);
  }
  const auto allowed = [this](const std::string& prefix) {
    return context_.source().store().List({.prefix = prefix, .max_entries = 1}).ok();
  };
  if (prefixes.empty() || !(allowed(prefixes.back()) || allowed(prefixes.front()))) return false;
  DropCovered(prefixes);
  PARTINGEST_RETURN_IF_ERROR(ListWhole(prefixes, purpose.range));
  return true;
}

absl::Status Scan::ListWhole(const std::vector<std::string>& prefixes,
                             const PartitionRange* range) {
  std::vector<KeySpan> spans;
  spans.reserve(prefixes.size());
  for (const std::string& prefix : prefixes) spans.push_back({.prefix = prefix});
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<ListingFault> faults,
                              context_.source().lister().List(
                                  spans, [&](size_t, auto& page) { return AddPage(page, range); }));
  for (ListingFault& fault : faults) AddFault(std::move(fault), range);
  return absl::OkStatus();
}

absl::Status Scan::ListLayout() {
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, context_.source().prefixes().AllRoots());
  if (!roots.fault.ok()) faults_.push_back({.error = roots.fault});
  return ListWhole(roots.list, nullptr);
}

absl::Status Scan::ListStore() {
  const auto enough = static_cast<size_t>(context_.options().limits.requests);
  std::vector<std::string> prefixes = {""};
  std::vector<std::string> whole;
  while (!prefixes.empty() && prefixes.size() < enough) {
    PARTINGEST_ASSIGN_OR_RETURN(prefixes, Descend(prefixes, whole));
  }
  whole.insert(whole.end(), prefixes.begin(), prefixes.end());
  return ListWhole(whole, nullptr);
}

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
      PARTINGEST_RETURN_IF_ERROR(AddPage(page.objects, nullptr));
    } while (!request.page.empty());
    return absl::OkStatus();
  };
  {
    ThreadPool pool(context_.spec().Threads(context_.options().limits.requests));
    for (const std::string& prefix : prefixes) {
      pool.Post(0, [&] {
        const absl::Status status =
            Guarded("the layout", [&] { return list({.prefix = prefix, .delimited = true}); });
        const std::scoped_lock lock(mutex_);
        if (IsLocalFault(status)) {
          AddFault({.prefix = prefix, .error = status}, nullptr);
        } else {
          first_error.Update(status);
        }
      });
    }
  }
  PARTINGEST_RETURN_IF_ERROR(first_error);
  return folders;
}

absl::Status Scan::AddPage(std::span<const ObjectInfo> page, const PartitionRange* range) {
  for (const ObjectInfo& object : page) {
    const KeyClass key = context_.spec().filter.Classify(object.key);
    if (key.match && !IsWithin(key.match->partition, range)) continue;
    if (observe_) observe_(object, key);
    if (!key.match) continue;
    ++keys_;
    const Partition& partition = key.match->partition;
    Found& found = found_[partition.label];
    found.partition = partition;
    if (!context_.options().source.marker.empty()) found.markers.Add(object, key);
    if (key.manifest) found.manifests.push_back(object);
    if (found.some_key.empty() && (key.manifest || key.kind == KeyKind::kData))
      found.some_key = object.key;
    if (key.kind == KeyKind::kData) {
      PARTINGEST_RETURN_IF_ERROR(objects_.Add(partition.label, object));
    } else {
      ++found.ignored;
    }
  }
  return absl::OkStatus();
}

void Scan::AddFault(ListingFault fault, const PartitionRange* range) {
  const std::optional<KeyMatch> match = context_.spec().layout.Match(fault.prefix);
  if (match && IsWithin(match->partition, range)) {
    Found& found = found_[match->partition.label];
    found.partition = match->partition;
    found.some_key = fault.prefix;
  }
  faults_.push_back(std::move(fault));
}

std::vector<Partition> Scan::partitions() const {
  std::vector<Partition> partitions;
  for (const auto& [label, found] : found_) {
    if (!found.some_key.empty()) partitions.push_back(found.partition);
  }
  return partitions;
}

std::string Scan::SomeKeyOf(const Partition& partition) const {
  const auto found = found_.find(partition.label);
  return found == found_.end() ? "" : found->second.some_key;
}

absl::StatusOr<ListingResult> Scan::Replay(const Partition& partition, PageVisitor visit) const {
  PARTINGEST_RETURN_IF_ERROR(objects_.Stream(partition.label, visit));
  ListingResult result{.began = began_, .all_else = !partial_};
  const bool full_scan = context_.spec().layout.NeedsFullScan();
  Prefixes own;
  if (!faults_.empty() || !context_.options().source.marker.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(own, context_.source().prefixes().PrefixesOf(partition));
  }
  result.fault = own.fault;
  for (const ListingFault& fault : faults_) {
    const auto next = std::ranges::lower_bound(own.list, fault.prefix);
    const bool above = next != own.list.end() && next->starts_with(fault.prefix);
    const bool below = next != own.list.begin() && fault.prefix.starts_with(*std::prev(next));
    // A folder that names its own partition is no part of another.
    const std::optional<KeyMatch> match = context_.spec().layout.Match(fault.prefix);
    if ((above || below) && (!match || match->partition == partition))
      result.fault.Update(fault.error);
  }
  result.whole = !partial_ && result.fault.ok();
  if (const auto found = found_.find(partition.label); found != found_.end()) {
    result.markers = found->second.markers.value();
    // A full scan expands no wildcard, and so knows only the prefixes that have keys.
    result.every_prefix_marked = !full_scan && found->second.markers.HasMarkerUnderEach(own.list);
    result.met_manifest = !found->second.manifests.empty();
    result.manifests = found->second.manifests;
    result.ignored = found->second.ignored;
  }
  return result;
}

PartitionTask Scan::TaskFor(const Partition& partition) const {
  const auto found = found_.find(partition.label);
  return {.partition = partition,
          .listing =
              [this, partition](PageVisitor visit) {
                return ListLatest(
                    context_, [&](PageVisitor all) { return Replay(partition, all); }, visit);
              },
          .scanned_at_revision = revision_,
          .manifests = found == found_.end() ? std::vector<ObjectInfo>() : found->second.manifests};
}

}  // namespace partingest
