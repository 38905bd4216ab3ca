#pragma once

#include <string>

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"

namespace partingest {

// Pipeline::Dismiss.
absl::Status DismissFailure(RunContext& context, const SinkCalls& sink, const std::string& key);

}  // namespace partingest
