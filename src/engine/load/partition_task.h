#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/commit/session.h"
#include "engine/load/candidates.h"
#include "engine/load/partition_listing.h"
#include "engine/load/pass.h"
#include "engine/load/sharing.h"

namespace partingest {

// One partition's share of a run.
struct PartitionTask {
  Partition partition;
  // Default: ListPartition.
  Listing listing;
  // Set if `listing` replays a scan that began before any lease, when the pipeline had this
  // revision. It then serves once, and only if no commit has come in between.
  std::optional<int64_t> scanned_at_revision;
  // The partition is closed: write nothing, not even a lease, unless it has something to read.
  bool only_if_changed = false;
  // Set if `listing` replays a scan: the partition's manifests, as that saw them.
  std::optional<std::vector<ObjectInfo>> manifests;
  // Set in a backfill, which waits for a partition that is leased elsewhere.
  const Sharing* sharing = nullptr;
  // Set in a routine run: an unreadable object is left alone until PartitionSummary::retry_at.
  bool backs_off = false;
  // It may end kUnconfirmed, and leave that listing to its caller.
  bool confirms_later = false;
  // It follows a task that ended kUnconfirmed, and counts only what it loads.
  bool confirms = false;
};

enum class TaskOutcome {
  kNotDone,
  kWaiting,  // For a shared commit. See PartitionLoad.
  kFinished,
  // Finished, but its scan met a marker or a manifest for the first time. One more listing can
  // close it.
  kUnconfirmed,
  kDoneElsewhere,  // By a backfill beside this one.
  kCapped,
  kLeasedElsewhere,
  kLeaseLost,
};

// Whether the task's listing was dealt with to its end.
inline bool IsFinished(TaskOutcome outcome) {
  return outcome == TaskOutcome::kFinished || outcome == TaskOutcome::kUnconfirmed ||
         outcome == TaskOutcome::kDoneElsewhere;
}

// What a run does with its tasks: load them, or only look.
class Worker {
 public:
  virtual ~Worker() = default;

  // Whether the ledger's notes may move on.
  virtual bool writes() const = 0;

  // Works through the tasks, several at a time, and goes on after an error while that has a chance.
  // Gives each one's outcome, and returns the first error.
  virtual absl::Status Do(const std::vector<PartitionTask>& tasks,
                          std::vector<TaskOutcome>& outcomes) = 0;
};

// ListPartition, as a Listing. The arguments outlive it.
Listing LiveListing(RunContext& context, const Partition& partition);

// Leases a partition and loads what is new in it. For one thread at a time.
class PartitionLoad {
 public:
  // The references outlive it. Tasks with a lower `order` get the readers first.
  PartitionLoad(Session& session, const PartitionTask& task, int64_t order)
      : session_(session), context_(session.context), task_(task), order_(order) {}
  PartitionLoad(const PartitionLoad&) = delete;
  PartitionLoad& operator=(const PartitionLoad&) = delete;
  // Adds what it did to the run's report, and ends the lease.
  ~PartitionLoad();

  // It may return kWaiting, once, when all that is left is a commit that its writer has offered to
  // share. The next call goes on from wherever PartitionWriter::FlushTogether has left that.
  absl::StatusOr<TaskOutcome> Run();

  // While it is waiting.
  PartitionWriter& writer() const { return *writer_; }

 private:
  // Gives an outcome if there is nothing to load.
  absl::StatusOr<std::optional<TaskOutcome>> Begin();
  absl::StatusOr<TaskOutcome> RunPasses();
  absl::Status RunPass();
  // None if another pass must follow.
  std::optional<TaskOutcome> OutcomeOfPass(bool saw_manifests) const;
  bool last_pass() const;

  Session& session_;
  RunContext& context_;
  const PartitionTask& task_;
  const int64_t order_;
  const Listing live_ = LiveListing(context_, task_.partition);

  std::unique_ptr<PartitionWriter> writer_;
  std::optional<Sharing::Turn> turn_;
  Reprocess reprocess_ = Reprocess::kNone;
  std::unique_ptr<Pass> pass_;
  // The passes so far, and those of them that only new rules ended, which do not count.
  int passes_ = 0;
  int spared_ = 0;
  // The run had met its cap when the pass ended.
  bool capped_ = false;
  Report done_;
  Report standing_;
};

// Adds the failures that stand in a partition to the run's report.
absl::Status ReportFailures(RunContext& context, const PartitionFacts& facts);

// Lists a task's objects and compares them with the ledger.
absl::StatusOr<Survey> SurveyPartition(RunContext& context, const PartitionTask& task);

}  // namespace partingest
