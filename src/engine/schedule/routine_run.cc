#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/schedule/selection.h"
#include "engine/schedule/sweep.h"

namespace partingest {
namespace {

// Never enumerates history. Behind the schedule's frontier every partition has been listed, so the
// ledger's index of unfinished ones says what is left there; only the stretch from the frontier to
// the next period is walked.
class Routine {
 public:
  Routine(RunContext& context, Worker& worker)
      : context_(context),
        worker_(worker),
        spec_(context.spec()),
        layout_(spec_.layout),
        source_(spec_.options.source) {}

  absl::Status Run() {
    PARTINGEST_ASSIGN_OR_RETURN(scan_, ScanIfNeeded(context_));
    if (layout_.period() == Period::kAll) {
      if (!source_.start.empty() || !source_.end.empty()) {
        context_.log().Warn("source.start and source.end have no effect on a layout with no date");
      }
      std::vector<bool> finished;
      return worker_.Do({{.partition = layout_.At(context_.now())}}, finished);
    }
    PARTINGEST_ASSIGN_OR_RETURN(schedule_, context_.view().ReadNote<ScheduleNote>());
    PARTINGEST_ASSIGN_OR_RETURN(Note sweep, context_.view().ReadNote<SweepNote>());
    PARTINGEST_RETURN_IF_ERROR(FindRange(source_.sweep > 0 && sweep.document.partition.empty()));
    // Finding the start again is part of a sweep cycle, and of its budget.
    const int64_t sweep_budget = source_.sweep - context_.source().requests().lists;

    absl::Status status = LoadDuePartitions();
    if (status.ok()) status = WarnIfLayoutFitsNothing();
    if (source_.sweep == 0 || scan_ != nullptr || context_.control().capped() ||
        context_.control().stop().stop_requested()) {
      return status;
    }
    status.Update(Sweep(context_, worker_, std::move(sweep), range_, listed_, sweep_budget));
    return status;
  }

 private:
  absl::Status FindRange(bool new_cycle) {
    ScheduleNote& schedule = schedule_.document;
    if (schedule.scope != spec_.scope) schedule = {.scope = spec_.scope};
    const SourceBounds& bounds = spec_.bounds;
    range_.last = layout_.Next(layout_.At(context_.now()));
    if (bounds.end) range_.last = std::min(range_.last, *bounds.end);
    if (bounds.start) {
      range_.first = *bounds.start;
      schedule.start_found = false;
    } else {
      PARTINGEST_ASSIGN_OR_RETURN(range_.first, DefaultStart(new_cycle));
    }
    if (schedule.start.empty() || range_.first.label < schedule.start ||
        range_.first.label > schedule.frontier) {
      schedule.frontier = range_.first.label;
    }
    schedule.start = range_.first.label;
    return absl::OkStatus();
  }

  // The store's earliest partition, or the oldest that can still receive data if that is earlier.
  // It never moves later, since what the producer's retention removes can be delivered again.
  absl::StatusOr<Partition> DefaultStart(bool new_cycle) {
    ScheduleNote& schedule = schedule_.document;
    Partition start = layout_.At(context_.now() - source_.lateness);
    if (!schedule.start.empty()) {
      PARTINGEST_ASSIGN_OR_RETURN(const Partition before,
                                  PartitionLabelled(layout_, schedule.start));
      start = std::min(start, before);
    }
    std::optional<Partition> earliest;
    if (scan_ != nullptr) {
      if (const auto found = scan_->partitions(); !found.empty()) earliest = found.front();
    } else if (new_cycle || !schedule.start_found) {
      PARTINGEST_ASSIGN_OR_RETURN(earliest, context_.source().prefixes().FindEarliest());
    }
    if (!earliest) return start;
    schedule.start_found = true;
    return std::min(start, *earliest);
  }

  bool InRange(const Partition& partition) const {
    return partition >= range_.first && partition <= range_.last;
  }

  absl::StatusOr<std::set<Partition>> DuePartitions() const {
    PARTINGEST_ASSIGN_OR_RETURN(const Partition frontier,
                                PartitionLabelled(layout_, schedule_.document.frontier));
    const std::vector<Partition> ahead = PartitionsBetween(layout_, frontier, range_.last);
    std::set<Partition> due(ahead.begin(), ahead.end());
    PARTINGEST_ASSIGN_OR_RETURN(
        const auto known,
        context_.view().Partitions({.first = frontier.label, .last = range_.last.label}));
    for (const PartitionFacts& facts : known) {
      if (facts.finished() && facts.summary.scope == spec_.scope) {
        due.erase({.label = facts.record.label});
      }
    }
    PARTINGEST_ASSIGN_OR_RETURN(const auto unfinished,
                                context_.view().Partitions({.unfinished = true}));
    for (const PartitionFacts& facts : unfinished) {
      PARTINGEST_ASSIGN_OR_RETURN(Partition partition,
                                  PartitionLabelled(layout_, facts.record.label));
      if (InRange(partition) || facts.state() == PartitionState::kFailed) {
        due.insert(std::move(partition));
      }
    }
    return due;
  }

  absl::Status LoadDuePartitions() {
    PARTINGEST_ASSIGN_OR_RETURN(const std::set<Partition> due, DuePartitions());
    std::vector<PartitionTask> tasks;
    for (const Partition& partition : due) {
      tasks.push_back(WholeTask(partition, scan_.get()));
      listed_.insert(partition.label);
    }
    if (context_.run().newest_first) std::ranges::reverse(tasks);
    // A scan has listed the closed partitions too, which leaves nothing for a sweep.
    for (const Partition& partition :
         scan_ != nullptr ? scan_->partitions() : std::vector<Partition>()) {
      if (due.contains(partition) || !InRange(partition) || context_.Expired(partition)) continue;
      tasks.push_back(scan_->TaskFor(partition));
      tasks.back().only_if_changed = true;
    }

    std::vector<bool> finished;
    absl::Status status = worker_.Do(tasks, finished);
    if (worker_.writes()) status.Update(MoveFrontier(tasks, finished));
    return status;
  }

  // Listing by prefix cannot see what a wrong layout misses. So until a pipeline has found its
  // first object, each run spends one more page on the root.
  absl::Status WarnIfLayoutFitsNothing() {
    if (schedule_.document.start_found) return absl::OkStatus();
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
      context_.log().Warn(
          "nothing has been loaded, and the store has keys that do not follow source.layout \"" +
          source_.layout + "\", such as " + stray);
    }
    return absl::OkStatus();
  }

  absl::Status MoveFrontier(const std::vector<PartitionTask>& tasks,
                            const std::vector<bool>& finished) {
    std::string& frontier = schedule_.document.frontier;
    std::string reached = std::max(frontier, layout_.Next(range_.last).label);
    for (size_t i = 0; i < tasks.size(); ++i) {
      const std::string& label = tasks[i].partition.label;
      if (!finished[i] && label >= frontier) reached = std::min(reached, label);
    }
    frontier = reached;
    // If another worker has moved the note, the next run goes on from there.
    return context_.view().WriteNote(schedule_).status();
  }

  RunContext& context_;
  Worker& worker_;
  const PipelineSpec& spec_;
  const Layout& layout_;
  const SourceOptions& source_;
  std::unique_ptr<Scan> scan_;
  Note<ScheduleNote> schedule_;
  PartitionRange range_;
  std::set<std::string> listed_;
};

}  // namespace

absl::Status RoutineRun(RunContext& context, Worker& worker) {
  return Routine(context, worker).Run();
}

}  // namespace partingest
