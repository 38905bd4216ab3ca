#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "engine/engine.h"
#include "partingest/watch.h"

namespace partingest {

// What the routine and the event half of a watch share. For the watch's own thread only.
struct WatchState {
  Clock& clock() const { return *Engine(pipeline).host().clock(); }
  bool stopping() const { return options.run.stop.stop_requested() || !host_error.ok(); }

  // Adds a run to the totals, and tells the caller.
  void Record(const WatchedRun& run);

  void Warn(std::string_view name, LogFields fields) const {
    Engine(pipeline).host().Log(LogEvent::kWarning, name, std::move(fields));
  }

  const Pipeline& pipeline;
  const WatchOptions& options;
  WatchTotals totals;
  absl::Time next_routine = absl::InfinitePast();
  // An exception from options.on_run.
  absl::Status host_error;
};

}  // namespace partingest
