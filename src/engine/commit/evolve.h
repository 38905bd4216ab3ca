#pragma once

#include "engine/commit/session.h"

namespace partingest {

// records.evolve: gives the table a column for each new top-level field of an object that was read
// under `spec`. Returns RulesChanged if the object must therefore be read again.
absl::Status Evolve(Session& session, const SpecPtr& spec, const DecodeCounts& counts);

}  // namespace partingest
