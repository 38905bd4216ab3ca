#pragma once

// Calls for monitoring a pipeline. They read only the ledger and write nothing, so they are safe
// during a run. Each ToJson gives one object with a field for each member. The name of a duration's
// field ends in `_seconds`.

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/clock.h"
#include "partingest/inspect.h"
#include "partingest/ledger.h"
#include "partingest/options.h"
#include "partingest/report.h"

namespace partingest {

enum class RunOutcome {
  kOk,
  kFailures,  // It came to its end, and a failed object or a refusal stands.
  kStopped,   // A stop or a cap left work for the next run.
  kError,
};

// "ok", "failures", "stopped" or "error".
std::string_view ToString(RunOutcome outcome);

struct RunRecord {
  // Counts the pipeline's runs, from 1, in the order that they ended.
  int64_t number = 0;
  // The call that made it: "run", "backfill", "ingest" and so on.
  std::string kind;
  absl::Time started;
  RunOutcome outcome = RunOutcome::kOk;
  // The beginning of the message, for kError.
  std::string error;
  // Only the report's counts and `elapsed` are kept.
  Report report;
};

struct RunHistory {
  // The last 200, oldest first. A run that was killed, or could not reach the ledger, is missing.
  std::vector<RunRecord> runs;
};

absl::StatusOr<RunHistory> ReadHistory(const PipelineOptions& options, Ledger& ledger);
std::string ToJson(const RunHistory& history);

struct LatenessQuery {
  // Dates or labels, both included. Empty means no bound.
  std::string from;
  std::string to;
};

// How late objects have arrived. An object's lateness is the time from the end of its period until
// its current version was modified, or zero if it came earlier. Copying or rewriting an object
// renews its modified time, so it then looks late.
struct Lateness {
  struct Bucket {
    // The bucket counts objects that were later than the previous bucket's `up_to`, and at most
    // this late. It is zero in the first bucket and infinite in the last.
    absl::Duration up_to;
    int64_t objects = 0;
  };

  // How many objects were measured. If none were, as with a layout that has no date, the members
  // after `window` mean nothing.
  int64_t objects = 0;
  // source.lateness, and how many objects came within it.
  absl::Duration window;
  int64_t objects_caught = 0;
  // `median` and `p99` can be up to 1% too high. `maximum` is exact.
  absl::Duration median;
  absl::Duration p99;
  absl::Duration maximum;
  // A source.lateness that would have caught 99.9%, rounded up to a minute or an hour.
  absl::Duration suggested_window;
  std::vector<Bucket> histogram;
};

// Reads the record of every object in the range, in bounded memory.
absl::StatusOr<Lateness> MeasureLateness(const PipelineOptions& options, Ledger& ledger,
                                         const LatenessQuery& query = {});
std::string ToJson(const Lateness& lateness);

struct WaitOptions {
  // With a timeout of zero, it checks once and returns.
  absl::Duration timeout = absl::Minutes(10);
  absl::Duration poll = absl::Seconds(1);
  // Accepts a date that closed with no object at all.
  bool allow_empty = false;
  std::stop_token stop;
};

struct WaitResult {
  bool complete = false;
  // If not complete, why, naming the states.
  std::string reason;
  // The date's partitions at the last check. Unseen ones outside the pipeline's start and end are
  // left out.
  std::vector<PartitionStatus> partitions;
  // Sentences on what looks wrong with a date that is complete, such as hours with no object.
  std::vector<std::string> warnings;
};

// Blocks until a month, date or hour is complete, or until the timeout. It is complete when each of
// its partitions is complete or empty, and at least one is complete. If the layout has no date,
// nothing can ever complete, so this returns at once. A transient fault of the ledger is an error
// only if it happens at the last check. A stop is kCancelled.
absl::StatusOr<WaitResult> WaitUntilComplete(const PipelineOptions& options, Ledger& ledger,
                                             Clock& clock, std::string_view date,
                                             const WaitOptions& wait = {});
std::string ToJson(const WaitResult& result);

// One sample, in Prometheus's data model.
struct Metric {
  enum Type { kGauge, kCounter };

  std::string name;
  std::string help;
  Type type = kGauge;
  // Always holds "pipeline".
  std::map<std::string, std::string> labels;
  double value = 0;
};

// To expose several pipelines at once, put their metrics into one snapshot, in any order.
struct MetricsSnapshot {
  std::vector<Metric> metrics;
};

// Reads every partition's record, and no object's.
absl::StatusOr<MetricsSnapshot> ReadMetrics(const PipelineOptions& options, Ledger& ledger,
                                            absl::Time now);
// The text exposition format, version 0.0.4.
std::string ToPrometheusText(const MetricsSnapshot& snapshot);
std::string ToJson(const MetricsSnapshot& snapshot);

// One self-contained HTML page of bounded size, with no script. It covers the 53 weeks (or months)
// that end with the ledger's last partition, and shows keys and reasons but no record.
absl::StatusOr<std::string> RenderReportPage(const PipelineOptions& options, Ledger& ledger,
                                             absl::Time now);

}  // namespace partingest
