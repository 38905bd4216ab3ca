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

absl::StatusOr<EraseResult> EraseValues(Session& session, std::string_view name,
                                        std::span<const std::string> values);

// The last step, for a run: gives partitions their new revisions, and takes the text out of
// rejects. What other workers hold is left to a later run.
absl::Status FollowErasures(Session& session);

}  // namespace partingest
