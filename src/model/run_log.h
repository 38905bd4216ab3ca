#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "model/host_calls.h"
#include "model/report_counts.h"

namespace partingest {

// What one call of a pipeline tells its caller: log events, progress and the report. Thread-safe.
class RunLog {
 public:
  // `host` outlives it.
  explicit RunLog(const HostCalls& host) : host_(host) {}

  void Write(LogEvent::Level level, std::string_view name, LogFields fields) const {
    host_.Log(level, name, std::move(fields));
  }
  // Both logs and reports it.
  void Warn(const std::string& warning);
  // The same of an object, unless another object has had that warning.
  void WarnOnce(const std::string& key, const std::string& warning);

  void Count(const Report& part);
  // Adds to the partition and object counts, and tells the host.
  void Advance(const Progress& step);
  const std::shared_ptr<RequestCounts>& requests() const { return requests_; }

  // Objects that are being read, or wait to be.
  int64_t backlog() const;
  // Counts as activity.
  void Pulse() { ++pulses_; }
  // Changes whenever the run gets anything done.
  int64_t activity() const;

  // All but how the run ended, and its time.
  Report report() const;

 private:
  const HostCalls& host_;
  const std::shared_ptr<RequestCounts> requests_ = std::make_shared<RequestCounts>();
  std::atomic<int64_t> pulses_ = 0;
  mutable std::mutex mutex_;
  std::set<std::string> warned_;
  Report report_;
  Progress progress_;
};

}  // namespace partingest
