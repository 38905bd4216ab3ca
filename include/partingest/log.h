#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"

namespace partingest {

struct LogEvent {
  enum Level { kDebug, kInfo, kWarning, kError };

  absl::Time time;
  Level level = kInfo;
  // What happened, as a stable name: "commit", "object_failed".
  std::string name;
  std::vector<std::pair<std::string, std::string>> fields;
};

}  // namespace partingest
