#pragma once

#include <memory>

#include "absl/status/status.h"
#include "failure.h"
#include "s3_options.h"

namespace partingest::s3 {

// An SDK client with what it needs to stay usable. Thread-safe.
class Connection {
 public:
  // Starts the SDK, which may read the profile files and ask the instance's metadata for a region.
  static std::unique_ptr<Connection> Open(const Access& options);
  static std::unique_ptr<Connection> Borrow(std::shared_ptr<Aws::S3::S3Client> client);

  virtual ~Connection() = default;

  // Call it before each request. The SDK would send one unsigned when it has no credentials, and
  // the reason would be lost behind "Access Denied".
  virtual absl::Status Authenticate() = 0;

  virtual const Aws::S3::S3Client& client() const = 0;

  virtual absl::Status Explain(const Failure& failure) = 0;
};

}  // namespace partingest::s3
