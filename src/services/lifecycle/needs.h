#pragma once

// What a pipeline needs of its files, and where actions take that away. Both functions add to
// `advice`, and take only actions that reach those files.

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "partingest/layout.h"
#include "partingest/lifecycle.h"
#include "partingest/options.h"
#include "services/lifecycle/form.h"

namespace partingest::lifecycle {

// `backfill` is as in LifecycleRequest.
absl::Status JudgeSourceActions(const std::vector<Action>& actions, const PipelineOptions& options,
                                const Layout& layout, std::optional<absl::Duration> backfill,
                                absl::Time now, LifecycleAdvice& advice);

void JudgeTableActions(const std::vector<Action>& actions, LifecycleAdvice& advice);

}  // namespace partingest::lifecycle
