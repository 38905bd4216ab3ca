#pragma once

// Keeps RunContext::ruled_spec in step with the table's notes. For a sink that keeps none, the
// ledger does.

#include <string>

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"

namespace partingest {

// Reads the notes that are new. kFailedPrecondition if the settings would break one.
absl::Status ReadRules(const RunContext& context, const SinkCalls& sink);

// Adds the note that `text_for` gives for the rules as they then stand, unless that is empty.
absl::Status AddRule(const RunContext& context, const SinkCalls& sink,
                     absl::FunctionRef<absl::StatusOr<std::string>(const PipelineSpec&)> text_for);

// For a run that writes, after BindTable: reads the rules, and readies the table for them. With
// `uses_key`, or a column that does, it ties the table to records.hash_key.
absl::Status BindRules(const RunContext& context, const SinkCalls& sink, bool uses_key = false);

// What was read under earlier rules must be read again. Nothing of it has reached the table.
absl::Status RulesChanged();
bool IsRulesChanged(const absl::Status& status);

}  // namespace partingest
