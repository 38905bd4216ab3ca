#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "partingest/clock.h"
#include "partingest/decoder.h"
#include "partingest/log.h"

namespace partingest {

// How far a run has come. The totals grow as listing goes on.
struct Progress {
  int64_t partitions_done = 0;
  int64_t partitions_total = 0;
  int64_t objects_done = 0;
  int64_t objects_total = 0;
  int64_t bytes_read = 0;
  int64_t records_read = 0;
};

// What the program that embeds the library provides to it. The library has no global state,
// installs no signal handler and prints nothing, so this is how you get logs and progress. Every
// member is optional. Callbacks are called from a run's threads, one at a time, and must not call
// the pipeline. An exception from a callback is ignored.
struct Host {
  // Default: the system's.
  std::shared_ptr<Clock> clock;
  std::function<void(const LogEvent&)> log;
  std::function<void(const Progress&)> progress;
  std::vector<Format> formats;
};

}  // namespace partingest
