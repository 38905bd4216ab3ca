#pragma once

// An erasure is three steps. A note with the hashes stops every later commit from bringing their
// records. The rows are removed, and a second note says from where. Then each pipeline's ledger
// catches up with that.

#include <span>
#include <string>
#include <string_view>

#include "engine/commit/session.h"
#include "partingest/upkeep.h"

namespace partingest {

// The kind of run that erases.
inline constexpr std::string_view kEraseKind = "erase";

// For every other run that writes. Notes go with a dropped or restored table, so this is
// kFailedPrecondition if the table lacks an erasure that the ledger has seen, until the next
// erasure or a run with `force`.
absl::Status CheckErasuresRemain(const RunContext& context, const SinkCalls& sink);

absl::StatusOr<EraseResult> EraseValues(Session& session, std::string_view name,
                                        std::span<const std::string> values);

// The last step, for a run: gives partitions their new revisions, and takes the text out of
// rejects. What other workers hold is left to a later run.
absl::Status FollowErasures(Session& session);

}  // namespace partingest
