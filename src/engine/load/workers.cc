#include "engine/load/workers.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>

#include "engine/load/commit_group.h"
#include "engine/run/task_pool.h"

namespace partingest {
namespace {

// Between looks at partitions that other workers hold.
constexpr absl::Duration kShortestPause = absl::Milliseconds(10);
constexpr absl::Duration kLongestPause = absl::Seconds(1);
// Or workers that are all too slow for limits.lease would take a partition from each other forever.
constexpr int kMostLeasesLost = 4;
// With this many commits in line, the sink is what holds the run up.
constexpr int kCommitsQueued = 3;

Appetite AppetiteOf(const Session& session) {
  if (session.commits >= kCommitsQueued) return Appetite::kFull;
  if (!session.reader.saturated()) return Appetite::kHungry;
  const bool decoders_fed =
      session.context.log().backlog() > session.context.options().limits.threads;
  return decoders_fed ? Appetite::kFull : Appetite::kCores;
}

// Paces the looks, within RunOptions::wait.
class Patience {
 public:
  explicit Patience(const RunContext& context) : context_(context) {}

  // Whether to look again. The first time costs no wait: the others have had this run's time.
  bool Pause() {
    const absl::Time now = context_.clock().Now();
    if (!since_) {
      since_ = now;
      return true;
    }
    const absl::Duration waited = now - *since_;
    const absl::Duration left = context_.run().wait - waited;
    if (left <= absl::ZeroDuration()) return false;
    // So that waiting adds little to what the others take.
    const absl::Duration pause = std::clamp(waited / 8, kShortestPause, kLongestPause);
    return context_.clock().SleepFor(std::min(pause, left), context_.control().stop());
  }

 private:
  const RunContext& context_;
  std::optional<absl::Time> since_;
};

}  // namespace

absl::Status LoadingWorker::Do(const std::vector<PartitionTask>& tasks,
                               std::vector<TaskOutcome>& outcomes) {
  struct Attempts {
    bool busy = false;  // At the last one.
    int leases_lost = 0;
  };
  RunContext& context = session_.context;
  const bool shared = !tasks.empty() && tasks.front().sharing != nullptr;
  context.log().Advance({.partitions_total = std::ssize(tasks)});
  outcomes.assign(tasks.size(), TaskOutcome::kNotDone);
  std::vector<Attempts> attempts(tasks.size());
  const auto over = [&](size_t i) {
    return !shared || !attempts[i].busy || attempts[i].leases_lost >= kMostLeasesLost;
  };
  const auto ended = [&](size_t i, const absl::StatusOr<TaskOutcome>& loaded) {
    if (!loaded.ok() && !absl::IsCancelled(loaded.status())) {
      context.log().Write(LogEvent::kError, "partition_error",
                          {{"partition", tasks[i].partition.label},
                           {"error", std::string(internal::Message(loaded.status()))}});
    }
    const auto is = [&](TaskOutcome outcome) { return loaded.ok() && *loaded == outcome; };
    const bool busy = is(TaskOutcome::kLeasedElsewhere) || is(TaskOutcome::kLeaseLost);
    if (busy && !attempts[i].busy) {
      context.log().Write(LogEvent::kInfo, "partition_busy",
                          {{"partition", tasks[i].partition.label}});
    }
    attempts[i].busy = busy;
    if (is(TaskOutcome::kLeaseLost)) ++attempts[i].leases_lost;
    if (over(i)) context.log().Advance({.partitions_done = 1});
    outcomes[i] = loaded.value_or(TaskOutcome::kNotDone);
    return loaded.status();
  };
  CommitGroup group(session_, ended);
  const auto attempt = [&](size_t i) -> absl::StatusOr<bool> {
    auto load = std::make_unique<PartitionLoad>(session_, tasks[i], static_cast<int64_t>(i));
    const absl::StatusOr<TaskOutcome> loaded = load->Run();
    if (loaded.ok() && *loaded == TaskOutcome::kWaiting) {
      attempts[i].busy = false;
      PARTINGEST_RETURN_IF_ERROR(group.Add(i, std::move(load)));
      return true;
    }
    load.reset();
    PARTINGEST_RETURN_IF_ERROR(ended(i, loaded));
    const bool worked = !attempts[i].busy && *loaded != TaskOutcome::kDoneElsewhere;
    PARTINGEST_RETURN_IF_ERROR(group.CommitIfDue());
    return worked;
  };

  std::vector<size_t> pending(tasks.size());
  std::iota(pending.begin(), pending.end(), 0);
  Patience patience(context);
  absl::Status status;
  do {
    status = ForEachTask(
        context, pending.size(), /*modest=*/shared, [&] { return AppetiteOf(session_); },
        [&](size_t n) { return attempt(pending[n]); }, [&] { return group.CommitIfDue(); });
    status.Update(group.Commit());
    std::erase_if(pending, over);
  } while (status.ok() && !pending.empty() && !context.control().capped() && patience.Pause());

  for (size_t i = 0; i < tasks.size(); ++i) {
    if (attempts[i].busy) context.log().Count({.partitions_busy = {tasks[i].partition.label}});
  }
  if (!pending.empty()) status.Update(context.control().CheckStop());
  return status;
}

absl::Status PlanningWorker::Do(const std::vector<PartitionTask>& tasks,
                                std::vector<TaskOutcome>& outcomes) {
  context_.log().Advance({.partitions_total = std::ssize(tasks)});
  outcomes.assign(tasks.size(), TaskOutcome::kFinished);
  std::mutex mutex;
  return ForEachTask(
      context_, tasks.size(), /*modest=*/false, [] { return Appetite::kHungry; },
      [&](size_t i) -> absl::StatusOr<bool> {
        PARTINGEST_ASSIGN_OR_RETURN(Plan::Item item, PlanPartition(tasks[i]));
        context_.log().Count({.partitions_listed = 1});
        context_.log().Advance({.partitions_done = 1});
        const std::scoped_lock lock(mutex);
        if (item.objects > 0) items_.push_back(std::move(item));
        return true;
      },
      absl::OkStatus);
}

absl::StatusOr<Plan::Item> PlanningWorker::PlanPartition(const PartitionTask& task) {
  const std::string& label = task.partition.label;
  PARTINGEST_ASSIGN_OR_RETURN(const Survey survey, SurveyPartition(context_, task));
  PARTINGEST_RETURN_IF_ERROR(survey.fault);
  if (context_.spec().table.mode != Mode::kReplace) {
    return Plan::Item{.partition = label, .objects = survey.wanted, .bytes = survey.wanted_bytes};
  }
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts facts, context_.view().Partition(label));
  if (RebuildDecision(context_, task.partition, facts.summary, survey, context_.reprocess()) !=
      Rebuild::kDue) {
    return Plan::Item{};
  }
  return Plan::Item{.partition = label, .objects = survey.current, .bytes = survey.current_bytes};
}

Plan PlanningWorker::plan() const {
  const Report report = context_.report();
  Plan plan{.items = items_,
            .partitions_listed = report.partitions_listed,
            .list_requests = report.list_requests,
            .keys_listed = report.keys_listed,
            .full_scan = report.full_scan,
            .warnings = report.warnings};
  std::ranges::sort(plan.items, {}, &Plan::Item::partition);
  return plan;
}

}  // namespace partingest
