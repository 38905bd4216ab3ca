#include "role.h"

#include <aws/sts/model/AssumeRoleRequest.h>
#include <aws/sts/model/AssumeRoleWithWebIdentityRequest.h>

#include <chrono>
#include <fstream>
#include <utility>

#include "fmt/format.h"

namespace partingest::s3 {
namespace {

Aws::Client::ClientConfiguration ConfigureSts(Aws::Client::ClientConfiguration config,
                                              const std::string& endpoint) {
  config.endpointOverride = endpoint;
  config.allowSystemProxy = !endpoint.starts_with("http://");
  return config;
}

bool LastsFor(const Aws::Auth::AWSCredentials& session, std::chrono::minutes time) {
  return !session.IsEmpty() && session.GetExpiration() > Aws::Utils::DateTime::Now() + time;
}

}  // namespace

RoleCredentials::RoleCredentials(Role role, const std::shared_ptr<AWSCredentialsProvider>& source,
                                 const Aws::Client::ClientConfiguration& config)
    : role_(std::move(role)), sts_(source, ConfigureSts(config, role_.endpoint)) {}

Aws::Auth::AWSCredentials RoleCredentials::GetAWSCredentials() {
  const std::scoped_lock lock(mutex_);
  return session_;
}

std::optional<Failure> RoleCredentials::Renew() {
  const std::scoped_lock lock(mutex_);
  if (LastsFor(session_, std::chrono::minutes(5))) return std::nullopt;
  std::optional<Failure> failure = role_.token_file.empty() ? Assume() : AssumeWithToken();
  return LastsFor(session_, std::chrono::minutes(1)) ? std::nullopt : std::move(failure);
}

void RoleCredentials::AddSecrets(std::vector<std::string>& secrets) {
  const std::scoped_lock lock(mutex_);
  secrets.insert(secrets.end(), {role_.external_id, token_, session_.GetAWSSecretKey(),
                                 session_.GetSessionToken()});
}

template <typename Request>
Request RoleCredentials::NewRequest() const {
  Request request;
  request.SetRoleArn(role_.arn);
  request.SetRoleSessionName(role_.session_name.empty() ? "partingest" : role_.session_name);
  if (role_.seconds > 0) request.SetDurationSeconds(role_.seconds);
  return request;
}

template <typename Outcome>
std::optional<Failure> RoleCredentials::Keep(const Outcome& outcome) {
  if (!outcome.IsSuccess()) return Failure::From(outcome.GetError());
  const auto& given = outcome.GetResult().GetCredentials();
  if (given.GetAccessKeyId().empty()) return Failure{.message = "the answer has no credentials"};
  session_ = Aws::Auth::AWSCredentials(given.GetAccessKeyId(), given.GetSecretAccessKey(),
                                       given.GetSessionToken(), given.GetExpiration());
  return std::nullopt;
}

std::optional<Failure> RoleCredentials::Assume() {
  auto request = NewRequest<Aws::STS::Model::AssumeRoleRequest>();
  if (!role_.external_id.empty()) request.SetExternalId(role_.external_id);
  return Keep(sts_.AssumeRole(request));
}

std::optional<Failure> RoleCredentials::AssumeWithToken() {
  // Kubernetes replaces the file before its token expires.
  if (std::ifstream file(role_.token_file); !(file >> token_)) {
    return Failure{
        .name = "InvalidIdentityToken",
        .message = fmt::format("the web identity token file {} is missing, unreadable or empty",
                               role_.token_file)};
  }
  auto request = NewRequest<Aws::STS::Model::AssumeRoleWithWebIdentityRequest>();
  request.SetWebIdentityToken(token_);
  return Keep(sts_.AssumeRoleWithWebIdentity(request));
}

}  // namespace partingest::s3
