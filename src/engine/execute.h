#pragma once

#include <string_view>

#include "engine/load/partition_task.h"
#include "engine/parts.h"

namespace partingest {

// Chooses a run's tasks and gives them to the worker.
using RunBody = absl::FunctionRef<absl::Status(RunContext&, Worker&)>;

// What surrounds every run that writes: checks, the binding, the session and the report. `kind`
// names it in the log, `range` is what it covers if it has one, and `scope` is what `run.reprocess`
// covers.
absl::StatusOr<Report> Execute(const PipelineParts& parts, const RunOptions& run,
                               std::string_view kind, RunBody body,
                               const std::optional<PartitionRange>& range = std::nullopt,
                               Reprocess scope = Reprocess::kAll);

// The same for a body that writes by itself too.
using SessionBody = absl::FunctionRef<absl::Status(Session&, Worker&)>;
absl::StatusOr<Report> ExecuteInSession(const PipelineParts& parts, const RunOptions& run,
                                        std::string_view kind, SessionBody body,
                                        const std::optional<PartitionRange>& range,
                                        Reprocess scope = Reprocess::kAll);

// The same tasks, only looked at.
absl::StatusOr<Plan> Rehearse(const PipelineParts& parts, const RunOptions& run, RunBody body);

}  // namespace partingest
