#pragma once

#include <span>

#include "engine/load/source_visitor.h"
#include "engine/run/run_context.h"

namespace partingest {

// Lists partitions, and reads and decodes their objects in parallel, with no lease and no write.
// A prefix that cannot be listed is its error, once all the rest has been read.
absl::Status ReadSource(RunContext& context, std::span<const Partition> partitions,
                        SourceVisitor& visitor);

}  // namespace partingest
