#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "session.h"
#include "settings.h"

namespace partingest::sftp {

// Starts a session with a server that has shown a trusted key, or returns kUnauthenticated.
//
// A server has keys of several kinds and shows one, while the user may have been given another. So
// each kind is asked for in turn. `kind` is tried first, and is set to the one that was trusted.
absl::StatusOr<std::unique_ptr<Session>> StartTrustedSession(const Settings& settings,
                                                             std::string& kind);

}  // namespace partingest::sftp
