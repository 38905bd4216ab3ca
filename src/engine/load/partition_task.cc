#include "engine/load/partition_task.h"

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "engine/commit/rules.h"
#include "engine/load/manifest_step.h"
#include "engine/load/pass.h"
#include "partingest/errors.h"

namespace partingest {
namespace {

// Listings of one partition in one run, when objects move under it or a commit is dropped.
constexpr int kMostPasses = 4;
constexpr absl::Duration kCommitRetryDelay = absl::Milliseconds(250);

Listing LiveListing(RunContext& context, const Partition& partition) {
  return [&](PageVisitor visit) { return ListPartition(context, partition, visit); };
}

absl::StatusOr<TaskOutcome> RunPasses(Session& session, PartitionWriter& writer,
                                      const PartitionTask& task, int64_t order) {
  RunContext& context = session.context;
  std::optional<Sharing::Turn> turn;
  if (task.sharing != nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(
        turn, task.sharing->Begin(writer.facts(), task.scanned_at_revision.has_value()));
  }
  const bool rebuilds = context.spec().table.mode == Mode::kReplace;
  const Listing live = LiveListing(context, task.partition);
  Reprocess reprocess = turn ? turn->reprocess : context.reprocess();
  if (task.confirms) reprocess = Reprocess::kNone;
  Report done{.partitions_listed = task.confirms ? 0 : 1};
  Report standing;
  const absl::Cleanup count = [&] {
    context.log().Count(done);
    if (!task.confirms) context.log().Count(standing);
  };
  // The passes that only new rules ended do not count.
  int spared = 0;
  for (int number = 1;; ++number) {
    writer.FollowRules();
    const bool stale = task.scanned_at_revision &&
                       (number > 1 || writer.facts().record.revision > *task.scanned_at_revision);
    const Pass::Setup setup{.session = session,
                            .writer = writer,
                            .partition = task.partition,
                            .listing = task.listing && !stale ? task.listing : live,
                            .order = order,
                            .reprocess = reprocess,
                            .last = number - spared == kMostPasses,
                            .stamp = turn ? &turn->stamp : nullptr,
                            .backs_off = task.backs_off};
    const std::unique_ptr<Pass> pass = rebuilds ? NewRebuildPass(setup) : NewIncrementalPass(setup);
    const absl::Status status = pass->Run();
    // What an earlier pass loaded was not skipped.
    standing = pass->standing();
    standing.objects_skipped -= std::min(standing.objects_skipped, done.objects_ingested);
    AddToReport(pass->done(), done);

    if (IsRulesChanged(status)) {
      PARTINGEST_RETURN_IF_ERROR(writer.Discard());
      ++spared;
      continue;
    }
    if (!status.ok()) {
      if (setup.last || !writer.TakeCommitDropped() || !IsTransient(status)) return status;
      context.clock().SleepFor(kCommitRetryDelay * (1 << (number - spared)),
                               context.control().stop());
      continue;
    }
    if (context.control().capped()) return TaskOutcome::kCapped;
    bool confirm = pass->saw_markers();
    if (pass->ending()) {
      PARTINGEST_ASSIGN_OR_RETURN(const bool saw_manifests,
                                  CheckManifests(session, writer, task, *pass->ending()));
      confirm = confirm || saw_manifests;
    }
    // Where a listing is a scan of all history, the next run's serves to confirm.
    confirm = confirm && !context.spec().layout.NeedsFullScan();
    if (setup.last || !(pass->moved() || confirm)) return TaskOutcome::kFinished;
    if (!pass->moved() && task.confirms_later) return TaskOutcome::kUnconfirmed;
    if (!rebuilds || !pass->moved()) reprocess = Reprocess::kNone;
  }
}

// Whether a survey of a closed partition shows anything to read or to record.
absl::StatusOr<bool> HasChanged(const RunContext& context, const PartitionTask& task,
                                const Survey& survey) {
  if (survey.wanted > 0) return true;
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts facts,
                              context.view().Partition(task.partition.label));
  const PartitionSummary& summary = facts.summary;
  if (task.manifests && !task.manifests->empty() &&
      summary.manifest.versions != VersionsOfManifests(*task.manifests)) {
    return true;
  }
  return survey.whole &&
         summary.vanished !=
             VanishedOf(context, task.partition, summary.objects + summary.failed - survey.known);
}

absl::StatusOr<TaskOutcome> LeaseAndLoad(Session& session, const PartitionTask& task,
                                         int64_t order) {
  const auto opened = PartitionWriter::Open(session, task.partition.label);
  if (absl::IsAborted(opened.status())) return TaskOutcome::kLeasedElsewhere;
  PARTINGEST_RETURN_IF_ERROR(opened.status());
  PartitionWriter& writer = **opened;
  // The last holder may have finished just now, or died with its last commit landed.
  if (task.sharing != nullptr && task.sharing->Done(task.partition, writer.facts())) {
    return TaskOutcome::kDoneElsewhere;
  }
  absl::StatusOr<TaskOutcome> finished = RunPasses(session, writer, task, order);
  if (absl::IsAborted(finished.status())) return TaskOutcome::kLeaseLost;
  PARTINGEST_RETURN_IF_ERROR(finished.status());
  PARTINGEST_RETURN_IF_ERROR(ReportFailures(session.context, writer.facts()));
  session.context.log().Write(LogEvent::kDebug, "partition_listed",
                              {{"partition", task.partition.label},
                               {"state", std::string(ToString(writer.facts().state()))}});
  return finished;
}

}  // namespace

absl::Status ReportFailures(RunContext& context, const PartitionFacts& facts) {
  Report found;
  const absl::Status status = context.view().ForEachFailure(facts, [&](const Failure& failure) {
    found.failures.push_back(failure);
    return found.failures.size() < kReportEntries ? absl::OkStatus() : absl::CancelledError();
  });
  context.log().Count(found);
  return absl::IsCancelled(status) ? absl::OkStatus() : status;
}

absl::StatusOr<Survey> SurveyPartition(RunContext& context, const PartitionTask& task) {
  Survey survey;
  const Listing listing = task.listing ? task.listing : LiveListing(context, task.partition);
  const auto add = [&](std::span<const ObjectInfo> page) -> absl::Status {
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Candidate> candidates,
                                Judge(context, task.partition, page, context.reprocess()));
    for (const Candidate& candidate : candidates) survey.Add(candidate);
    return absl::OkStatus();
  };
  PARTINGEST_ASSIGN_OR_RETURN(const ListingResult listed, listing(add));
  survey.whole = listed.whole;
  survey.fault = listed.fault;
  survey.restated = listed.restated;
  return survey;
}

absl::StatusOr<TaskOutcome> LoadPartition(Session& session, const PartitionTask& task,
                                          int64_t order) {
  RunContext& context = session.context;
  if (task.only_if_changed) {
    PARTINGEST_ASSIGN_OR_RETURN(const Survey survey, SurveyPartition(context, task));
    PARTINGEST_ASSIGN_OR_RETURN(const bool changed, HasChanged(context, task, survey));
    if (!changed) {
      context.log().Count({.partitions_listed = 1, .objects_skipped = survey.done});
      return TaskOutcome::kFinished;
    }
  }
  if (task.sharing != nullptr) {
    // Without a lease, which would make the partition look busy to the others.
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts facts,
                                context.view().Partition(task.partition.label));
    if (task.sharing->Done(task.partition, facts)) return TaskOutcome::kDoneElsewhere;
  }
  return LeaseAndLoad(session, task, order);
}

}  // namespace partingest
