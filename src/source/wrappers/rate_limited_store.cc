#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "base/status.h"
#include "source/wrappers/store_wrapper.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

// Gives out turns at a fixed rate. Idle time earns no credit, so there are no bursts.
class Pace {
 public:
  explicit Pace(double per_second) : per_second_(per_second) {}

  // Books `amount` and returns how long its turn is away.
  absl::Duration Book(double amount, absl::Time now) {
    if (per_second_ <= 0 || amount <= 0) return absl::ZeroDuration();
    // A clock that was set back must not stall the calls for as long.
    const absl::Duration elapsed = std::max(now - booked_at_, absl::ZeroDuration());
    const absl::Duration wait = std::max(backlog_ - elapsed, absl::ZeroDuration());
    booked_at_ = now;
    backlog_ = wait + absl::Seconds(amount / per_second_);
    return wait;
  }

 private:
  double per_second_;
  absl::Time booked_at_ = absl::UnixEpoch();
  absl::Duration backlog_;
};

class RateLimitedStore final : public StoreWrapper {
 public:
  RateLimitedStore(std::shared_ptr<ObjectStore> store, RateLimits limits,
                   std::shared_ptr<Clock> clock, std::stop_token stop)
      : StoreWrapper(std::move(store)),
        clock_(std::move(clock)),
        stop_(std::move(stop)),
        requests_(limits.requests_per_second),
        bytes_(limits.bytes_per_second) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    PARTINGEST_RETURN_IF_ERROR(AwaitTurn(0));
    return inner().List(request);
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    PARTINGEST_RETURN_IF_ERROR(AwaitTurn(0));
    return inner().Stat(key);
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    PARTINGEST_RETURN_IF_ERROR(AwaitTurn(out.size()));
    return inner().Read(object, offset, out);
  }

  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    PARTINGEST_RETURN_IF_ERROR(AwaitTurn(0));
    return inner().ReadDecompressed(object, [&](std::string_view piece) {
      PARTINGEST_RETURN_IF_ERROR(AwaitTurn(piece.size(), 0));
      return take(piece);
    });
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    PARTINGEST_RETURN_IF_ERROR(AwaitTurn(data.size()));
    return inner().PutIfAbsent(key, data);
  }

  absl::Status Delete(std::string_view key) override {
    PARTINGEST_RETURN_IF_ERROR(AwaitTurn(0));
    return inner().Delete(key);
  }

 private:
  absl::Duration Book(size_t bytes, int requests) {
    const std::scoped_lock lock(mutex_);
    const absl::Time now = clock_->Now();
    return std::max(requests_.Book(requests, now), bytes_.Book(static_cast<double>(bytes), now));
  }

  absl::Status AwaitTurn(size_t bytes, int requests = 1) {
    const absl::Duration wait = Book(bytes, requests);
    if (wait == absl::ZeroDuration() || clock_->SleepFor(wait, stop_)) return absl::OkStatus();
    return absl::CancelledError("stopped while waiting for the rate limit");
  }

  std::shared_ptr<Clock> clock_;
  std::stop_token stop_;
  std::mutex mutex_;
  Pace requests_;
  Pace bytes_;
};

}  // namespace

std::shared_ptr<ObjectStore> WithRateLimits(std::shared_ptr<ObjectStore> store, RateLimits limits,
                                            std::shared_ptr<Clock> clock, std::stop_token stop) {
  return std::make_shared<RateLimitedStore>(std::move(store), limits, std::move(clock),
                                            std::move(stop));
}

}  // namespace partingest
