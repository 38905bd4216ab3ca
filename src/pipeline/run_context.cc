#include "pipeline/run_context.h"

#include <algorithm>

#include "pipeline/report_counts.h"
#include "store/concurrency_limit.h"

namespace partingest {
namespace {

std::shared_ptr<ObjectStore> StoreForRun(const PipelineParts& parts, const RateLimits& rate,
                                         std::shared_ptr<RequestCounts> requests,
                                         const std::stop_token& stop) {
  std::shared_ptr<ObjectStore> store = WithConcurrencyLimit(
      WithCounting(parts.store, std::move(requests)), parts.options.limits.requests);
  store = WithRateLimits(std::move(store), rate, parts.host.clock, stop);
  return WithRetries(std::move(store), {}, parts.host.clock, stop);
}

template <typename Entry>
void AddEntries(const std::vector<Entry>& part, std::vector<Entry>& total) {
  const size_t count = std::min(part.size(), kReportEntries - total.size());
  total.insert(total.end(), part.begin(), part.begin() + static_cast<ptrdiff_t>(count));
}

}  // namespace

void AddUndeclaredFields(const std::map<std::string, int64_t>& fields, Report& total) {
  for (const auto& [name, records] : fields) {
    if (total.undeclared_fields.size() < kReportEntries || total.undeclared_fields.contains(name)) {
      total.undeclared_fields[name] += records;
    }
  }
}

void AddToReport(const Report& part, Report& total) {
  for (const auto& [name, count] : kReportCounts) total.*count += part.*count;
  AddUndeclaredFields(part.undeclared_fields, total);
  AddEntries(part.late, total.late);
  AddEntries(part.changed, total.changed);
  AddEntries(part.failures, total.failures);
  AddEntries(part.partitions_busy, total.partitions_busy);
  AddEntries(part.warnings, total.warnings);
  total.full_scan = total.full_scan || part.full_scan;
}

RunContext::RunContext(const PipelineParts& parts, RunOptions run, Reprocess scope)
    : parts_(parts),
      run_(std::move(run)),
      scope_(scope),
      started_(parts.host.clock->Now()),
      forward_stop_(run_.stop, [this] { Abort(); }),
      requests_(std::make_shared<RequestCounts>()),
      store_(StoreForRun(parts, run_.rate, requests_, stop_.get_token())),
      prefixes_(*store_, parts.layout),
      lister_(*store_, Threads(parts.options.limits.requests)) {}

bool RunContext::Expired(const Partition& partition) const {
  const std::optional<absl::Duration>& retention = options().source.retention;
  return retention && partition.end < now() - *retention;
}

absl::Status RunContext::CheckStop() const {
  return stop_.stop_requested() ? absl::CancelledError("the run was stopped") : absl::OkStatus();
}

bool RunContext::Admit() {
  const std::scoped_lock lock(mutex_);
  report_.capped = (run_.max_objects > 0 && charged_objects_ >= run_.max_objects) ||
                   (run_.max_bytes > 0 && charged_bytes_ >= run_.max_bytes);
  return !report_.capped;
}

void RunContext::Charge(int64_t objects, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  charged_objects_ += objects;
  charged_bytes_ += bytes;
}

bool RunContext::capped() const {
  const std::scoped_lock lock(mutex_);
  return report_.capped;
}

void RunContext::Count(const Report& part) {
  const std::scoped_lock lock(mutex_);
  AddToReport(part, report_);
}

void RunContext::Advance(const Progress& step) {
  const std::scoped_lock lock(mutex_);
  progress_.partitions_done += step.partitions_done;
  progress_.partitions_total += step.partitions_total;
  progress_.objects_done += step.objects_done;
  progress_.objects_total += step.objects_total;
  progress_.records_read += step.records_read;
  progress_.bytes_read = requests_->bytes_read;
  if (parts_.host.progress) parts_.host.progress(progress_);
}

int64_t RunContext::backlog() const {
  const std::scoped_lock lock(mutex_);
  return progress_.objects_total - progress_.objects_done;
}

int64_t RunContext::activity() const {
  const std::scoped_lock lock(mutex_);
  return requests_->lists + requests_->stats + requests_->reads + progress_.objects_done;
}

void RunContext::Log(LogEvent::Level level, std::string_view name,
                     std::vector<std::pair<std::string, std::string>> fields) {
  if (!parts_.host.log) return;
  fields.emplace(fields.begin(), "pipeline", options().name);
  const std::scoped_lock lock(mutex_);
  parts_.host.log({.time = clock().Now(),
                   .level = level,
                   .name = std::string(name),
                   .fields = std::move(fields)});
}

void RunContext::Warn(const std::string& warning) {
  Count({.warnings = {warning}});
  Log(LogEvent::kWarning, "warning", {{"text", warning}});
}

Report RunContext::report() const {
  const std::scoped_lock lock(mutex_);
  Report report = report_;
  report.list_requests = requests_->lists;
  report.read_requests = requests_->reads + requests_->stats;
  report.keys_listed = requests_->keys_listed;
  report.bytes_read = requests_->bytes_read;
  report.elapsed = clock().Now() - started_;
  std::ranges::sort(report.late);
  std::ranges::sort(report.changed);
  std::ranges::sort(report.partitions_busy);
  std::ranges::stable_sort(report.failures, {}, &Failure::partition);
  return report;
}

}  // namespace partingest
