#include <algorithm>
#include <exception>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "client.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "gcs_options.h"
#include "partingest/gcs.h"

namespace partingest {
namespace gcs {
namespace {

// The SDK drops what a failed read had received, so a range is taken in pieces.
constexpr size_t kPieceSize = size_t{128} << 10;

cloud::Options OneAttempt() {
  return cloud::Options().set<sdk::RetryPolicyOption>(sdk::LimitedErrorCountRetryPolicy(0).clone());
}

absl::StatusOr<ObjectInfo> Describe(std::string key, const sdk::ObjectMetadata& object) {
  if (object.generation() == 0) {
    return absl::UnknownError(fmt::format("the server gave no generation for {}", key));
  }
  // The time of this generation: `updated` moves with every edit of the metadata.
  return ObjectInfo{.key = std::move(key),
                    .version = std::to_string(object.generation()),
                    .size = object.size(),
                    .modified = absl::FromChrono(object.time_created())};
}

std::string HeaderOf(const sdk::ObjectReadStream& stream, const std::string& name) {
  const auto found = stream.headers().find(name);
  return found == stream.headers().end() ? "" : found->second;
}

// Makes sure that the stream's next byte is the stored one at `offset`.
absl::Status Position(sdk::ObjectReadStream& stream, uint64_t offset) {
  const std::string range = HeaderOf(stream, "content-range");
  const bool lost_encoding = range.empty() &&
                             HeaderOf(stream, "x-goog-stored-content-encoding") == "gzip" &&
                             HeaderOf(stream, "content-encoding") != "gzip";
  if (lost_encoding ||
      HeaderOf(stream, "x-guploader-response-body-transformations") == "gunzipped") {
    return absl::UnimplementedError(std::string(internal::kRecodedByServer));
  }
  if (range.starts_with(fmt::format("bytes {}-", offset))) return absl::OkStatus();
  if (!range.empty() || !stream.generation()) {
    return absl::UnavailableError("the answer is not the range that was asked for");
  }
  // GCS may ignore the range of an object that has a Content-Encoding, and send it all.
  stream.ignore(static_cast<std::streamsize>(offset));
  return absl::OkStatus();
}

class GcsStore final : public ObjectStore {
 public:
  // Without a client, it opens its own at the first request.
  GcsStore(Access options, std::shared_ptr<sdk::Client> client)
      : options_(std::move(options)), client_(std::move(client)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return Attempt("list", request.prefix, [&] { return ListOnce(request); });
  }

  bool SeeksInListings() const override { return true; }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return Attempt("stat", key, [&] { return GetMetadata(key); });
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    return Attempt("read", object.key, [&] { return Download(object, offset, out); });
  }

  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    return Attempt("read", object.key, [&] { return DownloadWhole(object, take); }).status();
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    return Attempt("write", key, [&] { return Insert(key, data); }).status();
  }

  absl::Status Delete(std::string_view key) override {
    const absl::Status status = Attempt("delete", key, [&] { return Remove(key); }).status();
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

 private:
  // What every call shares: the client, and errors that name the operation and the key.
  template <typename Call>
  std::invoke_result_t<Call> Attempt(std::string_view operation, std::string_view key, Call call) {
    absl::Status status;
    try {
      status = Connect();
      if (status.ok()) {
        auto result = call();
        if (result.ok()) return result;
        status = result.status();
      }
    } catch (const std::exception& exception) {
      status = absl::InternalError(exception.what());
    }
    return internal::Annotate(
        status, fmt::format("{} gs://{}/{}", operation, options_.bucket, NameOf(key)));
  }

  absl::Status Connect() {
    const std::scoped_lock lock(mutex_);
    if (client_) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(client_, OpenClient(options_));
    return absl::OkStatus();
  }

  std::string NameOf(std::string_view key) const { return options_.root + std::string(key); }

  sdk::UserProject Payer() const {
    return options_.billing_project.empty() ? sdk::UserProject()
                                            : sdk::UserProject(options_.billing_project);
  }

  // The client's own iterator hides page tokens and fetches as many pages as it likes, so this
  // calls the connection beneath it.
  cloud::StatusOr<sdk::internal::ListObjectsResponse> FetchPage(const ListRequest& wanted) {
    sdk::internal::ListObjectsRequest request(options_.bucket);
    request.set_multiple_options(
        sdk::Prefix(NameOf(wanted.prefix)),
        sdk::MaxResults(std::clamp(wanted.max_entries, 1, 1000)),
        sdk::Fields("items(name,generation,size,timeCreated),prefixes,nextPageToken"), Payer());
    if (wanted.delimited) request.set_option(sdk::Delimiter("/"));
    if (!wanted.start_after.empty())
      request.set_option(sdk::StartOffset(NameOf(wanted.start_after)));
    request.set_page_token(wanted.page);
    const auto connection = sdk::internal::ClientImplDetails::GetConnection(*client_);
    const cloud::internal::OptionsSpan span(
        cloud::internal::MergeOptions(OneAttempt(), connection->options()));
    return connection->ListObjects(request);
  }

  absl::StatusOr<ListPage> ListOnce(const ListRequest& wanted) {
    const auto answer = FetchPage(wanted);
    if (!answer) return ToStatus(answer.status());
    const std::string prefix = NameOf(wanted.prefix);
    ListPage page = {.next_page = answer->next_page_token};
    for (const sdk::ObjectMetadata& item : answer->items) {
      if (!item.name().starts_with(prefix)) continue;
      std::string key = item.name().substr(options_.root.size());
      // startOffset is inclusive. This also drops the root's own placeholder, whose key is empty.
      if (key <= wanted.start_after) continue;
      PARTINGEST_ASSIGN_OR_RETURN(page.objects.emplace_back(), Describe(std::move(key), item));
    }
    for (const std::string& name : answer->prefixes) {
      if (name.starts_with(prefix)) page.prefixes.push_back(name.substr(options_.root.size()));
    }
    if (page.next_page.empty() || page.next_page != wanted.page) return page;
    return absl::UnavailableError("the listing repeats its page token");
  }

  absl::StatusOr<ObjectInfo> GetMetadata(std::string_view key) {
    if (key.empty()) return absl::NotFoundError("the key is empty");
    const auto object =
        client_->GetObjectMetadata(options_.bucket, NameOf(key), Payer(), OneAttempt());
    if (!object) return ToStatus(object.status());
    return Describe(std::string(key), *object);
  }

  absl::StatusOr<sdk::ObjectReadStream> Open(const ObjectInfo& object, const auto&... settings) {
    int64_t generation = 0;
    if (!absl::SimpleAtoi(object.version, &generation) || generation == 0) {
      return absl::AbortedError("the version is not one of its generations");
    }
    // A precondition rather than `generation`, which would go on reading a replaced object in a
    // versioned bucket, and call it missing in any other.
    sdk::ObjectReadStream stream =
        client_->ReadObject(options_.bucket, NameOf(object.key), sdk::IfGenerationMatch(generation),
                            settings..., Payer(), OneAttempt());
    if (!stream.status().ok()) return ToStatus(stream.status());
    if (stream.generation() && *stream.generation() != generation) {
      return absl::AbortedError("another generation has replaced it");
    }
    return stream;
  }

  absl::StatusOr<size_t> Download(const ObjectInfo& object, uint64_t offset, std::span<char> out) {
    if (out.empty()) return absl::InvalidArgumentError("the range is empty");
    const auto begin = static_cast<int64_t>(offset);
    PARTINGEST_ASSIGN_OR_RETURN(
        sdk::ObjectReadStream stream,
        Open(object, sdk::ReadRange(begin, begin + std::ssize(out)), sdk::AcceptEncodingGzip()));
    PARTINGEST_RETURN_IF_ERROR(Position(stream, offset));
    size_t done = 0;
    while (done < out.size() && stream.good()) {
      stream.read(&out[done],
                  static_cast<std::streamsize>(std::min(kPieceSize, out.size() - done)));
      done += stream.gcount();
    }
    if (done > 0) return done;
    return stream.status().ok() ? absl::UnavailableError("the answer is empty")
                                : ToStatus(stream.status());
  }

  absl::StatusOr<bool> DownloadWhole(const ObjectInfo& object,
                                     absl::FunctionRef<absl::Status(std::string_view)> take) {
    // The checksum that GCS sends is that of the stored bytes.
    PARTINGEST_ASSIGN_OR_RETURN(sdk::ObjectReadStream stream,
                                Open(object, sdk::DisableCrc32cChecksum(true)));
    if (!stream.generation()) return absl::UnavailableError("the answer is not the object");
    std::string piece(kPieceSize, '\0');
    while (stream.good()) {
      stream.read(piece.data(), std::ssize(piece));
      if (!stream.status().ok()) return ToStatus(stream.status());
      PARTINGEST_RETURN_IF_ERROR(take({piece.data(), static_cast<size_t>(stream.gcount())}));
    }
    return true;
  }

  absl::StatusOr<sdk::ObjectMetadata> Insert(std::string_view key, std::string_view data) {
    if (key.empty()) return absl::InvalidArgumentError("the key is empty");
    auto object = client_->InsertObject(options_.bucket, NameOf(key), internal::ToAbsl(data),
                                        sdk::IfGenerationMatch(0), Payer(), OneAttempt());
    if (object) return *std::move(object);
    const absl::Status status = ToStatus(object.status());
    return absl::IsAborted(status) ? absl::AlreadyExistsError("the key exists") : status;
  }

  absl::StatusOr<bool> Remove(std::string_view key) {
    if (key.empty()) return absl::NotFoundError("the key is empty");
    const auto status = client_->DeleteObject(options_.bucket, NameOf(key), Payer(), OneAttempt());
    if (!status.ok()) return ToStatus(status);
    return true;
  }

  const Access options_;
  std::mutex mutex_;
  // Set once, under `mutex_`.
  std::shared_ptr<sdk::Client> client_;
};

absl::StatusOr<std::shared_ptr<ObjectStore>> NewStore(Access access,
                                                      std::shared_ptr<sdk::Client> client) {
  PARTINGEST_ASSIGN_OR_RETURN(access, Resolve(std::move(access)));
  return std::make_shared<GcsStore>(std::move(access), std::move(client));
}

}  // namespace
}  // namespace gcs

absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(GcsOptions options) {
  return gcs::NewStore({std::move(options)}, nullptr);
}

absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(std::string_view url,
                                                         const AdapterOptions& options) {
  PARTINGEST_ASSIGN_OR_RETURN(gcs::Access access, gcs::ParseOptions(url, options));
  return gcs::NewStore(std::move(access), nullptr);
}

template <typename Client>
absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(GcsOptions options,
                                                         std::shared_ptr<Client> client) {
  if (!client) return absl::InvalidArgumentError("the GCS client is null");
  return gcs::NewStore({std::move(options)}, std::move(client));
}

template absl::StatusOr<std::shared_ptr<ObjectStore>> NewGcsStore(
    GcsOptions options, std::shared_ptr<gcs::sdk::Client> client);

}  // namespace partingest
