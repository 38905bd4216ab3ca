#pragma once

// Whose credentials a session uses, from the options, the environment and the profile files.

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/ClientConfiguration.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "role.h"
#include "s3_options.h"

namespace partingest::s3 {

struct Identity {
  // Null if no keys are needed: for anonymous access, or a first role that has a token.
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> keys;
  // What to say if they are empty.
  std::string without_keys;
  // Each is assumed with the credentials of the one before.
  std::vector<Role> roles;
};

// It reads files and makes no request. A profile that is missing or unsound is kUnauthenticated,
// and never gives way to the machine's own role.
absl::StatusOr<Identity> FindIdentity(const Access& options,
                                      const Aws::Client::ClientConfiguration& config);

}  // namespace partingest::s3
