#include "engine/schedule/selection.h"

#include <algorithm>
#include <map>
#include <set>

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

absl::Status ListEach(RunContext& context, Worker& worker, const std::vector<Partition>& partitions,
                      const Sharing* sharing = nullptr) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::unique_ptr<Scan> scan, ScanIfNeeded(context));
  std::vector<PartitionTask> tasks;
  tasks.reserve(partitions.size());
  for (const Partition& partition : partitions) {
    tasks.push_back(WholeTask(partition, scan.get()));
    tasks.back().sharing = sharing;
  }
  if (context.run().newest_first) std::ranges::reverse(tasks);
  std::vector<bool> finished;
  return worker.Do(tasks, finished);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Scan>> ScanIfNeeded(RunContext& context) {
  const Layout& layout = context.spec().layout;
  context.log().Count({.full_scan = layout.NeedsFullScan()});
  if (!layout.NeedsFullScan() || layout.period() == Period::kAll) return std::unique_ptr<Scan>();
  PARTINGEST_ASSIGN_OR_RETURN(auto prefixes, context.source().prefixes().AllPrefixes());
  return Scan::Run(context, std::move(prefixes), /*split=*/false);
}

PartitionTask WholeTask(const Partition& partition, const Scan* scan) {
  return scan != nullptr ? scan->TaskFor(partition) : PartitionTask{.partition = partition};
}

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
  std::vector<bool> finished;
  return worker.Do(tasks, finished);
}

}  // namespace partingest
