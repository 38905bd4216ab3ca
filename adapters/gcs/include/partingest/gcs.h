#pragma once

// Google Cloud Storage as an ObjectStore. A version is a generation, and an object's bytes are the
// stored ones even if its Content-Encoding is gzip.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"
#include "partingest/options.h"

namespace partingest {

class Registry;

// After `bucket` and `root`, these are the names in a pipeline file's `source.options`.
struct GcsOptions {
  std::string bucket;
  // The folder that keys are relative to, with or without its last '/'. Empty: the whole bucket.
  std::string root;
  // The project that pays for the requests, which a Requester Pays bucket needs.
  std::string billing_project;

  // Another server of the JSON API, such as "http://127.0.0.1:4443". The SDK prefers the variable
  // CLOUD_STORAGE_EMULATOR_ENDPOINT.
  std::string endpoint;

  // A service account's JSON key. Default: Application Default Credentials.
  std::string credentials_file;
  // Sends no credentials, for a public bucket.
  bool anonymous = false;

  // A request is given up when connecting takes this long, or no byte has moved for this long.
  absl::Duration stall_timeout = absl::Seconds(30);
};

// These do no I/O. kInvalidArgument names the setting.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(GcsOptions options);

// From "gs://bucket/root", where the root is not percent-encoded, and options as text.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(std::string_view url,
                                                         const AdapterOptions& options = {});

// Uses your own client. Only `bucket`, `root` and `billing_project` then apply. The store turns the
// client's retries off for its own calls. Give the client a pool of as many connections as
// `limits.requests`.
//
// `Client` must be google::cloud::storage::Client, which cannot be declared here: its namespace is
// named after the SDK's version.
template <typename Client>
absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(GcsOptions options,
                                                         std::shared_ptr<Client> client);

// Adds the scheme "gs".
void RegisterGcs(Registry& registry);

}  // namespace partingest
