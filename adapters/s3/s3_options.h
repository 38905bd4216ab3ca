#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "common/certificates.h"
#include "partingest/s3.h"

namespace partingest::s3 {

// No message of these repeats a value: a misplaced one may be a secret.
absl::StatusOr<S3Options> ParseOptions(std::string_view url, const AdapterOptions& settings);

// Checks the settings, and ends a root that is not empty in '/'.
absl::StatusOr<S3Options> Resolve(S3Options options);

// The same for all but `bucket` and `root`.
absl::StatusOr<S3Options> ResolveAccess(S3Options options);

// Empty unless the URL's host is SERVICE.REGION.amazonaws.com, or the same in China.
std::string RegionInUrl(std::string_view url);

// The host's, unless AWS_CA_BUNDLE names a file.
internal::Certificates TrustedCertificates();

}  // namespace partingest::s3
