#pragma once

#include "absl/status/status.h"
#include "address.h"
#include "connection.h"

namespace partingest::postgres {

// kFailedPrecondition if a pooler lends the session of `connection` to other clients, which would
// then have our settings and locks. It changes nothing in the session. Behind any pooler, it opens
// a second connection to `address` for a moment.
absl::Status CheckOwnsSession(Connection& connection, const Address& address);

}  // namespace partingest::postgres
