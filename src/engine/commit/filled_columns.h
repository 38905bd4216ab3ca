#pragma once

#include <mutex>
#include <vector>

#include "engine/run/run_context.h"

namespace partingest {

// Finds declared columns that no record has ever filled, as after a slip in `from`. Thread-safe.
class FilledColumns {
 public:
  // ReadResult::filled of an object that has rows.
  void Add(const std::vector<bool>& filled);

  // At the end of a run that read any row: remembers the filled ones, and warns of the others.
  absl::Status Report(const RunContext& context);

 private:
  std::mutex mutex_;
  std::vector<bool> filled_;
};

}  // namespace partingest
