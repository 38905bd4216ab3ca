#pragma once

#include "cli/arguments.h"
#include "cli/console.h"
#include "partingest/host.h"

namespace partingest::cli {

// The log that `arguments` ask for, and progress if there is a terminal. `console` must outlive it.
// With `warns`, warnings are logged even if no log was asked for.
Host MakeHost(const Arguments& arguments, Console& console, bool warns = false);

}  // namespace partingest::cli
