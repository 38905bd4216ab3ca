#pragma once

#include <optional>

#include "engine/load/partition_task.h"
#include "engine/schedule/listed_times.h"

namespace partingest {

// What the rest of a routine run has found out.
struct BeforeSweep {
  // The last partition that it covers, and those that it has listed.
  Partition last;
  ListedTimes listed;
  std::optional<double> keys_per_period;
  // See SweepNote.
  std::optional<absl::Time> steady_since;
};

// Lists closed partitions again, for source.sweep requests and as many more as source.sweep_every
// takes. It always takes next what has waited longest for its age, with as many neighbours as fill
// a page. Without source.start it also looks before the start, and moves that in `schedule`.
absl::Status Sweep(RunContext& context, Worker& worker, ScheduleNote& schedule,
                   const BeforeSweep& before);

}  // namespace partingest
