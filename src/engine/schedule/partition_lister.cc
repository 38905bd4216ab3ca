#include "engine/schedule/partition_lister.h"

#include <algorithm>
#include <set>
#include <utility>

#include "model/sweep_model.h"

namespace partingest {
namespace {

// Fewer partitions than this are not worth a request to find out how large they are.
constexpr size_t kFewestWorthALook = 8;

}  // namespace

absl::StatusOr<PartitionLister> PartitionLister::Begin(RunContext& context) {
  PartitionLister lister(context);
  const Layout& layout = context.spec().layout;
  context.log().Count({.full_scan = layout.NeedsFullScan()});
  if (layout.NeedsFullScan() && layout.period() != Period::kAll) {
    PARTINGEST_ASSIGN_OR_RETURN(lister.full_scan_, Scan::Begin(context));
    PARTINGEST_RETURN_IF_ERROR(lister.full_scan_->ListLayout());
  }
  return lister;
}

void PartitionLister::LearnFrom(std::span<const PartitionFacts> known) {
  double keys = 0;
  double periods = 0;
  for (const PartitionFacts& facts : known) {
    const absl::StatusOr<Partition> partition =
        PartitionLabelled(context_->spec().layout, facts.record.label);
    // One that is still filling says too little.
    if (!partition.ok() || facts.summary.listed_at < partition->end) continue;
    keys += static_cast<double>(facts.summary.all_objects());
    ++periods;
  }
  if (keys > 0) keys_ = keys / periods;
}

absl::StatusOr<double> PartitionLister::KeysByALook(const PartitionRange& range) {
  RunContext& context = *context_;
  PrefixFinder& finder = context.source().prefixes();
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, finder.RootsOf(range));
  if (roots.list.empty()) return 0;
  const std::vector<KeySpan> spans = finder.SpansOf(roots.list.front(), range, 0, false);
  if (spans.empty()) return 0;
  PARTINGEST_ASSIGN_OR_RETURN(std::unique_ptr<Scan> scan, Scan::Begin(context));
  const absl::StatusOr<ListPage> page = context.source().store().List(
      {.prefix = spans.front().prefix, .start_after = spans.front().after});
  if (IsLocalFault(page.status())) return 0;
  PARTINGEST_RETURN_IF_ERROR(page.status());
  if (roots.list.size() == 1 && roots.fault.ok() && spans.size() == 1 && page->next_page.empty()) {
    PARTINGEST_RETURN_IF_ERROR(scan->AddPage(page->objects, &range));
    look_ = std::move(scan);
  }
  std::set<Partition> seen;
  for (const ObjectInfo& object : page->objects) {
    if (const auto match = context.spec().layout.Match(object.key)) seen.insert(match->partition);
  }
  return static_cast<double>(page->objects.size() * roots.list.size()) /
         static_cast<double>(std::max<size_t>(seen.size(), 1));
}

absl::StatusOr<size_t> PartitionLister::ShareOf(std::span<const Partition> partitions) {
  if (full_scan_ != nullptr || partitions.size() < 2) return partitions.size();
  if (!keys_) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto latest,
                                context_->view().Partitions({.revised_after = 0, .limit = 8}));
    LearnFrom(latest);
  }
  if (!keys_ && partitions.size() >= kFewestWorthALook) {
    PARTINGEST_ASSIGN_OR_RETURN(keys_, KeysByALook({partitions.front(), partitions.back()}));
  }
  // Until more is known they may be large, and listed alone they take no room.
  if (!keys_) keys_ = kKeysInAScan;
  constexpr double kFewestInAShare = 1000;
  return std::min(partitions.size(), static_cast<size_t>(std::max(
                                         kFewestInAShare, kKeysInAScan / std::max(*keys_, 1.0))));
}

absl::StatusOr<std::vector<PartitionTask>> PartitionLister::TasksFor(
    std::span<const Partition> partitions) {
  std::vector<PartitionTask> tasks;
  tasks.reserve(partitions.size());
  const Scan* listed = full_scan_.get();
  if (look_ != nullptr) listed = (scan_ = std::move(look_)).get();
  for (const Partition& partition : partitions) {
    tasks.push_back(listed != nullptr ? listed->TaskFor(partition)
                                      : PartitionTask{.partition = partition});
  }
  if (listed != nullptr || partitions.size() < 2) return tasks;
  const Layout& layout = context_->spec().layout;
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, context_->source().prefixes().RootsOf(
                                                        {partitions.back(), partitions.back()}));
  const double each =
      keys_.value_or(0) / static_cast<double>(std::max<size_t>(roots.list.size(), 1));
  if (each >= kUsualPageSize) return tasks;

  // A gap is listed too if that is cheaper than one more request.
  const double widest_gap = context_->source().prefixes().lists_ranges()
                                ? std::min(kUsualPageSize / (2 * each + 1e-9), 100.0)
                                : 0;
  std::vector<PartitionRange> ranges;
  for (const Partition& partition : partitions) {
    // Periods differ in length, as when the clocks go back, so PeriodsIn cannot tell neighbours.
    if (!ranges.empty() && (ranges.back().last.end == partition.begin ||
                            PeriodsIn(layout, {ranges.back().last, partition}) - 2 <= widest_gap)) {
      ranges.back().last = partition;
    } else {
      ranges.push_back({partition, partition});
    }
  }
  std::erase_if(ranges, [](const PartitionRange& range) { return range.first == range.last; });
  if (ranges.empty()) return tasks;
  PARTINGEST_ASSIGN_OR_RETURN(scan_, Scan::Begin(*context_));
  PARTINGEST_RETURN_IF_ERROR(scan_->ListRanges(ranges, keys_.value_or(0)));

  double periods = 0;
  for (const PartitionRange& range : ranges) periods += PeriodsIn(layout, range);
  if (!keys_ && scan_->keys() > 0) keys_ = static_cast<double>(scan_->keys()) / periods;
  for (PartitionTask& task : tasks) {
    const auto range = std::ranges::lower_bound(ranges, task.partition, {}, &PartitionRange::last);
    if (range != ranges.end() && range->first <= task.partition)
      task = scan_->TaskFor(task.partition);
  }
  return tasks;
}

absl::Status PartitionLister::Do(Worker& worker, std::vector<PartitionTask> tasks,
                                 std::vector<TaskOutcome>& outcomes) {
  for (PartitionTask& task : tasks) task.confirms_later = task.scanned_at_revision.has_value();
  PARTINGEST_RETURN_IF_ERROR(worker.Do(tasks, outcomes));
  std::vector<Partition> unconfirmed;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (outcomes[i] == TaskOutcome::kUnconfirmed) unconfirmed.push_back(tasks[i].partition);
  }
  if (unconfirmed.empty() || context_->control().ending()) return absl::OkStatus();
  std::ranges::sort(unconfirmed);
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<PartitionTask> again, TasksFor(unconfirmed));
  for (PartitionTask& task : again) {
    task.confirms = true;
    task.sharing = tasks.front().sharing;
    task.backs_off = tasks.front().backs_off;
  }
  std::vector<TaskOutcome> unused;
  return worker.Do(again, unused);
}

}  // namespace partingest
