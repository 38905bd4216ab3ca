#pragma once

// A pipeline as a service: routine runs on an interval and, between them, events from a queue.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/pipeline.h"
#include "partingest/queue.h"
#include "partingest/report.h"

namespace partingest {

// One call of the pipeline that a watch made.
struct WatchedRun {
  // How many messages had their keys passed to Pipeline::Ingest. Zero for a routine run.
  int64_t messages = 0;
  absl::StatusOr<Report> report;
};

struct WatchOptions {
  // The options of every run. Its `stop` ends the watch. `reprocess` is not allowed.
  RunOptions run;
  // The time from the end of one routine run to the start of the next. A run that is due waits only
  // for the batch of events that is being loaded.
  absl::Duration interval = absl::Minutes(1);
  // Called after each run, on Watch's own thread. An exception ends the watch with kInternal.
  std::function<void(const WatchedRun&)> on_run;

  // Optional. Its messages are the store's events. It must serve this pipeline alone, because
  // events of other objects are deleted.
  std::shared_ptr<Queue> queue;
  // The store's root as the events name it, "s3://bucket/folder/". Default: `source.url`.
  std::string events_url;
  // The most messages held at once, and so the most in one call of Pipeline::Ingest.
  int max_messages = 500;
  // How long a message stays hidden, renewed while it is held: between 1s and 1h.
  absl::Duration visibility = absl::Minutes(2);
  // Called on Watch's own thread. Default: by the scheme of `events_url`, which must then be "s3"
  // (S3's notifications), "gs" (Cloud Storage's) or "az" (Event Grid's).
  EventParser parse_event;
};

struct WatchTotals {
  // The sum of the runs' reports. Some members describe a state, and are not summed.
  // `objects_failed`, `failures`, `partitions_busy` and `warnings` come from the last routine run
  // that finished, and `stopped` and `capped` come from the last run.
  Report report;
  int64_t routine_runs = 0;
  int64_t event_runs = 0;
  // Runs of either kind, and calls of the queue, that ended in an error.
  int64_t run_errors = 0;
  int64_t queue_errors = 0;

  // These count deliveries, so a message that comes twice counts twice.
  int64_t messages_received = 0;
  int64_t messages_deleted = 0;
  // Messages that named nothing to load, and needed no run.
  int64_t messages_ignored = 0;
  // Messages that were not events, or made their run fail, and were left for the dead-letter queue.
  int64_t messages_poison = 0;
};

// Starts with a routine run, blocks until `options.run.stop` is requested, and leaves no thread
// behind. Any number of watches may share a pipeline and a queue.
//
// Events are only hints. They complete no partition, so routine runs load whatever a lost event
// named. A message is deleted only once the ledger accounts for all its objects.
//
// Transient faults are logged to the pipeline's Host and retried for ever, with backoff. An error
// that needs a person ends the watch. kInvalidArgument, kFailedPrecondition and kUnimplemented end
// it at once. So does any other error from a call that has never worked; a call that has worked
// before must fail eight times in a row.
absl::StatusOr<WatchTotals> Watch(const Pipeline& pipeline, const WatchOptions& options);

// One JSON object, with the report's fields beside its own.
std::string ToJson(const WatchTotals& totals);

}  // namespace partingest
