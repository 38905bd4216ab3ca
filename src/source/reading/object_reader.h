#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "base/digest.h"
#include "base/thread_pool.h"
#include "format/object_decoder.h"
#include "model/pipeline_spec.h"
#include "model/run_log.h"
#include "source/reading/spool.h"

namespace partingest {

struct ReadResult {
  enum Outcome {
    kAccepted,
    kBadContent,
    kUnreadable,
    // The listed version is no longer there: list again.
    kMoved,
    // It is a version that was retracted, or has its bytes.
    kRetracted,
  };

  Outcome outcome = kAccepted;
  std::string reason;
  // Only when accepted, but for `counts.fields`.
  DecodeCounts counts;
  int64_t misplaced = 0;
  ObjectSpool spool;
  uint64_t digest = 0;
  // Why the first reject is one.
  std::string first_reject;
  // For each declared column, whether a record has a value for it.
  std::vector<bool> filled;
};

// Reads and decodes a run's objects in parallel. Up to limits.requests threads fetch the heads of
// objects, which is all of a small one; limits.threads others decode them into the spool. Use it
// through a ReadQueue. Thread-safe.
class ObjectReader {
 public:
  // The references outlive it. `store` fills every read, as WithRetries makes it.
  ObjectReader(const PipelineSpec& spec, ObjectStore& store, RunLog& log, std::stop_token stop);
  // Every ReadQueue and ReadResult is gone by now.
  ~ObjectReader();

  SpoolSpace& space() { return space_; }

  // Whether enough is queued to keep every thread at work.
  bool saturated() const;

  // Starts checksumming the stored bytes of a version, on the same threads and in the same memory.
  // An error is the store's.
  std::future<absl::StatusOr<std::string>> Checksum(ObjectInfo object, Digest::Kind kind);

 private:
  friend class ReadQueue;
  struct Job;
  using JobPtr = std::shared_ptr<Job>;

  void Submit(JobPtr job);
  void StartWaitingJobs();
  void Fetch(const JobPtr& job);
  void FetchFurtherAhead();
  absl::StatusOr<ReadResult> Decode(Job& job);
  absl::StatusOr<ReadResult> FromStoreError(const absl::Status& error) const;
  void Finish(Job& job, absl::StatusOr<ReadResult> result);

  const PipelineSpec& spec_;
  ObjectStore& store_;
  RunLog& log_;
  const std::stop_token stop_;
  SpoolSpace space_;
  // Objects that a decoder has, or can take.
  std::atomic<int> fetched_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable drained_;
  std::multimap<int64_t, JobPtr> waiting_;
  size_t unfinished_objects_ = 0;
  uint64_t unfinished_bytes_ = 0;
  // Of the objects that are being fetched or decoded, or are between the two.
  size_t heads_ = 0;
  size_t prefetched_bytes_ = 0;
  size_t prefetch_room_;
  // With the settings that each was made for.
  std::vector<std::pair<SpecPtr, std::unique_ptr<ObjectDecoder>>> idle_decoders_;

  ThreadPool io_;
  ThreadPool decoders_;
};

// One partition's objects on their way through a reader. They come out in the order they went in,
// so what a commit holds does not depend on timing. For one thread.
class ReadQueue {
 public:
  // Queues with a lower `order` are served first. `spec` has the columns and rules to read by.
  ReadQueue(ObjectReader& reader, SpecPtr spec, Partition partition, int64_t order)
      : reader_(reader), spec_(std::move(spec)), partition_(std::move(partition)), order_(order) {}
  ReadQueue(const ReadQueue&) = delete;
  ReadQueue& operator=(const ReadQueue&) = delete;
  // Abandons what is left.
  ~ReadQueue();

  // `replaces`: another version of the key has been recorded.
  void Push(ObjectInfo object, bool replaces = false);

  bool empty() const { return jobs_.empty(); }
  // Pop before pushing more.
  bool full() const;

  // Waits for the oldest object. An error is the run's, never the object's: a stop, a full disk, or
  // a store that has stopped answering.
  absl::StatusOr<ReadResult> Pop();

 private:
  ObjectReader& reader_;
  const SpecPtr spec_;
  const Partition partition_;
  const int64_t order_;
  std::deque<ObjectReader::JobPtr> jobs_;
  uint64_t bytes_ = 0;
};

}  // namespace partingest
