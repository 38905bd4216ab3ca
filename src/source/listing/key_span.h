#pragma once

#include <string>

#include "absl/status/status.h"

namespace partingest {

// The keys that start with `prefix` and lie after `after` and up to `until`, where those are set.
struct KeySpan {
  std::string prefix;
  std::string after;
  std::string until;
};

// A prefix that the store would not list, while it listed others.
struct ListingFault {
  std::string prefix;
  absl::Status error;
  // Which of a listing's spans it lies in.
  size_t span = 0;
};

}  // namespace partingest
