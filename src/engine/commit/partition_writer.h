#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/commit/session.h"

namespace partingest {

// The commit protocol, for one partition under one lease:
//
//   1. Intend: the ledger stores commit n with its objects and rejects.
//   2. Commit: if its mark is below 2n, the sink writes the rows and the mark 2n, atomically.
//   3. Settle: the ledger applies the intent.
//
// Whoever finds an intent pending fences it: the sink raises a mark below 2n to 2n + 1. The mark
// then says for good whether the commit landed (settle) or never will (drop).
//
// kAborted from any method means that the lease was taken over. For one thread.
class PartitionWriter {
 public:
  // A fuller commit gains little by sharing.
  static constexpr double kFullestToShare = 0.25;

  // Leases the partition and resolves a pending intent. kAborted if it is leased elsewhere.
  static absl::StatusOr<std::unique_ptr<PartitionWriter>> Open(Session& session,
                                                               const std::string& partition);
  // The same, but waits for the other worker for as long as RunOptions::wait allows.
  static absl::StatusOr<std::unique_ptr<PartitionWriter>> Await(Session& session,
                                                                const std::string& partition);
  PartitionWriter(const PartitionWriter&) = delete;
  PartitionWriter& operator=(const PartitionWriter&) = delete;
  ~PartitionWriter();

  // What the ledger holds.
  const PartitionFacts& facts() const { return facts_; }

  // Takes up the run's latest rules. What is added from then on has been read by spec(), and Flush
  // returns RulesChanged if that is out of date. Nothing may have been added.
  void FollowRules();
  const SpecPtr& spec() const { return ruled_; }

  // Says how many objects are about to be added, so that their list is not copied as it grows.
  void Expect(size_t objects) { objects_.reserve(objects); }

  // Add an object to the next Flush: a loaded one with what it holds, or a failed one.
  absl::Status AddLoaded(ObjectRecord&& record, ObjectSpool spool);
  absl::Status AddFailed(ObjectRecord record);

  // What was added, as a part of what one commit should hold. At 1 it is time to flush.
  double fullness() const;
  // How many times the usual bytes that commit should hold.
  int stretch() const;
  const BatchSource& batches() const { return *batches_; }

  // Makes what was added durable, together with `summary`. Under `replace`, loaded objects take the
  // place of all earlier ones. Without any, it only writes to the ledger.
  absl::Status Flush(PartitionSummary summary);

  // Whether the next Flush could share its commit with those of other partitions. If so, `summary`
  // is that Flush's, and nothing more may be added before it.
  bool OfferToShare(const PartitionSummary& summary);

  // Takes writers that have offered to share through the protocol together, as far as all goes
  // well. Each one's Flush then does what is left, so a fault costs only the partitions that it
  // touches.
  static void FlushTogether(Session& session, std::span<PartitionWriter* const> offered);
  // Whether that has left nothing to write.
  bool settled() const { return step_ == Step::kSettled; }

  // Whether a Flush has just failed at the sink and is known to be undone, so that the partition
  // can be listed again. True only once: after a later failure the writer may still hold objects.
  bool TakeCommitDropped() { return std::exchange(commit_dropped_, false); }

  // Forgets what was added.
  absl::Status Discard();

  // Writes to the ledger at once. Nothing may have been added.
  absl::Status Record(std::vector<ObjectRecord> objects, const PartitionSummary& summary);

  // For rows that were removed from the table: makes the records and rejects that were added
  // durable with `summary`, under a new revision and with no commit.
  absl::Status AddRevised(ObjectRecord record);
  absl::Status AddRevised(Reject reject);
  absl::Status Revise(PartitionSummary summary);

  // How many rows the table has for the partition, under `replace`.
  absl::StatusOr<int64_t> RowsInTable();

 private:
  // How far the next commit has got.
  enum class Step {
    kAdding,
    kMaybeIntended,  // A shared intent failed, and the ledger may or may not have this part.
    kIntended,       // The change may reach the sink, so only Resolve may drop its intent.
    kCommitted,
    kSettled,
  };

  PartitionWriter(Session& session, Lease lease);

  absl::Status Refresh();
  // Returns whether the commit had landed.
  absl::StatusOr<bool> Resolve(int64_t commit);
  absl::Status IntendIfLarge(size_t added_bytes);
  void Summarize(PartitionSummary summary);
  absl::Status NumberCommit();
  absl::Status Intend();
  SinkCalls::Part part() const { return {lease_.partition, commit_, objects_, *batches_}; }
  absl::Status CommitAndSettle();
  void Clear();

  Session& session_;
  const PipelineSpec& spec_;
  Ledger& ledger_;
  const Lease lease_;
  PartitionFacts facts_;

  // The next commit: its number once intended, the part of its intent that the ledger does not have
  // yet, and its change.
  int64_t commit_ = 0;
  Step step_ = Step::kAdding;
  LedgerUpdate update_;
  size_t update_bytes_ = 0;
  std::vector<ChangedObject> objects_;
  SpecPtr ruled_;
  std::optional<SpooledBatches> batches_;
  bool revising_ = false;
  bool commit_dropped_ = false;
};

}  // namespace partingest
