#pragma once

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/sts/STSClient.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "failure.h"

namespace partingest::s3 {

struct Role {
  std::string arn;
  std::string external_id;
  // Default: "partingest".
  std::string session_name;
  // Default: the service's.
  int seconds = 0;
  // If set, the web identity token in this file takes the place of credentials.
  std::string token_file;
  // Of STS. Default: the region's.
  std::string endpoint;
};

// A role's sessions. The SDK's own providers do not say why they failed, and use neither our proxy
// nor our certificates. Thread-safe.
class RoleCredentials final : public Aws::Auth::AWSCredentialsProvider {
 public:
  RoleCredentials(Role role, const std::shared_ptr<AWSCredentialsProvider>& source,
                  const Aws::Client::ClientConfiguration& config);

  const Role& role() const { return role_; }

  // The present session.
  Aws::Auth::AWSCredentials GetAWSCredentials() override;

  // Starts a session unless the present one has time left.
  std::optional<Failure> Renew();

  // Adds what no message may show.
  void AddSecrets(std::vector<std::string>& secrets);

 private:
  std::optional<Failure> Assume();
  std::optional<Failure> AssumeWithToken();
  template <typename Request>
  Request NewRequest() const;
  template <typename Outcome>
  std::optional<Failure> Keep(const Outcome& outcome);

  const Role role_;
  Aws::STS::STSClient sts_;
  std::mutex mutex_;
  Aws::Auth::AWSCredentials session_;
  std::string token_;
};

}  // namespace partingest::s3
