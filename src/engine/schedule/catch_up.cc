#include "engine/schedule/catch_up.h"

#include <algorithm>
#include <utility>

#include "fmt/format.h"

namespace partingest {
namespace {

// A longer run of empty partitions gets ledger rows only at its ends.
constexpr double kMostEmptyRows = 100;
// Unless each of them may be a failure.
constexpr double kMostFailingRows = 10'000;

void WarnOfFarFolder(RunContext& context, const Partition& partition, const std::string& key) {
  context.log().Warn(
      fmt::format("{} is dated {}, over a year before the data that follows it, and is loaded as "
                  "such. If that date "
                  "is a mistake, set source.start",
                  key, partition.label));
}

}  // namespace

void ExtendStart(RunContext& context, ScheduleNote& schedule, const Partition& partition,
                 const std::string& key) {
  const absl::StatusOr<Partition> start = PartitionLabelled(context.spec().layout, schedule.start);
  if (start.ok() && start->begin - partition.end > kLongestUsualGap)
    WarnOfFarFolder(context, partition, key);
  schedule.start = std::min(schedule.start, partition.label);
}

CatchUp::CatchUp(RunContext& context, Worker& worker, PartitionLister& lister,
                 ScheduleNote& schedule, ListedTimes& listed)
    : context_(context),
      worker_(worker),
      lister_(lister),
      layout_(context.spec().layout),
      schedule_(schedule),
      listed_(listed),
      keys_per_period_(lister.keys_per_period()) {}

absl::Status CatchUp::Run(const PartitionRange& window, const Partition& reached) {
  absl::Status status = Forward(window, reached);
  if (schedule_.behind && !context_.control().ending()) status.Update(Backward());
  return status;
}

absl::Duration CatchUp::Stride() const {
  constexpr double kFewestPeriods = 32;
  if (!keys_per_period_ || lister_.full_scan() != nullptr) return absl::InfiniteDuration();
  return LengthOf(layout_.period()) * std::max(kFewestPeriods, kKeysInAScan / *keys_per_period_);
}

absl::Status CatchUp::Forward(const PartitionRange& window, const Partition& reached) {
  if (schedule_.frontier >= window.first.label) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(Partition next, PartitionLabelled(layout_, schedule_.frontier));
  const Partition last = layout_.Previous(window.first);
  bool settled = true;
  while (next <= last && !context_.control().ending()) {
    const PartitionRange range{next, std::min(last, layout_.At(next.begin + Stride()))};
    PARTINGEST_ASSIGN_OR_RETURN(const Loaded loaded, Load(range, /*from_first_found=*/false));
    next = layout_.Next(range.last);
    settled = settled && loaded.settled;
    if (settled) schedule_.frontier = range.last == last ? reached.label : next.label;
  }
  return absl::OkStatus();
}

absl::Status CatchUp::Backward() {
  const std::optional<Partition>& given = context_.spec().bounds.start;
  const Partition first = given.value_or(EarliestOf(layout_));
  PARTINGEST_ASSIGN_OR_RETURN(Partition done, PartitionLabelled(layout_, schedule_.start));
  bool settled = true;
  for (bool ended = first >= done; !ended;) {
    if (context_.control().ending()) return absl::OkStatus();
    const Partition last = layout_.Previous(done);
    const PartitionRange range{std::max(first, layout_.At(last.begin - Stride())), last};
    ended = range.first == first;
    PARTINGEST_ASSIGN_OR_RETURN(const Loaded loaded,
                                Load(range, /*from_first_found=*/!given || !ended));
    // Whether the empty partitions before the first data lie in a gap shows only in the next scan.
    done = given && ended ? first : loaded.first_found.value_or(done);
    settled = settled && loaded.settled;
    if (settled) schedule_.start = done.label;
    schedule_.start_found =
        schedule_.start_found || (!given && ended && settled && loaded.first_found);
  }
  if (!settled) return absl::OkStatus();
  schedule_.behind = false;
  if (!steady_since_) steady_since_ = done.begin;
  if (!given && !schedule_.start_found) {
    // An empty store is looked at again, for the history that may be delivered to it.
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t revision, context_.view().LatestRevision());
    schedule_.start_found = revision > 0 || lister_.keys_per_period();
  }
  return absl::OkStatus();
}

void CatchUp::AddEmpty(const PartitionRange& gap, const Scan& scan,
                       std::set<Partition>& partitions) const {
  if (gap.first > gap.last) return;
  const bool may_fail = context_.options().source.min_objects > 0 || !scan.faults().empty();
  if (PeriodsIn(layout_, gap) > (may_fail ? kMostFailingRows : kMostEmptyRows)) {
    partitions.insert({gap.first, gap.last});
  } else {
    for (Partition& partition : PartitionsBetween(layout_, gap.first, gap.last))
      partitions.insert(std::move(partition));
  }
}

void CatchUp::NoteGaps(const std::vector<Partition>& found, const Partition& next,
                       const Scan& scan) {
  for (size_t i = found.size(); i-- > 0;) {
    // A feed that has ended leaves a gap too, up to the present.
    const bool before_data = i + 1 < found.size();
    const Partition& after = before_data ? found[i + 1] : next;
    if (after.begin - found[i].end <= kLongestUsualGap ||
        !(before_data || lister_.keys_per_period()))
      continue;
    if (!steady_since_) steady_since_ = after.begin;
    if (!context_.spec().bounds.start)
      WarnOfFarFolder(context_, found[i], scan.SomeKeyOf(found[i]));
  }
}

absl::StatusOr<CatchUp::Loaded> CatchUp::Load(const PartitionRange& range, bool from_first_found) {
  std::unique_ptr<Scan> own;
  if (lister_.full_scan() == nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(own, Scan::Begin(context_));
    PARTINGEST_RETURN_IF_ERROR(own->ListRanges({&range, 1}, keys_per_period_.value_or(0)));
  }
  const Scan& scan = own != nullptr ? *own : *lister_.full_scan();
  std::vector<Partition> found = scan.partitions();
  std::erase_if(found, [&](const Partition& one) { return one < range.first || one > range.last; });
  NoteGaps(found, layout_.Next(range.last), scan);
  Loaded loaded;
  keys_per_period_.reset();
  if (!found.empty()) {
    loaded.first_found = found.front();
    keys_per_period_ = static_cast<double>(scan.keys() + 1) / static_cast<double>(found.size());
  }

  std::set<Partition> due(found.begin(), found.end());
  Partition next =
      from_first_found ? loaded.first_found.value_or(layout_.Next(range.last)) : range.first;
  const std::string first_owed = next.label;
  found.push_back(layout_.Next(range.last));
  for (const Partition& partition : found) {
    if (next < partition) AddEmpty({next, layout_.Previous(partition)}, scan, due);
    next = layout_.Next(partition);
  }
  // What a backfill has finished needs no lease. What was finished under other settings must be
  // listed again, and only the schedule knows that.
  std::set<std::string> finished;
  std::set<std::string> stale;
  PARTINGEST_RETURN_IF_ERROR(context_.view().ForEachPartition(
      {.first = first_owed, .last = range.last.label},
      [&](const PartitionFacts& facts) -> absl::Status {
        const std::string& label = facts.record.label;
        if (facts.finished() && facts.summary.scope == context_.spec().scope) {
          if (due.contains({.label = label})) finished.insert(label);
          return absl::OkStatus();
        }
        if (facts.finished()) stale.insert(label);
        PARTINGEST_ASSIGN_OR_RETURN(Partition partition, PartitionLabelled(layout_, label));
        due.insert(std::move(partition));
        return absl::OkStatus();
      }));

  std::vector<PartitionTask> tasks;
  for (const Partition& partition : due) {
    if (listed_.Holds(partition)) continue;
    tasks.push_back(scan.TaskFor(partition));
    tasks.back().only_if_changed = finished.contains(partition.label);
    tasks.back().backs_off = true;
  }
  if (context_.run().newest_first) std::ranges::reverse(tasks);
  std::vector<TaskOutcome> outcomes;
  PARTINGEST_RETURN_IF_ERROR(lister_.Do(worker_, tasks, outcomes));
  for (size_t i = 0; i < tasks.size(); ++i) {
    const bool elsewhere =
        outcomes[i] == TaskOutcome::kLeasedElsewhere && !stale.contains(tasks[i].partition.label);
    loaded.settled = loaded.settled && (IsFinished(outcomes[i]) || elsewhere);
  }
  if (loaded.settled && scan.faults().empty()) listed_.Add(range);
  return loaded;
}

}  // namespace partingest
