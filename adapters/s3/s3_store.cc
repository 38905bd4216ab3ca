#include <aws/core/http/HttpResponse.h>
#include <aws/core/http/URI.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "base/percent_decode.h"
#include "base/status.h"
#include "connection.h"
#include "fmt/format.h"
#include "partingest/s3.h"
#include "range_receiver.h"
#include "s3_options.h"

namespace partingest {
namespace s3 {
namespace {

namespace model = Aws::S3::Model;

// From a listing's entry or the answer to a HEAD.
template <typename Source>
absl::StatusOr<ObjectInfo> Describe(std::string key, const Source& source, int64_t size) {
  std::string version = VersionOfETag(source.GetETag());
  // Some servers give folder placeholders no ETag. An empty object is never read.
  if (version.empty() && size == 0) version = "empty";
  if (version.empty() || size < 0) {
    return absl::UnknownError(fmt::format("the server gave no ETag or size for {}", key));
  }
  // Whole seconds, because a HEAD tells no more and must agree with a listing.
  return ObjectInfo{.key = std::move(key),
                    .version = std::move(version),
                    .size = static_cast<uint64_t>(size),
                    .modified = absl::FromUnixSeconds(source.GetLastModified().Seconds())};
}

// A server that does not know encoding-type sends names as they are.
std::string ListedName(const model::ListObjectsV2Result& result, std::string name) {
  if (result.GetEncodingType() != model::EncodingType::url) return name;
  std::ranges::replace(name, '+', ' ');
  return internal::PercentDecode(name);
}

RangeReceiver::Headers HeadersOf(const Aws::Http::HttpResponse& response) {
  const auto header = [&](const char* name) {
    return response.HasHeader(name) ? std::string(response.GetHeader(name)) : "";
  };
  return {.status = static_cast<int>(response.GetResponseCode()),
          .etag = header("etag"),
          .content_range = header("content-range"),
          .content_length = header("content-length"),
          .transformations = header("x-guploader-response-body-transformations")};
}

class S3Store final : public ObjectStore {
 public:
  // Without a connection, it opens its own at the first request.
  S3Store(Access options, std::unique_ptr<Connection> connection)
      : options_(std::move(options)), connection_(std::move(connection)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return Attempt("list", request.prefix, [&] { return ListOnce(request); });
  }

  bool ListsInOrder() const override { return !IsDirectoryBucket(); }
  bool SeeksInListings() const override { return !IsDirectoryBucket(); }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return Attempt("stat", key, [&] { return Head(key); });
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    return Attempt("read", object.key, [&] { return Get(object, offset, out); });
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    return Attempt("write", key, [&] { return Put(key, data); });
  }

  absl::Status Delete(std::string_view key) override {
    const absl::Status status = Attempt("delete", key, [&] { return Remove(key); });
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

 private:
  bool IsDirectoryBucket() const { return options_.bucket.ends_with("--x-s3"); }

  static absl::Status StatusIn(const absl::Status& status) { return status; }
  template <typename T>
  static const absl::Status& StatusIn(const absl::StatusOr<T>& result) {
    return result.status();
  }

  // What every call shares: the connection, and errors that name the operation and the key.
  template <typename Call>
  std::invoke_result_t<Call> Attempt(std::string_view operation, std::string_view key, Call call) {
    absl::Status status;
    try {
      status = Connect().Authenticate();
      if (status.ok()) {
        auto result = call();
        if (result.ok()) return result;
        status = StatusIn(result);
      }
    } catch (const std::exception& exception) {
      status = absl::InternalError(exception.what());
    }
    return internal::Annotate(
        status, fmt::format("{} s3://{}/{}{}", operation, options_.bucket, options_.root, key));
  }

  Connection& Connect() {
    const std::scoped_lock lock(mutex_);
    if (!connection_) connection_ = Connection::Open(options_);
    return *connection_;
  }

  template <typename Outcome>
  absl::Status ErrorOf(const Outcome& outcome) {
    absl::Status status = connection_->Explain(Failure::From(outcome.GetError()));
    if (!absl::IsPermissionDenied(status) || options_.requester_pays) return status;
    return absl::PermissionDeniedError(fmt::format(
        "{}; check the permissions, and whether the bucket needs the option \"requester_pays\"",
        internal::Message(status)));
  }

  template <typename Request>
  Request NewRequest() const {
    Request request;
    request.SetBucket(options_.bucket);
    if (options_.requester_pays) request.SetRequestPayer(model::RequestPayer::requester);
    return request;
  }

  template <typename Request>
  absl::StatusOr<Request> NewRequestFor(std::string_view key) const {
    const std::string path = options_.root + std::string(key);
    if (path.empty()) return absl::NotFoundError("the key is empty");
    if (!Aws::Http::s_preservePathSeparators &&
        (path.starts_with('/') || path.find("//") != path.npos)) {
      return absl::UnimplementedError(
          "the AWS SDK would drop a '/' of this key; call Aws::InitAPI with "
          "httpOptions.preservePathSeparators");
    }
    // curl resolves these, so the request would be for another key, perhaps outside the root.
    const std::string framed = '/' + path + '/';
    if (framed.find("/./") != framed.npos || framed.find("/../") != framed.npos) {
      return absl::UnimplementedError(
          R"(the AWS SDK cannot ask for a key with a "." or ".." part)");
    }
    auto request = NewRequest<Request>();
    request.SetKey(path);
    return request;
  }

  model::ListObjectsV2Request NewListRequest(const ListRequest& wanted) const {
    auto request = NewRequest<model::ListObjectsV2Request>();
    std::string prefix = options_.root + wanted.prefix;
    if (IsDirectoryBucket()) {
      // It takes only whole folders and no start, so ToPage does the rest.
      prefix.resize(prefix.rfind('/') + 1);
    } else if (!wanted.start_after.empty() && wanted.start_after.starts_with(wanted.prefix)) {
      // Some servers answer a start outside the prefix with an error, or with nothing.
      request.SetStartAfter(options_.root + wanted.start_after);
    }
    request.SetPrefix(prefix);
    request.SetEncodingType(model::EncodingType::url);
    request.SetMaxKeys(std::clamp(wanted.max_entries, 1, 1000));
    if (wanted.delimited) request.SetDelimiter("/");
    if (!wanted.page.empty()) request.SetContinuationToken(wanted.page);
    return request;
  }

  absl::StatusOr<ListPage> ToPage(const ListRequest& wanted,
                                  const model::ListObjectsV2Result& result) const {
    const std::string prefix = options_.root + wanted.prefix;
    ListPage page;
    for (const model::Object& entry : result.GetContents()) {
      std::string key = ListedName(result, entry.GetKey());
      if (!key.starts_with(prefix)) continue;
      // This also drops the root's own placeholder, whose key is empty.
      if (key.erase(0, options_.root.size()) <= wanted.start_after) continue;
      PARTINGEST_ASSIGN_OR_RETURN(page.objects.emplace_back(),
                                  Describe(std::move(key), entry, entry.GetSize()));
    }
    for (const model::CommonPrefix& entry : result.GetCommonPrefixes()) {
      std::string folder = ListedName(result, entry.GetPrefix());
      if (!folder.starts_with(prefix)) continue;
      folder.erase(0, options_.root.size());
      if (folder < wanted.start_after && !wanted.start_after.starts_with(folder)) continue;
      page.prefixes.push_back(std::move(folder));
    }
    if (!result.GetIsTruncated()) return page;
    page.next_page = result.GetNextContinuationToken();
    if (!page.next_page.empty() && page.next_page != wanted.page) return page;
    return absl::UnavailableError("the listing is truncated but has no new continuation token");
  }

  absl::StatusOr<ListPage> ListOnce(const ListRequest& wanted) {
    const auto outcome = connection_->client().ListObjectsV2(NewListRequest(wanted));
    if (!outcome.IsSuccess()) return ErrorOf(outcome);
    // The SDK takes an empty body, or a proxy's page, for a listing with no keys.
    if (outcome.GetResult().GetName().empty()) {
      return absl::UnavailableError("the answer is not a listing");
    }
    return ToPage(wanted, outcome.GetResult());
  }

  absl::StatusOr<ObjectInfo> Head(std::string_view key) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto request, NewRequestFor<model::HeadObjectRequest>(key));
    const auto outcome = connection_->client().HeadObject(request);
    if (!outcome.IsSuccess()) return ErrorOf(outcome);
    return Describe(std::string(key), outcome.GetResult(), outcome.GetResult().GetContentLength());
  }

  absl::StatusOr<size_t> Get(const ObjectInfo& object, uint64_t offset, std::span<char> out) {
    if (out.empty()) return absl::InvalidArgumentError("the range is empty");
    // R2 and GCS decompress an object with a Content-Encoding unless the request accepts gzip.
    // Other servers compress if it does. So a request starts with what worked last, and tries the
    // other.
    const bool accept_gzip = accepts_gzip_;
    absl::StatusOr<size_t> read = GetOnce(object, offset, out, accept_gzip);
    if (!absl::IsUnimplemented(read.status())) return read;
    read = GetOnce(object, offset, out, !accept_gzip);
    if (read.ok()) accepts_gzip_ = !accept_gzip;
    return read;
  }

  absl::StatusOr<size_t> GetOnce(const ObjectInfo& object, uint64_t offset, std::span<char> out,
                                 bool accept_gzip) {
    RangeReceiver receiver(object, offset, out);
    PARTINGEST_ASSIGN_OR_RETURN(auto request, NewRequestFor<model::GetObjectRequest>(object.key));
    request.SetIfMatch('"' + object.version + '"');
    request.SetRange(fmt::format("bytes={}-{}", offset, offset + out.size() - 1));
    request.SetResponseStreamFactory([&] { return Aws::New<Aws::IOStream>("range", &receiver); });
    request.SetHeadersReceivedEventHandler(
        [&](const Aws::Http::HttpRequest* /*request*/, Aws::Http::HttpResponse* response) {
          receiver.Begin(HeadersOf(*response));
        });
    if (accept_gzip) {
      // After signing, because Google's servers add to this header before they check a signature.
      request.SetRequestSignedHandler([](const Aws::Http::HttpRequest& ready) {
        const_cast<Aws::Http::HttpRequest&>(ready).SetHeaderValue("accept-encoding", "gzip");
      });
    }
    const auto outcome = connection_->client().GetObject(request);
    PARTINGEST_RETURN_IF_ERROR(receiver.refusal());
    if (receiver.received() > 0) return receiver.received();
    return outcome.IsSuccess() ? absl::UnavailableError("the answer is empty") : ErrorOf(outcome);
  }

  absl::Status Put(std::string_view key, std::string_view data) {
    // The SDK only reads it.
    Aws::Utils::Stream::PreallocatedStreamBuf bytes(
        reinterpret_cast<unsigned char*>(const_cast<char*>(data.data())), data.size());
    const auto body = std::make_shared<Aws::IOStream>(&bytes);
    PARTINGEST_ASSIGN_OR_RETURN(auto request, NewRequestFor<model::PutObjectRequest>(key));
    request.SetIfNoneMatch("*");
    request.SetContentType("application/octet-stream");
    request.SetContentLength(static_cast<int64_t>(data.size()));
    if (!IsDirectoryBucket()) {
      using Aws::Utils::HashingUtils;
      request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(*body)));
    }
    request.SetBody(body);
    const auto outcome = connection_->client().PutObject(request);
    if (outcome.IsSuccess()) return absl::OkStatus();
    const absl::Status status = ErrorOf(outcome);
    return absl::IsAborted(status) ? absl::AlreadyExistsError("the key exists") : status;
  }

  absl::Status Remove(std::string_view key) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto request, NewRequestFor<model::DeleteObjectRequest>(key));
    const auto outcome = connection_->client().DeleteObject(request);
    return outcome.IsSuccess() ? absl::OkStatus() : ErrorOf(outcome);
  }

  const Access options_;
  std::atomic<bool> accepts_gzip_ = false;
  std::mutex mutex_;
  // Set once, under `mutex_`.
  std::unique_ptr<Connection> connection_;
};

absl::StatusOr<std::shared_ptr<ObjectStore>> NewStore(Access access,
                                                      std::unique_ptr<Connection> connection) {
  PARTINGEST_ASSIGN_OR_RETURN(access, Resolve(std::move(access)));
  return std::make_shared<S3Store>(std::move(access), std::move(connection));
}

}  // namespace
}  // namespace s3

absl::StatusOr<std::shared_ptr<ObjectStore>> NewS3Store(S3Options options) {
  return s3::NewStore({std::move(options)}, nullptr);
}

absl::StatusOr<std::shared_ptr<ObjectStore>> NewS3Store(std::string_view url,
                                                        const AdapterOptions& options) {
  PARTINGEST_ASSIGN_OR_RETURN(s3::Access access, s3::ParseOptions(url, options));
  return s3::NewStore(std::move(access), nullptr);
}

absl::StatusOr<std::shared_ptr<ObjectStore>> NewS3Store(S3Options options,
                                                        std::shared_ptr<Aws::S3::S3Client> client) {
  if (!client) return absl::InvalidArgumentError("the S3 client is null");
  return s3::NewStore({std::move(options)}, s3::Connection::Borrow(std::move(client)));
}

}  // namespace partingest
