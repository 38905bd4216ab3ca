#include "engine/schedule/selection.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/schedule/partition_lister.h"

namespace partingest {
namespace {

// Looks the keys up as a listing would.
absl::StatusOr<ListingResult> StatKeys(RunContext& context, const std::set<std::string>& keys,
                                       PageVisitor visit) {
  const std::vector<std::string> all(keys.begin(), keys.end());
  PARTINGEST_RETURN_IF_ERROR(
      context.source().lister().Stat(all, [&](auto& found) { return visit(found); }));
  return ListingResult{};
}

absl::Status ListEach(RunContext& context, Worker& worker, std::span<const Partition> partitions,
                      const Sharing* sharing = nullptr) {
  PARTINGEST_ASSIGN_OR_RETURN(PartitionLister lister, PartitionLister::Begin(context));
  const bool backwards = context.run().newest_first;
  absl::Status status;
  while (!partitions.empty() && !context.control().ending()) {
    PARTINGEST_ASSIGN_OR_RETURN(const size_t share, lister.ShareOf(partitions));
    PARTINGEST_ASSIGN_OR_RETURN(
        std::vector<PartitionTask> tasks,
        lister.TasksFor(backwards ? partitions.last(share) : partitions.first(share)));
    partitions = partitions.subspan(backwards ? 0 : share, partitions.size() - share);
    for (PartitionTask& task : tasks) task.sharing = sharing;
    if (backwards) std::ranges::reverse(tasks);
    std::vector<TaskOutcome> outcomes;
    status.Update(lister.Do(worker, std::move(tasks), outcomes));
  }
  status.Update(context.control().CheckStop());
  return status;
}

}  // namespace

absl::Status RangeRun(RunContext& context, Worker& worker, const PartitionRange& range) {
  const std::vector<Partition> partitions =
      PartitionsBetween(context.spec().layout, range.first, range.last);
  if (!worker.writes()) return ListEach(context, worker, partitions);
  PARTINGEST_ASSIGN_OR_RETURN(const Sharing sharing, Sharing::Join(context, range));
  return ListEach(context, worker, partitions, &sharing);
}

absl::Status ReplayRun(RunContext& context, Worker& worker) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto known, context.view().Partitions({}));
  std::vector<Partition> partitions;
  for (const PartitionFacts& facts : known) {
    if (facts.summary.rejects + facts.summary.failed == 0) continue;
    PARTINGEST_ASSIGN_OR_RETURN(partitions.emplace_back(),
                                PartitionLabelled(context.spec().layout, facts.record.label));
  }
  return partitions.empty() ? absl::OkStatus() : ListEach(context, worker, partitions);
}

absl::Status KeysRun(RunContext& context, Worker& worker, std::span<const std::string> keys) {
  std::map<Partition, std::set<std::string>> by_partition;
  for (const std::string& key : keys) {
    const KeyClass found = context.spec().filter.Classify(key);
    if (found.kind == KeyKind::kData && context.spec().bounds.Holds(found.match->partition)) {
      by_partition[found.match->partition].insert(key);
    } else {
      context.log().Count({.objects_ignored = 1});
    }
  }
  std::vector<PartitionTask> tasks;
  tasks.reserve(by_partition.size());
  for (const auto& entry : by_partition) {
    tasks.push_back({.partition = entry.first, .listing = [&](PageVisitor visit) {
                       return StatKeys(context, entry.second, visit);
                     }});
  }
  std::vector<TaskOutcome> outcomes;
  return worker.Do(tasks, outcomes);
}

}  // namespace partingest
