#include "model/run_log.h"

#include <algorithm>

namespace partingest {

void RunLog::Count(const Report& part) {
  const std::scoped_lock lock(mutex_);
  AddToReport(part, report_);
}

void RunLog::Advance(const Progress& step) {
  const std::scoped_lock lock(mutex_);
  progress_.partitions_done += step.partitions_done;
  progress_.partitions_total += step.partitions_total;
  progress_.objects_done += step.objects_done;
  progress_.objects_total += step.objects_total;
  progress_.records_read += step.records_read;
  progress_.bytes_read = requests_->bytes_read;
  host_.Tell(progress_);
}

int64_t RunLog::backlog() const {
  const std::scoped_lock lock(mutex_);
  return progress_.objects_total - progress_.objects_done;
}

int64_t RunLog::activity() const {
  const std::scoped_lock lock(mutex_);
  return requests_->lists + requests_->stats + requests_->reads + progress_.objects_done + pulses_;
}

void RunLog::Warn(const std::string& warning) {
  Count({.warnings = {warning}});
  Write(LogEvent::kWarning, "warning", {{"text", warning}});
}

void RunLog::WarnOnce(const std::string& key, const std::string& warning) {
  constexpr size_t kMostKinds = 100;
  {
    const std::scoped_lock lock(mutex_);
    if (warned_.size() == kMostKinds || !warned_.insert(warning).second) return;
  }
  Warn(key + ": " + warning);
}

Report RunLog::report() const {
  const std::scoped_lock lock(mutex_);
  Report report = report_;
  report.list_requests = requests_->lists;
  report.read_requests = requests_->reads + requests_->stats;
  report.keys_listed = requests_->keys_listed;
  report.bytes_read = requests_->bytes_read;
  std::ranges::sort(report.late);
  std::ranges::sort(report.changed);
  std::ranges::sort(report.partitions_busy);
  std::ranges::stable_sort(report.failures, {}, &Failure::partition);
  return report;
}

}  // namespace partingest
