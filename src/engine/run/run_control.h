#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <stop_token>

#include "absl/status/status.h"
#include "base/stop.h"
#include "partingest/pipeline.h"

namespace partingest {

// What ends a run early: a stop, a cap, or a fault that would recur. Thread-safe.
class RunControl {
 public:
  explicit RunControl(const RunOptions& run)
      : max_objects_(run.max_objects), max_bytes_(run.max_bytes), stop_(run.stop) {}

  const std::stop_token& stop() const { return stop_; }
  absl::Status CheckStop() const { return partingest::CheckStop(stop()); }

  // No more partitions are begun. Those under way go on.
  void GiveUp() { given_up_ = true; }
  bool ending() const { return given_up_ || stop_.stop_requested() || capped(); }

  bool has_cap() const { return max_objects_ > 0 || max_bytes_ > 0; }

  // Whether the caps allow more work. If not, the run is capped from then on.
  bool Admit() {
    const std::scoped_lock lock(mutex_);
    capped_ =
        (max_objects_ > 0 && objects_ >= max_objects_) || (max_bytes_ > 0 && bytes_ >= max_bytes_);
    return !capped_;
  }

  void Charge(int64_t objects, int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    objects_ += objects;
    bytes_ += bytes;
  }

  bool capped() const {
    const std::scoped_lock lock(mutex_);
    return capped_;
  }

 private:
  const int64_t max_objects_;
  const int64_t max_bytes_;
  const std::stop_token stop_;
  std::atomic<bool> given_up_ = false;

  mutable std::mutex mutex_;
  int64_t objects_ = 0;
  int64_t bytes_ = 0;
  bool capped_ = false;
};

}  // namespace partingest
