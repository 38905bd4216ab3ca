#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/host.h"
#include "partingest/ledger.h"
#include "partingest/object_store.h"
#include "partingest/options.h"
#include "partingest/report.h"
#include "partingest/sink.h"

namespace partingest {

// Dates or partition labels, both included.
struct DateRange {
  std::string from;
  std::string to;
};

// Zero means no limit.
struct RateLimits {
  double requests_per_second = 0;
  double bytes_per_second = 0;
};

struct RunOptions {
  // Act as if it were this time. Partitions close by the earlier of this and the real clock.
  std::optional<absl::Time> now;
  // Ends the run soon, with Report::stopped set. What was committed stays.
  std::stop_token stop;
  // Lets mode `replace` shrink a partition by more than half. It also accepts a changed setting
  // or a lost erasure, if the refusal says that it can be forced.
  bool force = false;
  // Reads objects again although the ledger has their version.
  bool reprocess = false;

  // Limits that keep a long run from starving others. Zero means no limit. `max_objects` and
  // `max_bytes` are checked before each object, or before each partition in mode `replace`. What
  // they leave unread stays open for a later run.
  RateLimits rate;
  int64_t max_objects = 0;
  int64_t max_bytes = 0;
  bool newest_first = false;

  // How long Backfill waits, once it has nothing else to do, for partitions that others hold.
  absl::Duration wait = absl::InfiniteDuration();
};

struct PipelineParts;

// Moves every record of a store into a table exactly once:
//
//   auto pipeline = Pipeline::Create(options, store, ledger, sink);
//   if (!pipeline.ok()) return pipeline.status();
//   absl::StatusOr<Report> report = pipeline->Run();
//
// A call blocks until its work is done and leaves no thread behind. Any number of calls may go on
// at once, on one object or in many processes; each has its own `limits`. Copies share one state.
//
// However a call ends, what it committed is durable, and repeating it is always safe. Bad data does
// not make a call fail. Nor does one object or prefix that the store refuses while it serves
// others. Such failures are kept in the ledger and shown in the report.
//
// A call returns kInvalidArgument for a bad argument, and kFailedPrecondition when the settings,
// the ledger and the table contradict each other. Any other error is a fault of the store, the
// ledger or the sink.
class Pipeline {
 public:
  // Checks the options, and does no I/O.
  static absl::StatusOr<Pipeline> Create(PipelineOptions options,
                                         std::shared_ptr<ObjectStore> store,
                                         std::shared_ptr<Ledger> ledger, std::shared_ptr<Sink> sink,
                                         Host host = {});

  // The routine run, to call on a schedule. It loads what is new in every partition that is not yet
  // complete or empty, from `source.start` through the period after the present one, and in those
  // that hold failures. It then spends `source.sweep` list requests on closed partitions, to find
  // late files. Its cost does not grow with history.
  absl::StatusOr<Report> Run(const RunOptions& run = {}) const;

  // Loads what is new in every partition of a range, even those that are complete. For one date,
  // pass {date, date}. Workers that are given the same range share its partitions, and take over
  // from any that dies or stalls. Each call returns once the whole range is done, unless
  // Report::partitions_busy names partitions that it gave up waiting for.
  absl::StatusOr<Report> Backfill(const DateRange& range, const RunOptions& run = {}) const;

  // Lists the whole store, or a range of it, in parallel, and loads what was missed. It also names
  // the objects that have vanished, and those that no run would load. Its cost grows with history.
  absl::StatusOr<Reconciliation> Reconcile(const std::optional<DateRange>& range = std::nullopt,
                                           const RunOptions& run = {}) const;

  // Reads again, under the present settings, only the objects that have rejects or have failed.
  absl::StatusOr<Report> Replay(const RunOptions& run = {}) const;

  // Loads the current version of each key, if it is new. A key that is gone, ignored or outside the
  // layout does no harm. This never completes a partition, because only a listing can show that
  // nothing is missing.
  absl::StatusOr<Report> Ingest(std::span<const std::string> keys,
                                const RunOptions& run = {}) const;

  // What Run or Backfill would read. They list the store, read no object and write nothing.
  absl::StatusOr<Plan> PlanRun(const RunOptions& run = {}) const;
  absl::StatusOr<Plan> PlanBackfill(const DateRange& range, const RunOptions& run = {}) const;

  // Accepts a failure, so that the next run can complete its partition. For a failed object or a
  // mismatch with a manifest, pass the key. For a refused rebuild or too few objects, pass the
  // partition's label. Returns kInvalidArgument if there is no such failure, and kAborted if
  // another worker has the partition.
  absl::Status Dismiss(const std::string& key) const;

  // Use this after the table was dropped or restored. It makes the ledger forget this pipeline and
  // accept the table as it is now. The next run then reads everything again, without adding
  // duplicates. It removes no row. Stop other workers first.
  absl::Status Reset() const;

  // The options, with their defaults filled in.
  const PipelineOptions& options() const;

 private:
  friend struct PipelineParts;

  explicit Pipeline(std::shared_ptr<const PipelineParts> parts);

  std::shared_ptr<const PipelineParts> parts_;
};

}  // namespace partingest
