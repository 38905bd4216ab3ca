#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "engine/load/partition_task.h"

namespace partingest {

// Lists closed partitions of `range` again, oldest first, from where `note` says the last sweep
// stopped, until it has made `budget` list requests or the cycle ends. It always lists one page if
// there is one to list. It passes over `listed`, the partitions that this run has seen already.
absl::Status Sweep(RunContext& context, Worker& worker, Note<SweepNote> note, PartitionRange range,
                   const std::set<std::string>& listed, int64_t budget);

}  // namespace partingest
