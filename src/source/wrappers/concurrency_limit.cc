#include "source/wrappers/concurrency_limit.h"

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

#include "source/wrappers/store_wrapper.h"

namespace partingest {
namespace {

class ConcurrencyLimit final : public StoreWrapper {
 public:
  ConcurrencyLimit(std::shared_ptr<ObjectStore> store, int requests)
      : StoreWrapper(std::move(store)), most_(requests), limit_(requests) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    const int64_t cuts = Enter();
    absl::StatusOr<ListPage> page = inner().List(request);
    Leave(cuts, page.status());
    return page;
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    const int64_t cuts = Enter();
    absl::StatusOr<ObjectInfo> object = inner().Stat(key);
    Leave(cuts, object.status());
    return object;
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    const int64_t cuts = Enter();
    absl::StatusOr<size_t> read = inner().Read(object, offset, out);
    Leave(cuts, read.status());
    return read;
  }

  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    const int64_t cuts = Enter();
    absl::Status read = inner().ReadDecompressed(object, take);
    Leave(cuts, read);
    return read;
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    const int64_t cuts = Enter();
    absl::Status put = inner().PutIfAbsent(key, data);
    Leave(cuts, put);
    return put;
  }

  absl::Status Delete(std::string_view key) override {
    const int64_t cuts = Enter();
    absl::Status deleted = inner().Delete(key);
    Leave(cuts, deleted);
    return deleted;
  }

 private:
  int64_t Enter() {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [this] { return in_flight_ < limit_; });
    ++in_flight_;
    return cuts_;
  }

  // Only a call that began under the present limit says anything about it. Otherwise one burst of
  // refusals would halve it again and again.
  void Leave(int64_t cuts_at_entry, const absl::Status& status) {
    const std::scoped_lock lock(mutex_);
    if (cuts_at_entry == cuts_ && absl::IsResourceExhausted(status)) {
      limit_ = std::max(1, in_flight_ / 2);
      successes_ = 0;
      ++cuts_;
    } else if (cuts_at_entry == cuts_ && status.ok() && limit_ < most_ && ++successes_ >= limit_) {
      successes_ = 0;
      ++limit_;
      room_.notify_one();
    }
    if (--in_flight_ < limit_) room_.notify_one();
  }

  const int most_;
  std::mutex mutex_;
  std::condition_variable room_;
  int limit_;
  int in_flight_ = 0;
  int successes_ = 0;
  int64_t cuts_ = 0;
};

}  // namespace

std::shared_ptr<ObjectStore> WithConcurrencyLimit(std::shared_ptr<ObjectStore> store,
                                                  int requests) {
  return std::make_shared<ConcurrencyLimit>(std::move(store), requests);
}

}  // namespace partingest
