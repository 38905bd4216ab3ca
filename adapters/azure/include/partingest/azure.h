#pragma once

// Azure Blob Storage as an ObjectStore. A version is an ETag. The directories of an account with a
// hierarchical namespace are not objects.
//
// The first call of ListsInOrder asks the service whether the account has such a namespace, and the
// store promises order only if the answer is no.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"
#include "partingest/options.h"

namespace Azure::Storage::Blobs {
class BlobContainerClient;
}  // namespace Azure::Storage::Blobs

namespace partingest {

class Registry;

// After `container` and `root`, these are the names in a pipeline file's `source.options`.
struct AzureOptions {
  std::string container;
  // The folder that keys are relative to, with or without its last '/'. Empty: the whole container.
  std::string root;

  // Default: AZURE_STORAGE_ACCOUNT.
  std::string account;
  // The account's blob service. Default: "https://ACCOUNT.blob.core.windows.net".
  std::string endpoint;

  // Set at most one of these four. With none, the store uses the first of these variables that is
  // set: AZURE_STORAGE_CONNECTION_STRING (unless `account` or `endpoint` is given),
  // AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN. Failing that, it uses the SDK's
  // DefaultAzureCredential. A connection string names the account and endpoint itself.
  std::string connection_string;
  std::string account_key;
  std::string sas_token;
  bool anonymous = false;

  absl::Duration connect_timeout = absl::Seconds(10);
  // A request is given up when its answer, or the next bytes of a blob, take this long.
  absl::Duration stall_timeout = absl::Seconds(30);
};

// These do no I/O. kInvalidArgument names the setting.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewAzureStore(AzureOptions options);

// From "az://container/root", where the root is not percent-encoded, and options as text.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewAzureStore(std::string_view url,
                                                           const AdapterOptions& options = {});

// Uses your own client. Only `root` and `stall_timeout` then apply, and `container` appears only in
// messages. Turn the client's retries off, since the pipeline has its own.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewAzureStore(
    AzureOptions options, std::shared_ptr<Azure::Storage::Blobs::BlobContainerClient> client);

// Adds the scheme "az", and the queues of azure_queue.h for such sources.
void RegisterAzure(Registry& registry);

}  // namespace partingest
