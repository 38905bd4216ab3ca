#pragma once

#include <google/cloud/storage/client.h>

#include <memory>

#include "absl/status/statusor.h"
#include "gcs_options.h"

namespace partingest::gcs {

namespace cloud = ::google::cloud;
namespace sdk = ::google::cloud::storage;

// Reads the credentials file, if there is one.
absl::StatusOr<std::shared_ptr<sdk::Client>> OpenClient(const Access& options);

// The SDK's failure with the code that errors.h gives it. A false precondition is kAborted.
absl::Status ToStatus(const cloud::Status& failure);

}  // namespace partingest::gcs
