#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/certificates.h"
#include "partingest/s3.h"

namespace partingest::s3 {

// The options, and the keys that a table's catalog may hand out in place of any others.
struct Access : S3Options {
  std::string vended_key_id;
  std::string vended_secret;
  std::string vended_token;
};

// No message of these repeats a value: a misplaced one may be a secret.
absl::StatusOr<Access> ParseOptions(std::string_view url, const AdapterOptions& settings);

// Checks the settings, and ends a root that is not empty in '/'.
absl::StatusOr<Access> Resolve(Access options);

// The same for all but `bucket` and `root`.
absl::StatusOr<Access> ResolveAccess(Access options);

// Empty unless the URL's host is SERVICE.REGION.amazonaws.com, or the same in China.
std::string RegionInUrl(std::string_view url);

// The host's, unless AWS_CA_BUNDLE names a file.
internal::Certificates TrustedCertificates();

}  // namespace partingest::s3
