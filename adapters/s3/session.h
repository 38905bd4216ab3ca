#pragma once

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/s3/S3ClientConfiguration.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "failure.h"
#include "s3_options.h"

namespace partingest::s3 {

class RoleCredentials;
class SdkUse;

// What a client of any AWS service needs: the running SDK, its settings and credentials. It must
// outlive the client. Thread-safe.
class Session {
 public:
  // Starts the SDK, which may read the profile files and ask the instance's metadata for a region.
  explicit Session(const Access& options);
  ~Session();

  const Aws::S3::S3ClientConfiguration& config() const { return config_; }
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials() const { return credentials_; }

  // See Connection.
  absl::Status Authenticate();
  absl::Status Explain(const Failure& failure);

 private:
  const std::unique_ptr<SdkUse> use_;
  const Aws::S3::S3ClientConfiguration config_;
  // What FindIdentity gave.
  absl::Status found_;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> keys_;
  std::string without_keys_;
  std::vector<std::shared_ptr<RoleCredentials>> roles_;
  // The last of those, which signs requests.
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials_;
};

// Whether exit() has begun to take apart what the SDK stands on, OpenSSL above all.
bool ProcessIsExiting();

// For a session and its client. In a static variable they outlive parts of the SDK, so the system
// cleans up for them.
struct DeleteUnlessExiting {
  template <typename T>
  void operator()(T* object) const {
    if (!ProcessIsExiting()) delete object;
  }
};

}  // namespace partingest::s3
