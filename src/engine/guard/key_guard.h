#pragma once

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"

namespace partingest {

// After a change of source.url, layout or timezone: refuses it if a loaded file would come again
// under another key or partition. It lists the whole source. With `ask_table` it also takes the
// keys of the table's rows as loaded. Returns false if a part of the source could not be listed.
absl::StatusOr<bool> CheckKeysStay(RunContext& context, const SinkCalls& sink, bool ask_table);

// For a pipeline that the ledger does not know: refuses a table that has this source's files under
// another pipeline's name, unless it merges. Returns whether it has rows under this one's.
absl::StatusOr<bool> CheckTableIsOurs(RunContext& context, const SinkCalls& sink);

}  // namespace partingest
