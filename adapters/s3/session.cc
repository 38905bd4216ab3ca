#include "session.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/platform/Environment.h>
#include <aws/identity-management/auth/STSProfileCredentialsProvider.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::s3 {

using Aws::Auth::AWSCredentials;
using Aws::Auth::AWSCredentialsProvider;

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

// The SDK's provider for roles does not say why it failed.
class RoleCredentials final : public AWSCredentialsProvider {
 public:
  RoleCredentials(const S3Options& options, const std::shared_ptr<AWSCredentialsProvider>& source,
                  const Aws::Client::ClientConfiguration& config)
      : sts_(source, config) {
    request_.SetRoleArn(options.role_arn);
    request_.SetRoleSessionName(options.role_session_name.empty() ? "partingest"
                                                                  : options.role_session_name);
    if (!options.external_id.empty()) request_.SetExternalId(options.external_id);
  }

  AWSCredentials GetAWSCredentials() override {
    const std::scoped_lock lock(mutex_);
    return session_;
  }

  // Starts a session unless the present one has time left.
  std::optional<Failure> Renew() {
    const std::scoped_lock lock(mutex_);
    if (LastsFor(std::chrono::minutes(5))) return std::nullopt;
    const auto outcome = sts_.AssumeRole(request_);
    if (!outcome.IsSuccess()) {
      if (LastsFor(std::chrono::minutes(1))) return std::nullopt;
      return Failure::From(outcome.GetError());
    }
    const auto& given = outcome.GetResult().GetCredentials();
    if (given.GetAccessKeyId().empty()) return Failure{.message = "the answer has no credentials"};
    session_ = AWSCredentials(given.GetAccessKeyId(), given.GetSecretAccessKey(),
                              given.GetSessionToken(), given.GetExpiration());
    return std::nullopt;
  }

 private:
  bool LastsFor(std::chrono::minutes time) const {
    return !session_.IsEmpty() && session_.GetExpiration() > Aws::Utils::DateTime::Now() + time;
  }

  Aws::STS::STSClient sts_;
  Aws::STS::Model::AssumeRoleRequest request_;
  std::mutex mutex_;
  AWSCredentials session_;
};

namespace {

// A profile that is asked for by name is the only source, even beside keys in the environment.
class ProfileCredentials final : public Aws::Auth::AWSCredentialsProviderChain {
 public:
  explicit ProfileCredentials(const Aws::String& name) {
    AddProvider(std::make_shared<Aws::Auth::STSProfileCredentialsProvider>(name));
    AddProvider(std::make_shared<Aws::Auth::ProfileConfigFileAWSCredentialsProvider>(name.c_str()));
    AddProvider(std::make_shared<Aws::Auth::SSOCredentialsProvider>(name));
  }
};

Aws::String EndpointOf(const S3Options& options) {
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

Aws::S3::S3ClientConfiguration Configure(const S3Options& options) {
  const Aws::String endpoint = EndpointOf(options);
  // The constructor asks the instance's metadata for a region, which takes seconds outside AWS.
  const bool skip_metadata = !options.region.empty() || !endpoint.empty() || options.anonymous;
  auto config = options.profile.empty()
                    ? Aws::S3::S3ClientConfiguration(
                          Aws::Client::ClientConfigurationInitValues{skip_metadata})
                    : Aws::S3::S3ClientConfiguration(options.profile.c_str(), skip_metadata);
  if (!options.region.empty()) config.region = options.region;
  config.endpointOverride = endpoint;
  config.useVirtualAddressing = endpoint.empty();
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  // They are opened as needed, and the callers' threads are the real limit.
  config.maxConnections = 4096;
  config.connectTimeoutMs = absl::ToInt64Milliseconds(options.connect_timeout);
  config.requestTimeoutMs = absl::ToInt64Milliseconds(options.stall_timeout);
  config.disableExpectHeader = true;
  SetImdsFlags(config);
  config.allowSystemProxy = !endpoint.starts_with("http://");
  config.caFile = Aws::Environment::GetEnv("AWS_CA_BUNDLE");
  // Many other servers refuse the SDK's trailing checksums.
  config.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  config.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return config;
}

std::shared_ptr<AWSCredentialsProvider> FindCredentials(const S3Options& options) {
  if (options.anonymous) return std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
  if (!options.vended_key_id.empty()) {
    return std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
        options.vended_key_id, options.vended_secret, options.vended_token);
  }
  if (!options.profile.empty()) return std::make_shared<ProfileCredentials>(options.profile);
  return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
}

}  // namespace

// The first call must follow InitAPI: handlers run last to first, and this one has to run before
// those of the libraries.
bool ProcessIsExiting() {
  static std::atomic<bool> exiting = false;
  [[maybe_unused]] static const int registered = std::atexit([] { exiting = true; });
  return exiting;
}

Session::Session(S3Options options)
    : options_(std::move(options)),
      use_(std::make_unique<SdkUse>()),
      config_(Configure(options_)),
      source_(FindCredentials(options_)) {
  ProcessIsExiting();
  if (options_.role_arn.empty()) return;
  Aws::S3::S3ClientConfiguration sts = config_;
  sts.endpointOverride = options_.sts_endpoint.empty() ? options_.endpoint : options_.sts_endpoint;
  role_ = std::make_shared<RoleCredentials>(options_, source_, sts);
}

Session::~Session() = default;

std::shared_ptr<AWSCredentialsProvider> Session::credentials() const {
  return role_ ? role_ : source_;
}

absl::Status Session::Authenticate() {
  if (options_.anonymous) return absl::OkStatus();
  if (source_->GetAWSCredentials().IsEmpty()) return NoCredentials();
  const std::optional<Failure> failure = role_ ? role_->Renew() : std::nullopt;
  if (!failure) return absl::OkStatus();
  absl::Status status = Explain(*failure);
  // Callers would take these two for news of the object.
  if (absl::IsNotFound(status) || absl::IsAborted(status)) {
    status = absl::UnauthenticatedError(status.message());
  }
  return internal::Annotate(status, "assume role " + options_.role_arn);
}

absl::Status Session::Explain(const Failure& failure) {
  std::vector<std::string> secrets = {options_.external_id};
  for (const AWSCredentials& credentials :
       {source_->GetAWSCredentials(), role_ ? role_->GetAWSCredentials() : AWSCredentials()}) {
    secrets.emplace_back(credentials.GetAWSSecretKey());
    secrets.emplace_back(credentials.GetSessionToken());
  }
  return ToStatus(failure, secrets);
}

absl::Status Session::NoCredentials() const {
  if (!options_.profile.empty()) {
    return absl::UnauthenticatedError(
        fmt::format("the AWS profile \"{}\" is missing or gave no credentials", options_.profile));
  }
  return absl::UnauthenticatedError(
      "found no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, the option "
      "\"profile\" or, for a public bucket, the option \"anonymous\"");
}

}  // namespace partingest::s3
