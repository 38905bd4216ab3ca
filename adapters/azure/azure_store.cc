#include <algorithm>
#include <azure/storage/blobs/block_blob_client.hpp>
#include <exception>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "azure_options.h"
#include "base/status.h"
#include "client.h"
#include "fmt/format.h"
#include "listing.h"
#include "partingest/azure.h"

namespace partingest {
namespace azure {
namespace {

// The SDK has deadlines but no notion of a stall, so an upload gets time for this rate.
constexpr size_t kSlowestUploadBytesPerSecond = size_t{64} << 10;

class AzureStore final : public ObjectStore {
 public:
  // Without a client, it opens its own at the first request.
  AzureStore(AzureOptions options, std::shared_ptr<sdk::BlobContainerClient> client)
      : options_(std::move(options)),
        secrets_(
            SecretsIn(client ? client->GetUrl() : options_.connection_string + options_.sas_token)),
        client_(std::move(client)) {
    secrets_.push_back(options_.account_key);
  }

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return Attempt("list", request.prefix, [&] { return ListOnce(request); });
  }

  // A hierarchical namespace sorts '/' before every other character. The first answer stands, even
  // if it is "unknown", because a caller must not see it change.
  bool ListsInOrder() const override {
    const std::scoped_lock lock(order_mutex_);
    if (!in_order_.has_value()) {
      in_order_ =
          Attempt("describe", "", [&]() -> absl::StatusOr<bool> {
            return !client_->GetAccountInfo({}, Deadline()).Value.IsHierarchicalNamespaceEnabled;
          }).value_or(false);
    }
    return *in_order_;
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return Attempt("stat", key, [&] { return GetProperties(key); });
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    auto size = Attempt("read", object.key, [&] { return Download(object, offset, out); });
    // If-Match fails for a deleted blob as it does for a replaced one.
    if (!absl::IsAborted(size.status()) || !absl::IsNotFound(Stat(object.key).status()))
      return size;
    return absl::NotFoundError(Label("read", object.key) + ": the blob is gone");
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    absl::Status status = Attempt("write", key, [&] { return Upload(key, data); }).status();
    // Only a blob that exists can fail the condition, be leased or be archived.
    if (!absl::IsAborted(status) && !absl::IsFailedPrecondition(status)) return status;
    return absl::AlreadyExistsError(Label("write", key) + ": the key exists");
  }

  absl::Status Delete(std::string_view key) override {
    const absl::Status status = Attempt("delete", key, [&] { return Remove(key); }).status();
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

 private:
  std::string Label(std::string_view operation, std::string_view key) const {
    return fmt::format("{} az://{}/{}{}", operation, options_.container, options_.root, key);
  }

  // What every call shares: the client, and errors that name the operation and the key.
  template <typename Call>
  std::invoke_result_t<Call> Attempt(std::string_view operation, std::string_view key,
                                     Call call) const {
    absl::Status status = Connect();
    try {
      if (status.ok()) {
        auto result = call();
        if (result.ok()) return result;
        status = result.status();
      }
    } catch (...) {
      status = CaughtStatus(secrets_);
    }
    return internal::Annotate(status, Label(operation, key));
  }

  absl::Status Connect() const {
    const std::scoped_lock lock(mutex_);
    try {
      if (!client_) client_ = OpenClient(options_);
      return absl::OkStatus();
    } catch (const core::Credentials::AuthenticationException&) {
      return CaughtStatus(secrets_);
    } catch (...) {
      // The SDK's own words could quote any part of the setting.
      return absl::InvalidArgumentError("the SDK refuses the endpoint or the connection string");
    }
  }

  core::Context Deadline(absl::Duration extra = absl::ZeroDuration()) const {
    return core::Context(absl::ToChronoTime(absl::Now() + options_.stall_timeout + extra));
  }

  absl::StatusOr<sdk::BlockBlobClient> BlobAt(std::string_view key) const {
    if (key.empty()) return absl::NotFoundError("the key is empty");
    const std::string name = options_.root + std::string(key);
    // These get resolved on the way, so the request would be for another blob.
    const std::string framed = '/' + name + '/';
    if (framed.find("/./") != framed.npos || framed.find("/../") != framed.npos) {
      return absl::UnimplementedError(R"(a URL cannot name a key with a "." or ".." part)");
    }
    return client_->GetBlockBlobClient(name);
  }

  absl::StatusOr<ListPage> ListOnce(const ListRequest& wanted) const {
    sdk::ListBlobsOptions request;
    if (std::string prefix = options_.root + wanted.prefix; !prefix.empty()) {
      request.Prefix = std::move(prefix);
    }
    request.PageSizeHint = std::clamp(wanted.max_entries, 1, 5000);
    request.Include = sdk::Models::ListBlobsIncludeFlags::Metadata;
    if (!wanted.page.empty()) request.ContinuationToken = wanted.page;
    if (wanted.delimited) {
      return ToPage(wanted, options_.root, client_->ListBlobsByHierarchy("/", request, Deadline()));
    }
    // Only a short cut: not every server takes it, and in another order it would skip keys.
    if (wanted.page.empty() && !wanted.start_after.empty() &&
        wanted.start_after.starts_with(wanted.prefix) && ListsInOrder()) {
      request.StartFrom = options_.root + wanted.start_after;
    }
    return ToPage(wanted, options_.root, client_->ListBlobs(request, Deadline()));
  }

  absl::StatusOr<ObjectInfo> GetProperties(std::string_view key) const {
    PARTINGEST_ASSIGN_OR_RETURN(const sdk::BlockBlobClient blob, BlobAt(key));
    const auto answer = blob.GetProperties({}, Deadline());
    const auto& headers = answer.RawResponse->GetHeaders();
    const auto type = headers.find("x-ms-resource-type");
    const bool directory = (type != headers.end() && type->second == "directory") ||
                           HasFolderMark(answer.Value.Metadata);
    if (directory && answer.Value.BlobSize == 0) return absl::NotFoundError("it is a directory");
    return Describe(std::string(key), answer.Value.ETag, answer.Value.BlobSize,
                    answer.Value.LastModified);
  }

  absl::StatusOr<size_t> Download(const ObjectInfo& object, uint64_t offset,
                                  std::span<char> out) const {
    if (out.empty()) return absl::InvalidArgumentError("the range is empty");
    PARTINGEST_ASSIGN_OR_RETURN(const sdk::BlockBlobClient blob, BlobAt(object.key));
    const std::string version = VersionOf(Azure::ETag(object.version));
    sdk::DownloadBlobOptions request;
    request.Range = core::Http::HttpRange{static_cast<int64_t>(offset), std::ssize(out)};
    request.AccessConditions.IfMatch = Azure::ETag('"' + version + '"');
    const auto answer = blob.Download(request, Deadline());
    if (VersionOf(answer.Value.Details.ETag) != version) {
      return absl::AbortedError("another version has replaced it");
    }
    if (std::cmp_not_equal(answer.Value.ContentRange.Offset, offset)) {
      return absl::UnimplementedError("the server ignored the range");
    }
    return Receive(*answer.Value.BodyStream, out);
  }

  absl::StatusOr<size_t> Receive(core::IO::BodyStream& body, std::span<char> out) const {
    size_t done = 0;
    try {
      for (size_t size = 1; size > 0 && done < out.size(); done += size) {
        size = body.Read(reinterpret_cast<uint8_t*>(&out[done]), out.size() - done,
                         WithoutReopening(Deadline()));
      }
    } catch (const std::exception&) {
      if (done == 0) throw;
    }
    if (done == 0) return absl::UnavailableError("the answer is empty");
    return done;
  }

  absl::StatusOr<Azure::ETag> Upload(std::string_view key, std::string_view data) const {
    PARTINGEST_ASSIGN_OR_RETURN(const sdk::BlockBlobClient blob, BlobAt(key));
    core::IO::MemoryBodyStream body(reinterpret_cast<const uint8_t*>(data.data()), data.size());
    sdk::UploadBlockBlobOptions request;
    request.AccessConditions.IfNoneMatch = Azure::ETag::Any();
    const absl::Duration sending = absl::Seconds(data.size() / kSlowestUploadBytesPerSecond);
    return blob.Upload(body, request, Deadline(sending)).Value.ETag;
  }

  absl::StatusOr<bool> Remove(std::string_view key) const {
    PARTINGEST_ASSIGN_OR_RETURN(const sdk::BlockBlobClient blob, BlobAt(key));
    return blob.Delete({}, Deadline()).Value.Deleted;
  }

  const AzureOptions options_;
  std::vector<std::string> secrets_;
  mutable std::mutex mutex_;
  // Set once, under `mutex_`.
  mutable std::shared_ptr<sdk::BlobContainerClient> client_;
  mutable std::mutex order_mutex_;
  mutable std::optional<bool> in_order_;
};

}  // namespace
}  // namespace azure

absl::StatusOr<std::shared_ptr<ObjectStore>> NewAzureStore(AzureOptions options) {
  PARTINGEST_ASSIGN_OR_RETURN(options, azure::Resolve(std::move(options)));
  PARTINGEST_ASSIGN_OR_RETURN(options, azure::ResolveAccount(std::move(options)));
  return std::make_shared<azure::AzureStore>(std::move(options), nullptr);
}

absl::StatusOr<std::shared_ptr<ObjectStore>> NewAzureStore(std::string_view url,
                                                           const AdapterOptions& options) {
  PARTINGEST_ASSIGN_OR_RETURN(AzureOptions parsed, azure::ParseOptions(url, options));
  return NewAzureStore(std::move(parsed));
}

absl::StatusOr<std::shared_ptr<ObjectStore>> NewAzureStore(
    AzureOptions options, std::shared_ptr<Azure::Storage::Blobs::BlobContainerClient> client) {
  if (!client) return absl::InvalidArgumentError("the Azure client is null");
  PARTINGEST_ASSIGN_OR_RETURN(options, azure::Resolve(std::move(options)));
  return std::make_shared<azure::AzureStore>(std::move(options), std::move(client));
}

}  // namespace partingest
