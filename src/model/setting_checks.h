#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "fmt/format.h"

namespace partingest {

inline absl::Status BadSetting(std::string_view setting, std::string_view problem) {
  return absl::InvalidArgumentError(fmt::format("{}: {}", setting, problem));
}

inline absl::Status CheckRange(std::string_view setting, int64_t value, int64_t least,
                               int64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return BadSetting(setting, fmt::format("must be from {} to {}, not {}", least, most, value));
}

}  // namespace partingest
