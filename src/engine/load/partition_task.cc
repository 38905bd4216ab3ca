#include "engine/load/partition_task.h"

#include <algorithm>
#include <memory>

#include "engine/commit/rules.h"
#include "engine/load/manifest_step.h"
#include "partingest/errors.h"

namespace partingest {
namespace {

// Listings of one partition in one run, when objects move under it or a commit is dropped.
constexpr int kMostPasses = 4;
constexpr absl::Duration kCommitRetryDelay = absl::Milliseconds(250);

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

}  // namespace

Listing LiveListing(RunContext& context, const Partition& partition) {
  return [&](PageVisitor visit) { return ListPartition(context, partition, visit); };
}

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

PartitionLoad::~PartitionLoad() {
  if (passes_ == 0) return;
  // A pass that was left waiting may have made commits of its own before that.
  if (pass_ != nullptr) AddToReport(pass_->TakeDone(), done_);
  context_.log().Count(done_);
  if (!task_.confirms) context_.log().Count(standing_);
}

absl::StatusOr<TaskOutcome> PartitionLoad::Run() {
  if (writer_ == nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::optional<TaskOutcome> passed_over, Begin());
    if (passed_over) return *passed_over;
  }
  absl::StatusOr<TaskOutcome> outcome = RunPasses();
  if (absl::IsAborted(outcome.status())) return TaskOutcome::kLeaseLost;
  if (!outcome.ok() || *outcome == TaskOutcome::kWaiting) return outcome;
  PARTINGEST_RETURN_IF_ERROR(ReportFailures(context_, writer_->facts()));
  context_.log().Write(LogEvent::kDebug, "partition_listed",
                       {{"partition", task_.partition.label},
                        {"state", std::string(ToString(writer_->facts().state()))}});
  return outcome;
}

absl::StatusOr<std::optional<TaskOutcome>> PartitionLoad::Begin() {
  const std::string& label = task_.partition.label;
  if (task_.only_if_changed) {
    PARTINGEST_ASSIGN_OR_RETURN(const Survey survey, SurveyPartition(context_, task_));
    PARTINGEST_ASSIGN_OR_RETURN(const bool changed, HasChanged(context_, task_, survey));
    if (!changed) {
      context_.log().Count({.partitions_listed = 1, .objects_skipped = survey.done});
      return TaskOutcome::kFinished;
    }
  }
  const Sharing* const sharing = task_.sharing;
  if (sharing != nullptr) {
    // Without a lease, which would make the partition look busy to the others.
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts facts, context_.view().Partition(label));
    if (sharing->Done(task_.partition, facts)) return TaskOutcome::kDoneElsewhere;
  }
  auto opened = PartitionWriter::Open(session_, label);
  if (absl::IsAborted(opened.status())) return TaskOutcome::kLeasedElsewhere;
  PARTINGEST_ASSIGN_OR_RETURN(writer_, std::move(opened));
  if (sharing != nullptr) {
    // The last holder may have finished just now, or died with its last commit landed.
    if (sharing->Done(task_.partition, writer_->facts())) return TaskOutcome::kDoneElsewhere;
    PARTINGEST_ASSIGN_OR_RETURN(
        turn_, sharing->Begin(writer_->facts(), task_.scanned_at_revision.has_value()));
  }
  if (!task_.confirms) {
    reprocess_ = turn_ ? turn_->reprocess : context_.reprocess();
    done_.partitions_listed = 1;
  }
  return std::nullopt;
}

absl::StatusOr<TaskOutcome> PartitionLoad::RunPasses() {
  const bool waited = pass_ != nullptr;
  for (;; pass_.reset()) {
    absl::Status status;
    if (pass_ == nullptr) {
      status = RunPass();
      // Other partitions would wait behind whatever came after the commit.
      const bool ends = status.ok() && !pass_->ending() && OutcomeOfPass(/*saw_manifests=*/false);
      if (ends && !waited && pass_->OfferToShare()) return TaskOutcome::kWaiting;
    }
    if (status.ok()) status = pass_->Flush();
    // What an earlier pass loaded was not skipped.
    standing_ = pass_->standing();
    standing_.objects_skipped -= std::min(standing_.objects_skipped, done_.objects_ingested);
    AddToReport(pass_->TakeDone(), done_);

    if (IsRulesChanged(status)) {
      PARTINGEST_RETURN_IF_ERROR(writer_->Discard());
      ++spared_;
      continue;
    }
    if (!status.ok()) {
      if (last_pass() || !writer_->TakeCommitDropped() || !IsTransient(status)) return status;
      context_.clock().SleepFor(kCommitRetryDelay * (1 << (passes_ - spared_)),
                                context_.control().stop());
      continue;
    }
    bool saw_manifests = false;
    if (pass_->ending() && !capped_) {
      PARTINGEST_ASSIGN_OR_RETURN(saw_manifests,
                                  CheckManifests(session_, *writer_, task_, *pass_->ending()));
    }
    if (const std::optional<TaskOutcome> outcome = OutcomeOfPass(saw_manifests)) return *outcome;
    const bool rebuilds = context_.spec().table.mode == Mode::kReplace;
    if (!rebuilds || !pass_->moved()) reprocess_ = Reprocess::kNone;
  }
}

absl::Status PartitionLoad::RunPass() {
  ++passes_;
  writer_->FollowRules();
  const std::optional<int64_t>& scanned = task_.scanned_at_revision;
  const bool stale = scanned && (passes_ > 1 || writer_->facts().record.revision > *scanned);
  const Pass::Setup setup{.session = session_,
                          .writer = *writer_,
                          .partition = task_.partition,
                          .listing = task_.listing && !stale ? task_.listing : live_,
                          .order = order_,
                          .reprocess = reprocess_,
                          .last = last_pass(),
                          .stamp = turn_ ? &turn_->stamp : nullptr,
                          .backs_off = task_.backs_off};
  const bool rebuilds = context_.spec().table.mode == Mode::kReplace;
  pass_ = rebuilds ? NewRebuildPass(setup) : NewIncrementalPass(setup);
  absl::Status status = pass_->Run();
  capped_ = context_.control().capped();
  return status;
}

std::optional<TaskOutcome> PartitionLoad::OutcomeOfPass(bool saw_manifests) const {
  if (capped_) return TaskOutcome::kCapped;
  // Where a listing is a scan of all history, the next run's serves to confirm.
  const bool confirm =
      (pass_->saw_markers() || saw_manifests) && !context_.spec().layout.NeedsFullScan();
  if (last_pass() || !(pass_->moved() || confirm)) return TaskOutcome::kFinished;
  if (!pass_->moved() && task_.confirms_later) return TaskOutcome::kUnconfirmed;
  return std::nullopt;
}

bool PartitionLoad::last_pass() const { return passes_ - spared_ == kMostPasses; }

}  // namespace partingest
