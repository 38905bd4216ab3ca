#pragma once

#include <string>

#include "absl/time/time.h"

namespace partingest {

// A duration as a pipeline file takes it, cut to its two largest units: "45s", "3h20m", "2d".
std::string FormatSpan(absl::Duration span);

}  // namespace partingest
