#include "pipeline/selection.h"

#include <algorithm>
#include <map>
#include <set>

#include "fmt/format.h"

namespace partingest {
namespace {

// Looks the keys up as a listing would.
absl::StatusOr<ListingResult> StatKeys(RunContext& context, const std::set<std::string>& keys,
                                       PageVisitor visit) {
  const std::vector<std::string> all(keys.begin(), keys.end());
  PARTINGEST_RETURN_IF_ERROR(context.lister().Stat(all, [&](auto& found) { return visit(found); }));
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

absl::StatusOr<Partition> PartitionLabelled(const Layout& layout, const std::string& label) {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, layout.Resolve(label));
  return range.first;
}

absl::StatusOr<PartitionRange> ResolveRange(const Layout& layout, const DateRange& range) {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange from, layout.Resolve(range.from));
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange to, layout.Resolve(range.to));
  if (from.first > to.last) {
    return absl::InvalidArgumentError(
        fmt::format("the range from {} to {} ends before it starts", range.from, range.to));
  }
  return PartitionRange{.first = from.first, .last = to.last};
}

std::vector<Partition> PartitionsBetween(const Layout& layout, const Partition& first,
                                         const Partition& last) {
  std::vector<Partition> partitions;
  if (first > last) return partitions;
  partitions.push_back(first);
  while (partitions.back() < last) partitions.push_back(layout.Next(partitions.back()));
  return partitions;
}

absl::StatusOr<SourceBounds> SourceBounds::Of(const PipelineParts& parts) {
  const SourceOptions& source = parts.options.source;
  SourceBounds bounds;
  if (!source.start.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange start, parts.layout.Resolve(source.start));
    bounds.start = start.first;
  }
  if (!source.end.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange end, parts.layout.Resolve(source.end));
    bounds.end = end.last;
  }
  return bounds;
}

absl::StatusOr<std::unique_ptr<Scan>> ScanIfNeeded(RunContext& context) {
  const Layout& layout = context.parts().layout;
  context.Count({.full_scan = layout.NeedsFullScan()});
  if (!layout.NeedsFullScan() || layout.period() == Period::kAll) return std::unique_ptr<Scan>();
  PARTINGEST_ASSIGN_OR_RETURN(auto prefixes, context.prefixes().AllPrefixes());
  return Scan::Run(context, std::move(prefixes), /*split=*/false);
}

PartitionTask WholeTask(const Partition& partition, const Scan* scan) {
  return scan != nullptr ? scan->TaskFor(partition) : PartitionTask{.partition = partition};
}

absl::Status RangeRun(RunContext& context, Worker& worker, const PartitionRange& range) {
  const std::vector<Partition> partitions =
      PartitionsBetween(context.parts().layout, range.first, range.last);
  if (!worker.writes()) return ListEach(context, worker, partitions);
  PARTINGEST_ASSIGN_OR_RETURN(const Sharing sharing, Sharing::Join(context, range));
  return ListEach(context, worker, partitions, &sharing);
}

absl::Status ReplayRun(RunContext& context, Worker& worker) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto known, context.parts().view().Partitions({}));
  std::vector<Partition> partitions;
  for (const PartitionFacts& facts : known) {
    if (facts.summary.rejects + facts.summary.failed == 0) continue;
    PARTINGEST_ASSIGN_OR_RETURN(partitions.emplace_back(),
                                PartitionLabelled(context.parts().layout, facts.record.label));
  }
  return partitions.empty() ? absl::OkStatus() : ListEach(context, worker, partitions);
}

absl::Status KeysRun(RunContext& context, Worker& worker, std::span<const std::string> keys) {
  PARTINGEST_ASSIGN_OR_RETURN(const SourceBounds bounds, SourceBounds::Of(context.parts()));
  std::map<Partition, std::set<std::string>> by_partition;
  for (const std::string& key : keys) {
    const KeyClass found = context.parts().filter.Classify(key);
    if (found.kind == KeyKind::kData && bounds.Holds(found.match->partition)) {
      by_partition[found.match->partition].insert(key);
    } else {
      context.Count({.objects_ignored = 1});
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
