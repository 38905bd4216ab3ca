#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"

namespace partingest {

// JSON as people write it: comments and a byte-order mark are fine, a repeated key is not. An error
// gives the line and column but never the text there, which may be a password.
absl::StatusOr<nlohmann::json> ParseJsonDocument(std::string_view text);

}  // namespace partingest
