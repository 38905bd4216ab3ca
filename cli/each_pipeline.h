#pragma once

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/context.h"

namespace partingest::cli {

enum class Turns { kOneByOne, kAllAtOnce };

// Runs `command` for each file of kPipelinesOption, as if it were the only one. With several, each
// result is printed under its file's name, an error in one does not stop the others, and the exit
// status is the greatest.
absl::StatusOr<ExitCode> ForEachPipeline(Context& context,
                                         absl::StatusOr<ExitCode> (*command)(Context&),
                                         Turns turns = Turns::kOneByOne);

}  // namespace partingest::cli
