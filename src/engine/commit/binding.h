#pragma once

// A ledger's entries are true only of the table that they were committed to.

#include <cstdint>
#include <string_view>

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"

namespace partingest {

inline constexpr std::string_view kResetAdvice =
    "run `partingest reset --force` (Pipeline::Reset) and the next run reads everything again, "
    "adding no duplicates";

inline constexpr std::string_view kNewTableAdvice =
    "drop the table or name a new one in sink.table (or sink.url), then";

// Opens the table and checks that the settings, the ledger and the table agree, binding them on
// first use. A contradiction is kFailedPrecondition and names the way out. Returns whether the sink
// keeps marks.
absl::StatusOr<bool> BindTable(const RunContext& context, const SinkCalls& sink);

// Only the part of that which compares the settings with the ledger. It writes nothing.
absl::Status CheckSettingsAreBound(const RunContext& context);

absl::StatusOr<bool> MayHaveLoadedRows(const RunContext& context, const BindingNote& bound);

// The columns that the pipeline once declared and no longer does.
std::vector<std::string> RetiredColumns(const PipelineSpec& spec, const BindingNote& bound);

// Migrate. Returns the widened columns as they were.
absl::StatusOr<std::vector<Column>> WidenTable(const RunContext& context, const SinkCalls& sink);

// Pipeline::Reset.
absl::Status RebindTable(const RunContext& context, const SinkCalls& sink);

// The sink's mark for a partition. kFailedPrecondition if the table lacks a commit that the ledger
// has settled.
absl::StatusOr<int64_t> ReadMark(const RunContext& context, const SinkCalls& sink,
                                 const PartitionRecord& partition);

}  // namespace partingest
