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
  // Act as at this instant. A partition closes by the earlier of this and the clock.
  std::optional<absl::Time> now;
  // Ends the run soon, with Report::stopped set. What was committed stays.
  std::stop_token stop;
  // Lets `replace` shrink a partition by more than half, and overrides a refusal that says so.
  bool force = false;
  // Reads objects again although the ledger has their version.
  bool reprocess = false;

  // These keep a long run from starving others. Zero means no limit. A cap is checked before each
  // object, or before each partition under `replace`, and what it leaves unread stays open.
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
// Whatever a call committed is durable, however it ends, and repeating a call is always safe. Bad
// data is no error, nor is an object or a prefix that the store will not give while it gives
// others: they are kept in the ledger and show in the report. Errors are kInvalidArgument for a bad
// argument, kFailedPrecondition when the settings, the ledger and the table contradict each other,
// and otherwise a fault of the store, ledger or sink.
class Pipeline {
 public:
  // Checks the options, and does no I/O.
  static absl::StatusOr<Pipeline> Create(PipelineOptions options,
                                         std::shared_ptr<ObjectStore> store,
                                         std::shared_ptr<Ledger> ledger, std::shared_ptr<Sink> sink,
                                         Host host = {});

  // The routine run: every partition that is not yet complete or empty, from `source.start` through
  // the next period; those that hold failures; and `source.sweep` list pages of closed ones.
  // Its cost does not grow with history.
  absl::StatusOr<Report> Run(const RunOptions& run = {}) const;

  // Every partition of a range, whatever its state and the clock say. One logical date is the range
  // {date, date}. Calls on one range share its partitions, and each returns once all are done,
  // taking over from any worker that dies or stalls. If Report::partitions_busy names one, they are
  // not.
  absl::StatusOr<Report> Backfill(const DateRange& range, const RunOptions& run = {}) const;

  // Lists the whole store, or a range of it, in parallel; loads what was missed; and names what has
  // vanished or strayed. Its cost grows with history.
  absl::StatusOr<Reconciliation> Reconcile(const std::optional<DateRange>& range = std::nullopt,
                                           const RunOptions& run = {}) const;

  // Reads again, under the present settings, only the objects that have rejects or have failed.
  absl::StatusOr<Report> Replay(const RunOptions& run = {}) const;

  // Loads the current version of each key, if it is new. Keys are hints: one that is gone, ignored
  // or outside the layout does no harm, and only a listing completes a partition.
  absl::StatusOr<Report> Ingest(std::span<const std::string> keys,
                                const RunOptions& run = {}) const;

  // What Run or Backfill would read. They list the store, read no object and write nothing.
  absl::StatusOr<Plan> PlanRun(const RunOptions& run = {}) const;
  absl::StatusOr<Plan> PlanBackfill(const DateRange& range, const RunOptions& run = {}) const;

  // Accepts a failed object's version or a mismatch with a manifest, by its key, or a refused
  // rebuild or too few objects, by the partition's label, so that the next run can complete it.
  // kInvalidArgument if no such failure stands; kAborted if another worker has the partition.
  absl::Status Dismiss(const std::string& key) const;

  // Makes the ledger forget this pipeline and binds it to the table as it is now, so that the next
  // run reads everything again, adding no duplicates. The way out when the table was dropped or
  // restored. Removes no row. Stop other workers first.
  absl::Status Reset() const;

  // With their defaults filled in.
  const PipelineOptions& options() const;

 private:
  friend struct PipelineParts;

  explicit Pipeline(std::shared_ptr<const PipelineParts> parts);

  std::shared_ptr<const PipelineParts> parts_;
};

}  // namespace partingest
