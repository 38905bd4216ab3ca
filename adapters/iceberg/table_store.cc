#include "table_store.h"

#include <utility>

#include "base/status.h"
#include "lake/store_io.h"
#include "location.h"
#include "partingest/errors.h"

namespace partingest::iceberg {

namespace {

absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// S3's answer to a HEAD with an expired token says no more than that it is a bad request.
bool MayHaveExpired(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsUnknown(status) || absl::IsInvalidArgument(status);
}

}  // namespace

absl::Status TableStore::MoveTo(const std::string& location, const Json& config) {
  const std::scoped_lock lock(mutex_);
  return store_ && location == location_ ? absl::OkStatus() : Connect(location, config);
}

absl::Status TableStore::Connect(const std::string& location, const Json& config) {
  PARTINGEST_ASSIGN_OR_RETURN(const SourceOptions place, StoreAt(location, options_, config));
  PARTINGEST_ASSIGN_OR_RETURN(store_, lake::OpenSinkStore(registry_, place.url, place.options));
  location_ = location;
  config_ = config;
  return absl::OkStatus();
}

template <typename Request>
auto TableStore::Send(Request request) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<ObjectStore> first = store_;
  lock.unlock();
  auto result = request(*first);
  if (!renew_ || !MayHaveExpired(StatusOf(result))) return result;
  lock.lock();
  // Of the threads that meet the same refusal, one asks.
  if (store_ == first) {
    const absl::StatusOr<Json> config = renew_();
    if (!config.ok()) return decltype(result)(config.status());
    if (*config == config_ || !Connect(location_, *config).ok()) return result;
  }
  const std::shared_ptr<ObjectStore> second = store_;
  lock.unlock();
  return request(*second);
}

absl::StatusOr<ListPage> TableStore::List(const ListRequest& request) {
  return Send([&](ObjectStore& store) { return store.List(request); });
}

absl::StatusOr<ObjectInfo> TableStore::Stat(std::string_view key) {
  return Send([&](ObjectStore& store) { return store.Stat(key); });
}

absl::StatusOr<size_t> TableStore::Read(const ObjectInfo& object, uint64_t offset,
                                        std::span<char> out) {
  return Send([&](ObjectStore& store) { return store.Read(object, offset, out); });
}

absl::Status TableStore::PutIfAbsent(std::string_view key, std::string_view data) {
  return Send([&](ObjectStore& store) { return store.PutIfAbsent(key, data); });
}

absl::Status TableStore::Delete(std::string_view key) {
  return Send([&](ObjectStore& store) { return store.Delete(key); });
}

}  // namespace partingest::iceberg
