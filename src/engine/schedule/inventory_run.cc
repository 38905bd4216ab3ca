#include "engine/schedule/inventory_run.h"

#include <algorithm>
#include <future>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/group_sorter.h"
#include "base/packing.h"
#include "base/thread_pool.h"
#include "engine/schedule/selection.h"
#include "engine/schedule/strays.h"

namespace partingest {
namespace {

constexpr size_t kInventoryPage = 1000;

// Sorts the inventory's keys by partition, sets aside those that the source has in another version
// than the ledger, and gives only their partitions to the worker.
class InventoryReconciler {
 public:
  InventoryReconciler(RunContext& context, const std::optional<PartitionRange>& range,
                      InventoryReconciliation& result)
      : context_(context),
        spec_(context.spec()),
        range_(range),
        result_(result),
        fresh_(spec_.memory.listing, spec_.options.limits.temp_dir),
        pool_(context.spec().Threads(spec_.options.limits.requests)) {}

  absl::Status Run(InventoryKeys keys, Worker& worker) {
    {
      // Nothing is spooled yet, so that memory is free.
      GroupSorter sorter = context_.NewSorter(spec_.memory.spool / 2);
      PARTINGEST_RETURN_IF_ERROR(Read(keys, sorter));
      PARTINGEST_RETURN_IF_ERROR(CompareWithLedger(sorter));
    }
    PARTINGEST_RETURN_IF_ERROR(NameStrays());
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionTask> tasks, Tasks());
    std::vector<TaskOutcome> outcomes;
    return worker.Do(tasks, outcomes);
  }

 private:
  using Versions = std::vector<std::optional<ObjectInfo>>;

  absl::Status Read(InventoryKeys keys, GroupSorter& sorter) {
    PARTINGEST_RETURN_IF_ERROR(
        keys([&](std::string_view key, std::string_view tag) { return See(key, tag, sorter); }));
    context_.log().Count({.objects_ignored = ignored_});
    if (result_.keys == 0) context_.log().Warn("the inventory has no object under source.url");
    return absl::OkStatus();
  }

  absl::Status See(std::string_view key, std::string_view tag, GroupSorter& sorter) {
    ++result_.keys;
    const KeyClass found = spec_.filter.Classify(key);
    if (!found.match) {
      if (found.kind == KeyKind::kStray && !range_) strays_.Add(key);
      return absl::OkStatus();
    }
    const Partition& partition = found.match->partition;
    if (range_ && (partition < range_->first || partition > range_->last)) return absl::OkStatus();
    if (!spec_.bounds.Holds(partition)) {
      const bool early = spec_.bounds.start && partition < *spec_.bounds.start;
      if (early && found.kind == KeyKind::kData) {
        strays_.AddEarly(partition, {.key = std::string(key), .version = std::string(tag)});
      }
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

  // A stray that has been removed since needs no person.
  absl::Status NameStrays() {
    PARTINGEST_RETURN_IF_ERROR(strays_.Finish(result_.found));
    std::vector<ObjectInfo> strays;
    strays.reserve(result_.found.strays.size());
    for (const std::string& key : std::exchange(result_.found.strays, {})) {
      strays.push_back({.key = key});
    }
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
    context_.log().Count(standing);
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
    context_.log().Count(standing);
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
        absl::StatusOr<ObjectInfo> object = context_.source().store().Stat(objects[i].key);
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
        PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts facts, context_.view().Partition(label));
        PARTINGEST_RETURN_IF_ERROR(ReportFailures(context_, facts));
        continue;
      }
      PARTINGEST_ASSIGN_OR_RETURN(Partition partition, PartitionLabelled(spec_.layout, label));
      tasks.push_back({.partition = std::move(partition),
                       .listing = [this, &label](PageVisitor to) { return ListFresh(label, to); }});
    }
    if (context_.run().newest_first) std::ranges::reverse(tasks);
    return tasks;
  }

  RunContext& context_;
  const PipelineSpec& spec_;
  const std::optional<PartitionRange> range_;
  InventoryReconciliation& result_;

  int64_t ignored_ = 0;
  Strays strays_{context_};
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

absl::Status InventoryRun(RunContext& context, Worker& worker, InventoryKeys keys,
                          const std::optional<PartitionRange>& range,
                          InventoryReconciliation& result) {
  return InventoryReconciler(context, range, result).Run(keys, worker);
}

}  // namespace partingest
