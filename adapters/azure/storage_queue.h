#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "partingest/options.h"
#include "partingest/queue.h"

namespace partingest::azure {

// NewAzureQueue with a pipeline's `source.options`.
absl::StatusOr<std::shared_ptr<Queue>> OpenQueueForSource(const QueueOptions& queue,
                                                          const SourceOptions& source);

}  // namespace partingest::azure
