#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/console.h"

namespace partingest::cli {

// On stderr, and with `json` as the command's document too. Returns the exit status for it.
ExitCode PrintError(const absl::Status& error, bool json, Console& console);

// Runs `command`, and prints its error or exception.
ExitCode Attempt(absl::FunctionRef<absl::StatusOr<ExitCode>()> command, bool json,
                 Console& console);

}  // namespace partingest::cli
