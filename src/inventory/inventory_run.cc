#include "inventory/inventory_run.h"

#include <algorithm>
#include <future>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/packing.h"
#include "base/thread_pool.h"
#include "fmt/format.h"
#include "inventory/inventory_rows.h"
#include "partingest/internal/store_options.h"
#include "pipeline/selection.h"
#include "settings/urls.h"
#include "sorting/group_sorter.h"

namespace partingest {
namespace {

constexpr size_t kInventoryPage = 1000;

// What the inventory's keys have before the source's. A source that is no bucket, such as a local
// copy, is taken to be the whole of the inventory's.
absl::StatusOr<std::string> SourcePrefix(std::string_view url, std::string_view source_bucket) {
  const std::string scheme = SchemeOf(url);
  const std::optional<internal::BucketUrl> place = internal::SplitBucketUrl(url, scheme);
  if (scheme == "file" || !place) return std::string();
  if (place->bucket != source_bucket) {
    return absl::InvalidArgumentError(
        fmt::format(R"(its sourceBucket is "{:.255}", but source.url is in the bucket "{}")",
                    source_bucket, place->bucket));
  }
  return place->root;
}

// Sorts the inventory's keys by partition, sets aside those that the source has in another version
// than the ledger, and gives only their partitions to the worker.
class InventoryReconciler {
 public:
  InventoryReconciler(RunContext& context, const std::optional<PartitionRange>& range,
                      SourceBounds bounds, InventoryReconciliation& result)
      : context_(context),
        parts_(context.parts()),
        range_(range),
        bounds_(std::move(bounds)),
        result_(result),
        fresh_(parts_.memory.listing, parts_.options.limits.temp_dir),
        pool_(context.Threads(parts_.options.limits.requests)) {}

  absl::Status Run(const Inventory& inventory, Worker& worker) {
    {
      // Nothing is spooled yet, so that memory is free.
      GroupSorter sorter(context_, parts_.memory.spool / 2);
      PARTINGEST_RETURN_IF_ERROR(
          internal::Annotate(Read(inventory, sorter), "inventory " + inventory.manifest_key));
      PARTINGEST_RETURN_IF_ERROR(CompareWithLedger(sorter));
    }
    PARTINGEST_RETURN_IF_ERROR(NameStrays());
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionTask> tasks, Tasks());
    std::vector<bool> finished;
    return worker.Do(tasks, finished);
  }

 private:
  using Versions = std::vector<std::optional<ObjectInfo>>;

  absl::Status Read(const Inventory& inventory, GroupSorter& sorter) {
    const std::shared_ptr<Clock>& clock = parts_.host.clock;
    const std::shared_ptr<ObjectStore> store =
        WithRetries(WithRateLimits(inventory.store, context_.run().rate, clock, context_.stop()),
                    {}, clock, context_.stop());
    PARTINGEST_ASSIGN_OR_RETURN(
        const InventoryManifest manifest,
        ReadInventoryManifest(*store, inventory.manifest_key, parts_.memory.prefetch));
    PARTINGEST_ASSIGN_OR_RETURN(const std::string prefix,
                                SourcePrefix(parts_.options.source.url, manifest.source_bucket));
    result_.created = manifest.created;
    result_.age = context_.now() - manifest.created;
    PARTINGEST_RETURN_IF_ERROR(ReadInventoryRows(
        parts_, *store, inventory.manifest_key, manifest,
        [&](std::string_view key, std::string_view tag) {
          return key.starts_with(prefix) ? See(key.substr(prefix.size()), tag, sorter)
                                         : absl::OkStatus();
        }));
    context_.Count({.objects_ignored = ignored_});
    if (result_.keys == 0) context_.Warn("the inventory has no object under source.url");
    return absl::OkStatus();
  }

  absl::Status See(std::string_view key, std::string_view tag, GroupSorter& sorter) {
    ++result_.keys;
    const KeyClass found = parts_.filter.Classify(key);
    if (!found.match) {
      if (found.kind == KeyKind::kStray && !range_) NoteStray(key);
      return absl::OkStatus();
    }
    const Partition& partition = found.match->partition;
    if (range_ && (partition < range_->first || partition > range_->last)) return absl::OkStatus();
    if (!bounds_.Holds(partition)) {
      const bool early = bounds_.start && partition < *bounds_.start;
      if (early && found.kind == KeyKind::kData) NoteStray(key);
      return absl::OkStatus();
    }
    if (found.kind != KeyKind::kData) {
      ++ignored_;
      return absl::OkStatus();
    }
    std::string packed;
    PackText(partition.label, packed);
    PackText(key, packed);
    return sorter.Add(packed, 0, packed + std::string(tag));
  }

  void NoteStray(std::string_view key) {
    ++result_.found.objects_stray;
    // The first in key order, whatever the order of the rows.
    strays_.emplace(key);
    if (strays_.size() > kReportEntries) strays_.erase(std::prev(strays_.end()));
  }

  // A stray that has been removed since needs no person.
  absl::Status NameStrays() {
    std::vector<ObjectInfo> strays;
    strays.reserve(strays_.size());
    for (const std::string& key : strays_) strays.push_back({.key = key});
    PARTINGEST_ASSIGN_OR_RETURN(const Versions current, StatAll(strays));
    for (size_t i = 0; i < strays.size(); ++i) {
      if (current[i]) {
        result_.found.strays.push_back(strays[i].key);
      } else {
        --result_.found.objects_stray;
      }
    }
    return absl::OkStatus();
  }

  absl::Status CompareWithLedger(GroupSorter& sorter) {
    std::string last_row;
    const auto keep = [&](int64_t, std::string_view packed) {
      last_row = packed;
      return absl::OkStatus();
    };
    // By group, so that a key which the inventory repeats is taken once.
    PARTINGEST_RETURN_IF_ERROR(sorter.Drain(keep, [&] { return AddToPage(last_row); }));
    PARTINGEST_RETURN_IF_ERROR(JudgePage());
    return CheckSuspects();
  }

  absl::Status AddToPage(std::string_view packed) {
    const std::string_view label = UnpackText(packed);
    const std::string_view key = UnpackText(packed);
    if (label != label_ || page_.size() == kInventoryPage) PARTINGEST_RETURN_IF_ERROR(JudgePage());
    label_ = label;
    page_.push_back({.key = std::string(key), .version = std::string(packed)});
    return absl::OkStatus();
  }

  // A failure that stands is nothing new: routine runs go on trying it.
  static bool IsNews(const Candidate& candidate) {
    return candidate.wanted() && candidate.verdict != Candidate::kRetry;
  }

  absl::Status JudgePage() {
    if (page_.empty()) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<Candidate> candidates,
                                Judge(context_, {.label = label_}, page_, context_.reprocess()));
    page_.clear();
    has_news_.emplace(label_, false);
    Report standing;
    for (Candidate& candidate : candidates) {
      if (IsNews(candidate) || candidate.object.version.empty()) {
        suspects_.emplace_back(label_, std::move(candidate));
      } else {
        CountKnown(*candidate.known, standing);
      }
    }
    context_.Count(standing);
    return suspects_.size() < kInventoryPage ? absl::OkStatus() : CheckSuspects();
  }

  static void CountKnown(const ObjectRecord& known, Report& standing) {
    ++(IsFailure(known.state) ? standing.objects_failed : standing.objects_skipped);
  }

  absl::Status CheckSuspects() {
    std::vector<ObjectInfo> objects;
    objects.reserve(suspects_.size());
    for (const auto& [label, candidate] : suspects_) objects.push_back(candidate.object);
    PARTINGEST_ASSIGN_OR_RETURN(const Versions current, StatAll(objects));
    result_.keys_checked += std::ssize(objects);
    Report standing;
    for (size_t i = 0; i < current.size(); ++i) {
      if (!current[i]) continue;
      const auto& [label, candidate] = suspects_[i];
      if (candidate.known && candidate.known->version == current[i]->version &&
          context_.reprocess() == Reprocess::kNone) {
        CountKnown(*candidate.known, standing);
      } else {
        has_news_[label] = true;
        PARTINGEST_RETURN_IF_ERROR(fresh_.Add(label, *current[i]));
      }
    }
    context_.Count(standing);
    suspects_.clear();
    return absl::OkStatus();
  }

  // The current version of each object's key, if it has one. Thread-safe.
  absl::StatusOr<Versions> StatAll(std::span<const ObjectInfo> objects) {
    Versions current(objects.size());
    absl::Status error;
    std::mutex mutex;
    std::vector<std::future<void>> pending;
    pending.reserve(objects.size());
    for (size_t i = 0; i < objects.size(); ++i) {
      auto stat = std::make_shared<std::packaged_task<void()>>([&, i] {
        if (const std::scoped_lock lock(mutex); !error.ok()) return;
        absl::StatusOr<ObjectInfo> object = context_.store().Stat(objects[i].key);
        const std::scoped_lock lock(mutex);
        if (!absl::IsNotFound(object.status())) error.Update(object.status());
        if (object.ok()) current[i] = *std::move(object);
      });
      pending.push_back(stat->get_future());
      pool_.Post(0, [stat] { (*stat)(); });
    }
    for (const std::future<void>& stat : pending) stat.wait();
    PARTINGEST_RETURN_IF_ERROR(error);
    return current;
  }

  // Looks the keys up again, under the lease: another worker may have loaded a later version.
  absl::StatusOr<ListingResult> ListFresh(const std::string& label, PageVisitor visit) {
    PARTINGEST_RETURN_IF_ERROR(
        fresh_.Stream(label, [&](std::span<const ObjectInfo> page) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(Versions current, StatAll(page));
          std::vector<ObjectInfo> present;
          for (std::optional<ObjectInfo>& object : current) {
            if (object) present.push_back(*std::move(object));
          }
          return present.empty() ? absl::OkStatus() : visit(present);
        }));
    return ListingResult();
  }

  absl::StatusOr<std::vector<PartitionTask>> Tasks() {
    std::vector<PartitionTask> tasks;
    for (const auto& entry : has_news_) {
      const std::string& label = entry.first;
      if (!entry.second) {
        PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts facts, parts_.view().Partition(label));
        PARTINGEST_RETURN_IF_ERROR(ReportFailures(context_, facts));
        continue;
      }
      PARTINGEST_ASSIGN_OR_RETURN(Partition partition, PartitionLabelled(parts_.layout, label));
      tasks.push_back({.partition = std::move(partition),
                       .listing = [this, &label](PageVisitor to) { return ListFresh(label, to); }});
    }
    if (context_.run().newest_first) std::ranges::reverse(tasks);
    return tasks;
  }

  RunContext& context_;
  const PipelineParts& parts_;
  const std::optional<PartitionRange> range_;
  const SourceBounds bounds_;
  InventoryReconciliation& result_;

  int64_t ignored_ = 0;
  std::set<std::string> strays_;
  // Keys of one partition that wait for the ledger; then keys of any that wait for a Stat.
  std::string label_;
  std::vector<ObjectInfo> page_;
  std::vector<std::pair<std::string, Candidate>> suspects_;
  // By label: whether `fresh_` has any of the partition's objects.
  std::map<std::string, bool> has_news_;
  ObjectLists fresh_;
  ThreadPool pool_;
};

}  // namespace

absl::Status InventoryRun(RunContext& context, Worker& worker, const Inventory& inventory,
                          const std::optional<PartitionRange>& range,
                          InventoryReconciliation& result) {
  PARTINGEST_ASSIGN_OR_RETURN(SourceBounds bounds, SourceBounds::Of(context.parts()));
  return InventoryReconciler(context, range, std::move(bounds), result).Run(inventory, worker);
}

}  // namespace partingest
