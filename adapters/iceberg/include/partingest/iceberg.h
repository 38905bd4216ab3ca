#pragma once

// An Apache Iceberg table as the sink. See docs/lake.md.

#include <memory>

#include "absl/status/statusor.h"
#include "partingest/clock.h"
#include "partingest/lake.h"
#include "partingest/options.h"

namespace partingest {

class Registry;

// The table `sink.table` in the catalog at "iceberg:PATH" or "iceberg:https://...". Its files may
// be in any store that `registry` knows. The default clock is the system's. Does no I/O.
absl::StatusOr<std::shared_ptr<LakeSink>> OpenIcebergSink(const SinkOptions& sink,
                                                          const Registry& registry,
                                                          std::shared_ptr<Clock> clock = nullptr);

// Adds the sink scheme "iceberg".
void RegisterIceberg(Registry& registry);

}  // namespace partingest
