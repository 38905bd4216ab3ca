#include "client.h"

#include <google/cloud/internal/curl_options.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "common/certificates.h"
#include "common/store_options.h"

namespace partingest::gcs {
namespace {

using Code = absl::StatusCode;

// How many idle connections are kept. The SDK opens more on demand.
constexpr size_t kPooledConnections = 1024;

// The path stays out of the message, in case the key itself was given in its place.
absl::StatusOr<std::string> ReadKeyFile(const std::string& path) {
  const std::ifstream file(path);
  std::ostringstream text;
  if (text << file.rdbuf()) return std::move(text).str();
  return absl::InvalidArgumentError(
      "GCS option \"credentials_file\": the file is missing, unreadable or empty");
}

// For the client, and again for its credentials, which fetch tokens with a client of their own.
cloud::Options TrustingTheHost() {
  const internal::Certificates trusted = internal::HostCertificates();
  cloud::Options settings;
  if (!trusted.file.empty()) settings.set<cloud::CARootsFilePathOption>(trusted.file);
  if (!trusted.folder.empty()) settings.set<cloud::rest_internal::CAPathOption>(trusted.folder);
  return settings;
}

// The SDK then sends no credentials unless it is given some.
bool UsesEmulator() {
  return !internal::Variable("CLOUD_STORAGE_EMULATOR_ENDPOINT").empty() ||
         !internal::Variable("CLOUD_STORAGE_TESTBENCH_ENDPOINT").empty();
}

// The SDK gives 429 and 503 one code, and keeps the HTTP status only for an error with details.
// A miss costs little, since both are repeated.
bool IsThrottling(const cloud::Status& failure) {
  if (failure.code() != cloud::StatusCode::kUnavailable) return false;
  const auto& details = failure.error_info().metadata();
  if (const auto found = details.find("http_status_code"); found != details.end()) {
    return found->second == "429";
  }
  const std::string text = absl::AsciiStrToLower(failure.message());
  return std::ranges::any_of(
      std::array{"rate limit", "request rate", "quota", "too many requests", "status code: 429"},
      [&](const char* phrase) { return absl::StrContains(text, phrase); });
}

// Only the text tells a failure to get a token, which must not pass for a missing object or a
// broken answer, from a failure of the request itself.
bool IsAboutCredentials(const cloud::Status& failure) {
  const std::string& text = failure.message();
  if (absl::StrContains(text, "OAuth2 access token")) return true;
  return (failure.code() == cloud::StatusCode::kInvalidArgument ||
          failure.code() == cloud::StatusCode::kUnknown) &&
         (absl::StrContains(absl::AsciiStrToLower(text), "credentials") ||
          absl::StrContains(text, "invalid_grant"));
}

Code CodeOfSdkCode(cloud::StatusCode code) {
  switch (code) {
    case cloud::StatusCode::kUnauthenticated:
      return Code::kUnauthenticated;
    case cloud::StatusCode::kPermissionDenied:
      return Code::kPermissionDenied;
    case cloud::StatusCode::kNotFound:
      return Code::kNotFound;
    case cloud::StatusCode::kFailedPrecondition:
    case cloud::StatusCode::kOutOfRange:  // A listed range is missing only in a shorter version.
      return Code::kAborted;
    case cloud::StatusCode::kResourceExhausted:
      return Code::kResourceExhausted;
    default:
      // The network's faults and broken answers come under many codes.
      return Code::kUnavailable;
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<sdk::Client>> OpenClient(const Access& options) {
  const auto stall = absl::ToChronoSeconds(options.stall_timeout);
  auto settings = TrustingTheHost()
                      .set<sdk::ConnectionPoolSizeOption>(kPooledConnections)
                      .set<sdk::TransferStallTimeoutOption>(stall)
                      .set<sdk::DownloadStallTimeoutOption>(stall)
                      .set<sdk::EnableCurlSigpipeHandlerOption>(false);
  if (!options.endpoint.empty()) settings.set<sdk::RestEndpointOption>(options.endpoint);
  if (options.anonymous) {
    settings.set<cloud::UnifiedCredentialsOption>(cloud::MakeInsecureCredentials());
  } else if (!options.vended_token.empty()) {
    // The service says when it has expired.
    settings.set<cloud::UnifiedCredentialsOption>(cloud::MakeAccessTokenCredentials(
        options.vended_token, std::chrono::system_clock::time_point::max()));
  } else if (!options.credentials_file.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(std::string key, ReadKeyFile(options.credentials_file));
    settings.set<cloud::UnifiedCredentialsOption>(
        cloud::MakeServiceAccountCredentials(std::move(key), TrustingTheHost()));
  } else if (!UsesEmulator()) {
    settings.set<cloud::UnifiedCredentialsOption>(
        cloud::MakeGoogleDefaultCredentials(TrustingTheHost()));
  }
  return std::make_shared<sdk::Client>(std::move(settings));
}

absl::Status ToStatus(const cloud::Status& failure) {
  if (const auto refused = internal::CertificateFailure(failure.message())) return *refused;
  if (IsAboutCredentials(failure)) {
    const bool transient = failure.code() == cloud::StatusCode::kUnavailable ||
                           failure.code() == cloud::StatusCode::kDeadlineExceeded;
    return {transient ? Code::kUnavailable : Code::kUnauthenticated, failure.message()};
  }
  const std::string& text = failure.message();
  if (IsThrottling(failure)) return absl::ResourceExhaustedError(text);
  if (failure.code() != cloud::StatusCode::kInvalidArgument) {
    return {CodeOfSdkCode(failure.code()), text};
  }
  // The SDK's parsers use this code too, and add their place in its source.
  if (failure.error_info().metadata().contains("gcloud-cpp.source.filename")) {
    return absl::UnavailableError(text);
  }
  return absl::InvalidArgumentError(absl::StrContains(text, "requester pays")
                                        ? text + "; set the option \"billing_project\""
                                        : text);
}

}  // namespace partingest::gcs
