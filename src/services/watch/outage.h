#pragma once

#include <algorithm>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "partingest/errors.h"

namespace partingest {

// Whether time alone may mend it.
inline bool PassesWithTime(const absl::Status& error) {
  return IsTransient(error) || absl::IsAborted(error) || absl::IsDeadlineExceeded(error);
}

// The recent results of a call that is made again and again.
class Outage {
 public:
  void Note(const absl::Status& result) {
    has_worked_ = has_worked_ || result.ok();
    doubtful_ = result.ok() || PassesWithTime(result) ? 0 : doubtful_ + 1;
    delay_ = result.ok() ? absl::ZeroDuration() : std::clamp(2 * delay_, kFirstDelay, kLastDelay);
    wrong_settings_ = absl::IsInvalidArgument(result) || absl::IsFailedPrecondition(result) ||
                      absl::IsUnimplemented(result);
  }

  // How long to wait before the next call. Zero after a success.
  absl::Duration delay() const { return delay_; }

  // Credentials lapse and mounts drop out for a moment, so what has worked gets a few more tries.
  bool needs_person() const {
    return wrong_settings_ || doubtful_ >= (has_worked_ ? kMostDoubtful : 1);
  }

 private:
  static constexpr absl::Duration kFirstDelay = absl::Seconds(1);
  static constexpr absl::Duration kLastDelay = absl::Minutes(1);
  static constexpr int kMostDoubtful = 8;

  bool has_worked_ = false;
  bool wrong_settings_ = false;
  // Errors in a row that are not known to pass.
  int doubtful_ = 0;
  absl::Duration delay_;
};

}  // namespace partingest
