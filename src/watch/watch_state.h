#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "partingest/watch.h"
#include "pipeline/parts.h"

namespace partingest {

// What the routine and the event half of a watch share. For the watch's own thread only.
struct WatchState {
  Clock& clock() const { return *PipelineParts::Of(pipeline).host.clock; }
  bool stopping() const { return options.run.stop.stop_requested(); }

  // Adds a run to the totals, and tells the caller.
  void Record(const WatchedRun& run);

  void Warn(std::string_view name, std::vector<std::pair<std::string, std::string>> fields) const;

  const Pipeline& pipeline;
  const WatchOptions& options;
  WatchTotals totals;
  absl::Time next_routine = absl::InfinitePast();
};

}  // namespace partingest
