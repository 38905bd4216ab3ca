#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "partingest/gcs.h"

namespace partingest::gcs {

// The options, and the token that a table's catalog may hand out in place of other credentials.
struct Access : GcsOptions {
  std::string vended_token;
};

// No message of these repeats a value: a misplaced one may be a secret.
absl::StatusOr<Access> ParseOptions(std::string_view url, const AdapterOptions& settings);

// Checks the settings, and ends a root that is not empty in '/'.
absl::StatusOr<Access> Resolve(Access options);

}  // namespace partingest::gcs
