#include "access_tokens.h"

#include <google/cloud/credentials.h>
#include <google/cloud/internal/curl_options.h>
#include <google/cloud/internal/rest_options.h>
#include <google/cloud/internal/unified_rest_credentials.h>

#include <chrono>
#include <fstream>
#include <sstream>

#include "base/status.h"
#include "common/certificates.h"

namespace partingest::pubsub {
namespace {

namespace cloud = ::google::cloud;

absl::StatusOr<std::shared_ptr<cloud::Credentials>> CredentialsOf(const PubSubOptions& options) {
  auto settings = cloud::Options().set<cloud::rest_internal::TransferStallTimeoutOption>(
      absl::ToChronoSeconds(options.stall_timeout));
  const internal::Certificates trusted = internal::HostCertificates();
  if (!trusted.file.empty()) settings.set<cloud::CARootsFilePathOption>(trusted.file);
  if (!trusted.folder.empty()) settings.set<cloud::rest_internal::CAPathOption>(trusted.folder);
  if (options.credentials_file.empty()) return cloud::MakeGoogleDefaultCredentials(settings);
  const std::ifstream file(options.credentials_file);
  std::ostringstream key;
  if (key << file.rdbuf()) return cloud::MakeServiceAccountCredentials(key.str(), settings);
  // The path stays out of the message, in case the key itself was given in its place.
  return absl::InvalidArgumentError(
      R"(option "credentials_file": the file is missing, unreadable or empty)");
}

absl::Status TokenFailure(const cloud::Status& failure) {
  const std::string text = "get an access token: " + failure.message();
  const bool transient = failure.code() == cloud::StatusCode::kUnavailable ||
                         failure.code() == cloud::StatusCode::kDeadlineExceeded;
  return internal::CertificateFailure(text).value_or(transient ? absl::UnavailableError(text)
                                                               : absl::UnauthenticatedError(text));
}

}  // namespace

absl::StatusOr<AccessTokens> OpenAccessTokens(const PubSubOptions& options) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto credentials, CredentialsOf(options));
  return AccessTokens([source = cloud::rest_internal::MapCredentials(
                           *credentials)]() -> absl::StatusOr<std::string> {
    const auto token = source->GetToken(std::chrono::system_clock::now());
    if (!token) return TokenFailure(token.status());
    return token->token;
  });
}

}  // namespace partingest::pubsub
