#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "engine/commit/partition_writer.h"
#include "engine/load/candidates.h"
#include "engine/load/partition_listing.h"

namespace partingest {

// One listing of a leased partition, and the reads and commits that follow from it. The base holds
// what the modes have in common.
class Pass {
 public:
  struct Setup {
    Session& session;
    PartitionWriter& writer;
    const Partition& partition;
    const Listing& listing;
    int64_t order;  // For the ReadQueue.
    Reprocess reprocess;
    // No pass follows, so an object that moves again counts as unreadable.
    bool last;
    // If set, goes into the summary once a whole listing has been dealt with.
    const BackfillStamp* stamp;
    // See PartitionTask.
    bool backs_off;
  };

  // What CheckManifests needs of a pass that dealt with the end of a partition's listing.
  struct Ending {
    ListingResult listed;
    // The folders in which the layout ends and the listing showed data.
    std::set<std::string, std::less<>> folders;
    // Nothing but the manifests keeps the partition open.
    bool may_close = false;
  };

  explicit Pass(const Setup& setup);
  virtual ~Pass() = default;

  // What it has not made durable by the time that it succeeds is left for the caller to Flush.
  virtual absl::Status Run() = 0;
  absl::Status Flush();
  // See PartitionWriter.
  bool OfferToShare() { return writer_.OfferToShare(summary_); }

  // What it has made durable since the last call, even if it then failed.
  Report TakeDone() { return std::exchange(done_, {}); }
  // How the listed objects that it did not load stand: skipped, failed or ignored.
  const Report& standing() const { return standing_; }
  // A listed version was gone when it was read.
  bool moved() const { return moved_; }
  // It saw the markers for the first time, so one more listing can close the partition.
  bool saw_markers() const { return saw_markers_; }
  // Only with source.manifest, which leaves closing the partition to CheckManifests.
  const std::optional<Ending>& ending() const { return ending_; }

 protected:
  // Judges a page of the listing.
  absl::StatusOr<std::vector<Candidate>> JudgeListed(std::span<const ObjectInfo> page);

  // Starts reading a candidate, first taking in earlier ones while the queue is full.
  absl::Status Read(Candidate&& candidate);
  absl::Status FinishReads();

  // Takes in an object that was read, and did not move.
  virtual absl::Status Take(const Candidate& candidate, ObjectRecord&& record,
                            ReadResult&& result) = 0;

  // Adds an object that will be recorded to `summary_` and to the counts of the next Flush.
  void Tally(const Candidate& candidate, const ObjectRecord& record, const ReadResult& result);

  // Closes the partition in `summary_` if this listing and what came of it allow that.
  void Conclude(const ListingResult& listed);

  const Setup setup_;
  RunContext& context_;
  PartitionWriter& writer_;
  // The writer's, and what the next Flush adds.
  PartitionSummary summary_;
  Report unflushed_;
  Report standing_;
  // Some of the listing is left for a later run.
  bool cut_short_ = false;
  // Of the listed keys: those that count as known, and unfinished uploads.
  int64_t listed_known_ = 0;
  int64_t uploads_ = 0;
  // The loaded and failed objects before this pass. Zero once a rebuild has taken their place.
  int64_t known_before_;

 private:
  absl::Status TakeOldest();
  absl::Status NoteFields(const Candidate& candidate, const ReadResult& result);
  void WarnOf(const Candidate& candidate, const ObjectRecord& record);
  void NoteFaults(const ListingResult& listed);
  bool ClosedByMarkers(const ListingResult& listed);

  ReadQueue queue_;
  std::deque<Candidate> reading_;
  Report done_;
  // What the last object had, and on which day.
  std::pair<std::shared_ptr<const FieldSightings>, internal::Day> last_fields_;
  // It is too soon to ask again for what the store withheld; and whether it withheld an object now.
  const bool resting_;
  bool unreadable_ = false;
  bool moved_ = false;
  bool saw_markers_ = false;
  std::set<std::string, std::less<>> folders_;
  std::optional<Ending> ending_;
};

// For `merge` and `append`: commits new versions in groups as the listing goes on.
std::unique_ptr<Pass> NewIncrementalPass(const Pass::Setup& setup);

// For `replace`: rebuilds the partition from all its current objects in one commit.
std::unique_ptr<Pass> NewRebuildPass(const Pass::Setup& setup);

}  // namespace partingest
