#pragma once

#include <stop_token>

#include "absl/status/status.h"

namespace partingest {

inline absl::Status CheckStop(const std::stop_token& stop) {
  return stop.stop_requested() ? absl::CancelledError("the run was stopped") : absl::OkStatus();
}

}  // namespace partingest
