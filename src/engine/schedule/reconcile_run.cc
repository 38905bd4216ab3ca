#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "base/fingerprint.h"
#include "engine/schedule/partition_lister.h"
#include "engine/schedule/selection.h"
#include "engine/schedule/strays.h"
#include "model/sweep_model.h"

namespace partingest {
namespace {

class Reconciler {
 public:
  Reconciler(RunContext& context, const std::optional<PartitionRange>& range, Reconciliation& found)
      : context_(context), spec_(context.spec()), range_(range), found_(found) {}

  absl::Status Run(Worker& worker) {
    PARTINGEST_ASSIGN_OR_RETURN(
        scan_, Scan::Begin(context_, [this](const ObjectInfo& object, const KeyClass& key) {
          See(object, key);
        }));
    PARTINGEST_RETURN_IF_ERROR(range_ ? scan_->ListRanges({&*range_, 1}, kUsualPageSize)
                                      : scan_->ListStore());
    for (const ListingFault& fault : scan_->faults()) {
      context_.log().Warn("a part of the source cannot be listed: " +
                          std::string(internal::Message(fault.error)));
    }
    PARTINGEST_RETURN_IF_ERROR(strays_.Finish(found_));

    // Before loading, which under `replace` forgets the objects that have gone.
    PARTINGEST_ASSIGN_OR_RETURN(const std::set<Partition> partitions, CompareWithLedger());
    std::vector<PartitionTask> tasks;
    tasks.reserve(partitions.size());
    for (const Partition& partition : partitions) tasks.push_back(scan_->TaskFor(partition));
    if (context_.run().newest_first) std::ranges::reverse(tasks);
    std::vector<TaskOutcome> outcomes;
    return worker.Do(tasks, outcomes);
  }

 private:
  bool InRange(const Partition& partition) const {
    return !range_ || (partition >= range_->first && partition <= range_->last);
  }

  void See(const ObjectInfo& object, const KeyClass& key) {
    const bool early = key.kind == KeyKind::kData && InRange(key.match->partition) &&
                       spec_.bounds.start && key.match->partition < *spec_.bounds.start;
    if (early) strays_.AddEarly(key.match->partition, object);
    if (key.kind == KeyKind::kStray) strays_.Add(object.key);
  }

  // Finds what has vanished, and returns the partitions that the store or the ledger has.
  absl::StatusOr<std::set<Partition>> CompareWithLedger() {
    const std::vector<Partition> seen =
        range_ ? PartitionsBetween(spec_.layout, range_->first, range_->last) : scan_->partitions();
    std::set<Partition> partitions(seen.begin(), seen.end());
    PARTINGEST_ASSIGN_OR_RETURN(const auto known, context_.view().Partitions({}));
    for (const PartitionFacts& facts : known) {
      PARTINGEST_ASSIGN_OR_RETURN(const Partition partition,
                                  PartitionLabelled(spec_.layout, facts.record.label));
      if (!InRange(partition)) continue;
      partitions.insert(partition);
      if (!context_.Expired(partition)) PARTINGEST_RETURN_IF_ERROR(FindVanished(partition, facts));
    }
    std::erase_if(partitions,
                  [&](const Partition& partition) { return !spec_.bounds.Holds(partition); });
    return partitions;
  }

  // Holds the hashes of a share of the listed keys at a time, so that any partition fits in memory.
  absl::Status FindVanished(const Partition& partition, const PartitionFacts& facts) {
    const auto known = static_cast<uint64_t>(facts.summary.objects + facts.summary.failed);
    if (known == 0) return absl::OkStatus();
    const Listing listing = scan_->TaskFor(partition).listing;
    uint64_t listed = 0;
    PARTINGEST_ASSIGN_OR_RETURN(const ListingResult result,
                                listing([&](std::span<const ObjectInfo> page) {
                                  listed += page.size();
                                  return context_.control().CheckStop();
                                }));
    if (!result.whole) return absl::OkStatus();
    const uint64_t shares = 1 + (listed * 32 / spec_.memory.spool);
    for (uint64_t share = 0; share < shares; ++share) {
      absl::flat_hash_set<uint64_t> present;
      PARTINGEST_RETURN_IF_ERROR(listing([&](std::span<const ObjectInfo> page) {
                                   for (const ObjectInfo& object : page) {
                                     const uint64_t hash = Fingerprint().Add(object.key).value();
                                     if (hash % shares == share) present.insert(hash);
                                   }
                                   return context_.control().CheckStop();
                                 }).status());
      PARTINGEST_RETURN_IF_ERROR(context_.view().ForEachObject(
          partition.label, ObjectQuery::kAll, [&](const ObjectRecord& record) {
            const uint64_t hash = Fingerprint().Add(record.key).value();
            if (hash % shares != share || present.contains(hash)) return absl::OkStatus();
            return NoteVanished(record, facts);
          }));
    }
    return absl::OkStatus();
  }

  absl::Status NoteVanished(const ObjectRecord& record, const PartitionFacts& facts) {
    if (record.state == ObjectState::kDismissed ||
        spec_.filter.Classify(record.key).kind != KeyKind::kData) {
      return absl::OkStatus();
    }
    // Another worker may have loaded it since the scan passed.
    if (facts.record.revision > scan_->revision()) {
      const absl::Status found = context_.source().store().Stat(record.key).status();
      if (!absl::IsNotFound(found)) return found;
    }
    ++found_.objects_vanished;
    if (found_.vanished.size() < kReportEntries) found_.vanished.push_back(record.key);
    return absl::OkStatus();
  }

  RunContext& context_;
  const PipelineSpec& spec_;
  const std::optional<PartitionRange> range_;
  Reconciliation& found_;
  std::unique_ptr<Scan> scan_;
  Strays strays_{context_};
};

}  // namespace

absl::Status ReconcileRun(RunContext& context, Worker& worker,
                          const std::optional<PartitionRange>& range, Reconciliation& found) {
  return Reconciler(context, range, found).Run(worker);
}

}  // namespace partingest
