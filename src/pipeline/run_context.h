#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "listing/parallel_lister.h"
#include "listing/prefix_finder.h"
#include "partingest/internal/store_wrappers.h"
#include "pipeline/parts.h"

namespace partingest {

// How many entries a list in a report holds.
inline constexpr size_t kReportEntries = 1000;

// Adds `part`'s counts and lists to `total`'s.
void AddToReport(const Report& part, Report& total);
void AddUndeclaredFields(const std::map<std::string, int64_t>& fields, Report& total);

// Which objects are read again although the ledger has their version.
enum class Reprocess { kNone, kWithRejects, kAll };

// What everything in one call of a pipeline shares: its times, its store with retries, limits and
// counting, its stop signal and its report. Thread-safe.
class RunContext {
 public:
  // `parts` outlives it. `scope` is what `run.reprocess` covers.
  RunContext(const PipelineParts& parts, RunOptions run, Reprocess scope = Reprocess::kAll);

  const PipelineParts& parts() const { return parts_; }
  const PipelineOptions& options() const { return parts_.options; }
  const RunOptions& run() const { return run_; }
  Reprocess reprocess() const { return run_.reprocess ? scope_ : Reprocess::kNone; }
  Clock& clock() const { return *parts_.host.clock; }

  // The instant that the run acts as at.
  absl::Time now() const { return run_.now.value_or(started_); }
  // The earlier of that and the real start, so no later than any request of the run.
  absl::Time began() const { return std::min(now(), started_); }
  // Whether the producer's retention has passed for a partition.
  bool Expired(const Partition& partition) const;

  ObjectStore& store() const { return *store_; }
  PrefixFinder& prefixes() { return prefixes_; }
  ParallelLister& lister() { return lister_; }
  const RequestCounts& requests() const { return *requests_; }

  // Threads for a pool that would like `wanted`: none when the run is confined to its caller's.
  int Threads(int wanted) const { return options().limits.requests == 1 ? 0 : wanted; }

  // The caller's stop, or Abort.
  std::stop_token stop() const { return stop_.get_token(); }
  void Abort() { stop_.request_stop(); }
  absl::Status CheckStop() const;

  // Whether the run's caps allow more work. If not, the run is capped from then on.
  bool Admit();
  void Charge(int64_t objects, int64_t bytes);
  bool capped() const;

  void Count(const Report& part);
  // Adds to the partition and object counts, and tells the host.
  void Advance(const Progress& step);
  // Objects that are being read, or wait to be.
  int64_t backlog() const;
  // Changes whenever the run gets anything done.
  int64_t activity() const;

  void Log(LogEvent::Level level, std::string_view name,
           std::vector<std::pair<std::string, std::string>> fields);

  // Both logs and reports it.
  void Warn(const std::string& warning);

  Report report() const;

 private:
  const PipelineParts& parts_;
  const RunOptions run_;
  const Reprocess scope_;
  const absl::Time started_;
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> forward_stop_;
  const std::shared_ptr<RequestCounts> requests_;
  const std::shared_ptr<ObjectStore> store_;
  PrefixFinder prefixes_;
  ParallelLister lister_;

  mutable std::mutex mutex_;
  Report report_;
  Progress progress_;
  int64_t charged_objects_ = 0;
  int64_t charged_bytes_ = 0;
};

}  // namespace partingest
