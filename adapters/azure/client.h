#pragma once

#include <azure/storage/blobs/blob_container_client.hpp>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "partingest/azure.h"

namespace partingest::azure {

namespace core = ::Azure::Core;
namespace sdk = ::Azure::Storage::Blobs;

// For any client of the SDK: it trusts the host's certificates.
std::shared_ptr<core::Http::HttpTransport> NewTransport(const AzureOptions& options);

// The SDK's DefaultAzureCredential, on that transport. Throws; so does its use, and only
// CaughtStatus knows every type.
std::shared_ptr<core::Credentials::TokenCredential> NewDefaultCredential(
    const AzureOptions& options);

// A client that makes one attempt at each request, from resolved options. Throws.
std::shared_ptr<sdk::BlobContainerClient> OpenClient(const AzureOptions& options);

// The SDK reopens a broken download whatever its retry options say. With this context, a client
// from OpenClient does not.
core::Context WithoutReopening(const core::Context& context);

// The exception that is being handled, with the code that errors.h gives it. A false condition is
// kAborted.
absl::Status CaughtStatus(std::span<const std::string> secrets);

}  // namespace partingest::azure
