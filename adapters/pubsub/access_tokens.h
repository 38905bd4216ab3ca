#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "partingest/pubsub.h"

namespace partingest::pubsub {

// Gives a valid token, and fetches one only when the last is about to expire. Thread-safe.
using AccessTokens = std::function<absl::StatusOr<std::string>()>;

// The credentials are found as the GCS store's are. gRPC has its own, but with the default ones it
// cannot be told which certificate authorities to trust.
absl::StatusOr<AccessTokens> OpenAccessTokens(const PubSubOptions& options);

}  // namespace partingest::pubsub
