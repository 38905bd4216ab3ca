#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/count_text.h"
#include "engine/schedule/catch_up.h"
#include "engine/schedule/partition_lister.h"
#include "engine/schedule/selection.h"
#include "engine/schedule/sweep.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// Never enumerates history. First comes the window, the partitions that can still receive data,
// with those that the ledger's index has as unfinished. Then whatever no run has listed yet, then
// the sweep.
class Routine {
 public:
  Routine(RunContext& context, Worker& worker, PartitionLister& lister)
      : context_(context),
        worker_(worker),
        lister_(lister),
        spec_(context.spec()),
        layout_(spec_.layout),
        source_(spec_.options.source) {}

  absl::Status Run() {
    PARTINGEST_ASSIGN_OR_RETURN(note_, context_.view().ReadNote<ScheduleNote>());
    FindWindow();
    absl::Status status = LoadWindow();
    CatchUp catch_up(context_, worker_, lister_, schedule_, listed_);
    if (window_listed_ && !context_.control().ending())
      status.Update(catch_up.Run(window_, reached_));
    if (status.ok()) status = WarnIfLayoutFitsNothing();
    if (status.ok()) status = WarnOfMissingMarkers();
    if (window_listed_ && !context_.control().ending() && !schedule_.behind) {
      status.Update(lister_.full_scan() != nullptr
                        ? CheckClosedPartitions()
                        : Sweep(context_, worker_, schedule_,
                                {.last = window_.last,
                                 .listed = std::move(listed_),
                                 .keys_per_period = lister_.keys_per_period(),
                                 .steady_since = catch_up.steady_since()}));
    }
    // If another worker has moved the note, the next run goes on from there.
    if (worker_.writes()) status.Update(context_.view().WriteNote(note_).status());
    status.Update(context_.control().CheckStop());
    return status;
  }

 private:
  // It is empty, with `first` after `last`, outside source.start and source.end.
  void FindWindow() {
    const SourceBounds& bounds = spec_.bounds;
    window_ = {layout_.At(context_.now() - source_.lateness),
               layout_.Next(layout_.At(context_.now()))};
    if (bounds.end) window_.last = std::min(window_.last, *bounds.end);
    window_.first = std::min(window_.first, layout_.Next(window_.last));
    if (bounds.start) window_.first = std::max(window_.first, *bounds.start);

    const bool apart = (bounds.start && bounds.start->label > schedule_.frontier) ||
                       layout_.Next(window_.last).label < schedule_.start;
    if (schedule_.scope != spec_.scope || schedule_.start.empty() || apart) {
      schedule_ = {
          .scope = spec_.scope, .start = window_.first.label, .frontier = window_.first.label};
    }
    if (bounds.start) schedule_.start_found = false;
    schedule_.behind =
        bounds.start ? bounds.start->label < schedule_.start : !schedule_.start_found;
    if (!source_.retention || !awaits_producer()) schedule_.let_go.clear();
  }

  bool awaits_producer() const { return !source_.marker.empty() || !source_.manifest.empty(); }

  bool InRange(const Partition& partition) const {
    const std::string& start = spec_.bounds.start ? spec_.bounds.start->label : schedule_.start;
    return partition.label >= start && partition <= window_.last;
  }

  bool LacksOnlyMarker(const PartitionFacts& facts) const {
    return awaits_producer() && facts.state() == PartitionState::kOpen && facts.summary.overdue &&
           facts.record.pending_commit == 0;
  }

  // The window's partitions that are not finished, or were under other settings.
  absl::Status AddWindow(std::set<Partition>& due) {
    const std::vector<Partition> all = PartitionsBetween(layout_, window_.first, window_.last);
    if (all.empty()) return absl::OkStatus();
    due.insert(all.begin(), all.end());
    PARTINGEST_ASSIGN_OR_RETURN(
        const auto known,
        context_.view().Partitions(
            {.first = layout_.Previous(window_.first).label, .last = window_.last.label}));
    lister_.LearnFrom(known);
    for (const PartitionFacts& facts : known) {
      const auto partition = due.find({.label = facts.record.label});
      if (partition != due.end() && facts.finished() && facts.summary.scope == spec_.scope &&
          !ClosedTooSoon(context_, *partition, facts.summary)) {
        due.erase(partition);
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddUnfinished(std::set<Partition>& due) {
    bool all_let_go = true;
    return context_.view().ForEachPartition(
        {.first = schedule_.let_go, .unfinished = true},
        [&](const PartitionFacts& facts) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(Partition partition,
                                      PartitionLabelled(layout_, facts.record.label));
          const bool let_go = LacksOnlyMarker(facts) && context_.Expired(partition) &&
                              facts.summary.scope == spec_.scope;
          all_let_go = all_let_go && let_go;
          if (all_let_go) schedule_.let_go = partition.label;
          if (let_go || !(InRange(partition) || facts.state() == PartitionState::kFailed))
            return absl::OkStatus();
          if (partition < window_.first && facts.summary.retry_at > context_.began() &&
              facts.record.pending_commit == 0) {
            return ReportFailures(context_, facts);
          }
          due.insert(std::move(partition));
          return absl::OkStatus();
        });
  }

  absl::Status LoadWindow() {
    std::set<Partition> due;
    PARTINGEST_RETURN_IF_ERROR(AddWindow(due));
    PARTINGEST_RETURN_IF_ERROR(AddUnfinished(due));
    const std::vector<Partition> partitions(due.begin(), due.end());
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<PartitionTask> tasks, lister_.TasksFor(partitions));
    for (PartitionTask& task : tasks) task.backs_off = true;
    // Old partitions that keep failing must not stand before new ones.
    std::ranges::stable_partition(
        tasks, [this](const PartitionTask& task) { return task.partition >= window_.first; });
    if (context_.run().newest_first)
      std::ranges::sort(tasks, std::greater(), &PartitionTask::partition);

    std::vector<TaskOutcome> outcomes;
    const absl::Status status = lister_.Do(worker_, tasks, outcomes);
    window_listed_ = true;
    reached_ = std::max(window_.first, layout_.Next(window_.last));
    for (size_t i = 0; i < tasks.size(); ++i) {
      const Partition& partition = tasks[i].partition;
      if (IsFinished(outcomes[i])) {
        listed_.Add({partition, partition});
      } else if (partition >= window_.first) {
        reached_ = std::min(reached_, partition);
      }
    }
    // With no gap before it, the window joins what has been listed.
    if (schedule_.frontier >= window_.first.label) {
      schedule_.frontier = std::max(schedule_.frontier, reached_.label);
      if (reached_.label >= schedule_.start)
        schedule_.start = std::min(schedule_.start, window_.first.label);
    }
    return status;
  }

  // A full scan has listed the closed partitions too, which leaves nothing for a sweep.
  absl::Status CheckClosedPartitions() {
    std::vector<PartitionTask> tasks;
    for (const Partition& partition : lister_.full_scan()->partitions()) {
      const bool early = !spec_.bounds.start && partition.label < schedule_.start;
      if (listed_.Holds(partition) ||
          !(early || (InRange(partition) && !context_.Expired(partition))))
        continue;
      if (early)
        ExtendStart(context_, schedule_, partition, lister_.full_scan()->SomeKeyOf(partition));
      tasks.push_back(lister_.full_scan()->TaskFor(partition));
      tasks.back().only_if_changed = tasks.back().backs_off = true;
    }
    std::vector<TaskOutcome> outcomes;
    return worker_.Do(tasks, outcomes);
  }

  // Listing by prefix cannot see what a wrong layout misses. So until a pipeline has found its
  // first object, each run spends one more page on the root.
  absl::Status WarnIfLayoutFitsNothing() {
    if (schedule_.start_found) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t revision, context_.view().LatestRevision());
    if (revision > 0) return absl::OkStatus();
    const absl::StatusOr<ListPage> page = context_.source().store().List({});
    if (!page.ok()) return absl::OkStatus();  // A policy may allow listing the partitions only.
    std::string stray;
    for (const ObjectInfo& object : page->objects) {
      const KeyKind kind = spec_.filter.Classify(object.key).kind;
      if (kind == KeyKind::kData) return absl::OkStatus();
      if (kind == KeyKind::kStray && stray.empty()) stray = object.key;
    }
    if (!stray.empty()) {
      context_.log().Warn(fmt::format(
          R"(nothing has been loaded, and the store has keys that do not follow source.layout "{}", such as {})",
          layout_.policy().Identity(), stray));
    }
    return absl::OkStatus();
  }

  absl::Status WarnOfMissingMarkers() {
    if (!awaits_producer()) return absl::OkStatus();
    std::optional<Partition> oldest;
    int64_t count = 0;
    PARTINGEST_RETURN_IF_ERROR(context_.view().ForEachPartition(
        {.first = schedule_.let_go, .unfinished = true},
        [&](const PartitionFacts& facts) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(const Partition partition,
                                      PartitionLabelled(layout_, facts.record.label));
          if (!LacksOnlyMarker(facts) || !InRange(partition) || context_.Expired(partition))
            return absl::OkStatus();
          if (count++ == 0) oldest = partition;
          return absl::OkStatus();
        }));
    if (!oldest) return absl::OkStatus();
    const std::string then =
        source_.retention
            ? absl::FormatTime(
                  "At source.retention, the first on %Y-%m-%d, runs stop listing them and they "
                  "stay open",
                  oldest->end + *source_.retention, layout_.timezone())
            : "Every run lists them until it comes, or until source.retention if that is set";
    context_.log().Warn(
        fmt::format(R"({} from {} on still lack{} "{}" after source.lateness. {})",
                    FormatCount(count, "partition"), oldest->label, count == 1 ? "s" : "",
                    source_.marker.empty() ? source_.manifest : source_.marker, then));
    return absl::OkStatus();
  }

  RunContext& context_;
  Worker& worker_;
  PartitionLister& lister_;
  const PipelineSpec& spec_;
  const Layout& layout_;
  const SourceOptions& source_;
  Note<ScheduleNote> note_;
  ScheduleNote& schedule_ = note_.document;
  PartitionRange window_;
  bool window_listed_ = false;
  // The window has been dealt with up to here.
  Partition reached_;
  ListedTimes listed_;
};

}  // namespace

absl::Status RoutineRun(RunContext& context, Worker& worker) {
  PARTINGEST_ASSIGN_OR_RETURN(PartitionLister lister, PartitionLister::Begin(context));
  const Layout& layout = context.spec().layout;
  if (layout.period() != Period::kAll) return Routine(context, worker, lister).Run();
  if (const SourceOptions& source = context.options().source;
      !source.start.empty() || !source.end.empty()) {
    context.log().Warn("source.start and source.end have no effect on a layout with no date");
  }
  std::vector<TaskOutcome> outcomes;
  return worker.Do({{.partition = layout.At(context.now()), .backs_off = true}}, outcomes);
}

}  // namespace partingest
