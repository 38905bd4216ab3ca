#include "session.h"

#include <aws/core/Aws.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/platform/Environment.h>

#include <atomic>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "identity.h"
#include "role.h"
#include "s3_options.h"

namespace partingest::s3 {

using Aws::Auth::AWSCredentials;

// One count of the SDK's own reference count.
class SdkUse {
 public:
  SdkUse() {
    // Otherwise a request for "a//b" asks for "a/b".
    options_.httpOptions.preservePathSeparators = true;
    Aws::InitAPI(options_);
  }
  SdkUse(const SdkUse&) = delete;
  SdkUse& operator=(const SdkUse&) = delete;
  ~SdkUse() { Aws::ShutdownAPI(options_); }

 private:
  Aws::SDKOptions options_;
};

namespace {

Aws::String EndpointOf(const Access& options) {
  if (!options.endpoint.empty()) return options.endpoint;
  const Aws::String own = Aws::Environment::GetEnv("AWS_ENDPOINT_URL_S3");
  return own.empty() ? Aws::Environment::GetEnv("AWS_ENDPOINT_URL") : own;
}

// Recent SDKs copy these without having set them. Credentials are not found through this config.
void SetImdsFlags(auto& config) {
  if constexpr (requires { config.credentialProviderConfig.imdsConfig.disableImds; }) {
    config.credentialProviderConfig.imdsConfig.disableImds = true;
    config.credentialProviderConfig.imdsConfig.disableImdsV1 = true;
  }
}

Aws::S3::S3ClientConfiguration Configure(const Access& options) {
  const Aws::String endpoint = EndpointOf(options);
  // The constructor asks the instance's metadata for a region, which takes seconds outside AWS.
  const bool skip_metadata = !options.region.empty() || !endpoint.empty() || options.anonymous;
  auto config = options.profile.empty()
                    ? Aws::S3::S3ClientConfiguration(
                          Aws::Client::ClientConfigurationInitValues{skip_metadata})
                    : Aws::S3::S3ClientConfiguration(options.profile.c_str(), skip_metadata);
  if (!options.region.empty()) config.region = options.region;
  config.endpointOverride = endpoint;
  config.useVirtualAddressing = endpoint.empty() || options.virtual_hosted;
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  // They are opened as needed, and the callers' threads are the real limit.
  config.maxConnections = 4096;
  config.connectTimeoutMs = absl::ToInt64Milliseconds(options.connect_timeout);
  config.requestTimeoutMs = absl::ToInt64Milliseconds(options.stall_timeout);
  config.disableExpectHeader = true;
  SetImdsFlags(config);
  config.allowSystemProxy = !endpoint.starts_with("http://");
  const internal::Certificates trusted = TrustedCertificates();
  config.caFile = trusted.file;
  config.caPath = trusted.folder;
  // Many other servers refuse the SDK's trailing checksums.
  config.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  config.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return config;
}

}  // namespace

// The first call must follow InitAPI: handlers run last to first, and this one has to run before
// those of the libraries.
bool ProcessIsExiting() {
  static std::atomic<bool> exiting = false;
  [[maybe_unused]] static const int registered = std::atexit([] { exiting = true; });
  return exiting;
}

Session::Session(const Access& options)
    : use_(std::make_unique<SdkUse>()),
      config_(Configure(options)),
      credentials_(std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>()) {
  ProcessIsExiting();
  absl::StatusOr<Identity> identity = FindIdentity(options, config_);
  found_ = identity.status();
  if (!identity.ok()) return;
  keys_ = std::move(identity->keys);
  without_keys_ = std::move(identity->without_keys);
  if (keys_) credentials_ = keys_;
  for (Role& role : identity->roles) {
    credentials_ = roles_.emplace_back(
        std::make_shared<RoleCredentials>(std::move(role), credentials_, config_));
  }
}

Session::~Session() = default;

absl::Status Session::Authenticate() {
  PARTINGEST_RETURN_IF_ERROR(found_);
  if (keys_ && keys_->GetAWSCredentials().IsEmpty())
    return absl::UnauthenticatedError(without_keys_);
  for (const std::shared_ptr<RoleCredentials>& role : roles_) {
    const std::optional<Failure> failure = role->Renew();
    if (!failure) continue;
    absl::Status status = Explain(*failure);
    // Callers would take these two for news of the object.
    if (absl::IsNotFound(status) || absl::IsAborted(status)) {
      status = absl::UnauthenticatedError(status.message());
    }
    return internal::Annotate(status, "assume role " + role->role().arn);
  }
  return absl::OkStatus();
}

absl::Status Session::Explain(const Failure& failure) {
  const AWSCredentials keys = keys_ ? keys_->GetAWSCredentials() : AWSCredentials();
  std::vector<std::string> secrets = {keys.GetAWSSecretKey(), keys.GetSessionToken()};
  for (const std::shared_ptr<RoleCredentials>& role : roles_) role->AddSecrets(secrets);
  return ToStatus(failure, secrets);
}

}  // namespace partingest::s3
