#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>

#include "absl/status/status.h"
#include "base/stop.h"
#include "partingest/pipeline.h"

namespace partingest {

// What ends a run early: a stop, or a cap. Thread-safe.
class RunControl {
 public:
  explicit RunControl(const RunOptions& run)
      : max_objects_(run.max_objects),
        max_bytes_(run.max_bytes),
        forward_stop_(run.stop, [this] { Abort(); }) {}

  // The caller's stop, or Abort.
  std::stop_token stop() const { return stop_.get_token(); }
  void Abort() { stop_.request_stop(); }
  absl::Status CheckStop() const { return partingest::CheckStop(stop()); }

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
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> forward_stop_;

  mutable std::mutex mutex_;
  int64_t objects_ = 0;
  int64_t bytes_ = 0;
  bool capped_ = false;
};

}  // namespace partingest
