#include <algorithm>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/errors.h"
#include "partingest/retries.h"
#include "source/wrappers/store_wrapper.h"

namespace partingest {
namespace {

class RetryingStore final : public StoreWrapper {
 public:
  RetryingStore(std::shared_ptr<ObjectStore> store, RetryPolicy policy,
                std::shared_ptr<Clock> clock, std::stop_token stop)
      : StoreWrapper(std::move(store)),
        policy_(policy),
        clock_(std::move(clock)),
        stop_(std::move(stop)),
        // Seeded by the clock: workers differ, and a simulation on a fake clock repeats.
        random_(static_cast<uint64_t>(absl::ToUnixNanos(clock_->Now()))) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return RepeatFor<ListPage>([&] { return inner().List(request); });
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return RepeatFor<ObjectInfo>([&] { return inner().Stat(key); });
  }

  // Progress renews the attempts, so a large range gets through a link that keeps breaking.
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    size_t done = 0;
    while (done < out.size()) {
      PARTINGEST_ASSIGN_OR_RETURN(const size_t size, RepeatFor<size_t>([&] {
                                    return ReadSome(object, offset + done, out.subspan(done));
                                  }));
      done += size;
    }
    return done;
  }

  // Such a transfer cannot resume, so it starts over and drops what `take` has had.
  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    uint64_t taken = 0;
    return Repeat([&] {
      uint64_t again = taken;
      return inner().ReadDecompressed(object, [&](std::string_view piece) {
        if (stop_.stop_requested()) return absl::CancelledError("asked to stop");
        const size_t old = std::min<uint64_t>(again, piece.size());
        again -= old;
        taken += piece.size() - old;
        return take(piece.substr(old));
      });
    });
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    int attempts = 0;
    absl::Status status = Repeat([&] {
      ++attempts;
      return inner().PutIfAbsent(key, data);
    });
    if (attempts == 1 || !absl::IsAlreadyExists(status)) return status;
    PARTINGEST_ASSIGN_OR_RETURN(const bool ours, Holds(key, data));
    return ours ? absl::OkStatus() : status;
  }

  absl::Status Delete(std::string_view key) override {
    return Repeat([&] { return inner().Delete(key); });
  }

 private:
  absl::Status Repeat(absl::FunctionRef<absl::Status()> call) {
    absl::Duration delay = std::min(policy_.first_delay, policy_.max_delay);
    for (int attempt = 1; !stop_.stop_requested(); ++attempt) {
      absl::Status status = call();
      if (!IsTransient(status) || policy_.attempts <= 1) return status;
      if (attempt == policy_.attempts) {
        return {status.code(),
                fmt::format("{} (tried {} times)", internal::Message(status), attempt)};
      }
      if (!clock_->SleepFor(Jittered(delay), stop_)) break;
      delay = std::min(delay * 2, policy_.max_delay);
    }
    return absl::CancelledError("asked to stop");
  }

  template <typename T>
  absl::StatusOr<T> RepeatFor(absl::FunctionRef<absl::StatusOr<T>()> call) {
    absl::StatusOr<T> result;
    PARTINGEST_RETURN_IF_ERROR(Repeat([&] {
      result = call();
      return result.status();
    }));
    return result;
  }

  // Between half of `delay` and all of it.
  absl::Duration Jittered(absl::Duration delay) {
    const std::scoped_lock lock(mutex_);
    return delay * std::uniform_real_distribution(0.5, 1.0)(random_);
  }

  // A store that breaks its contract by reading nothing must not make the caller spin.
  absl::StatusOr<size_t> ReadSome(const ObjectInfo& object, uint64_t offset, std::span<char> out) {
    PARTINGEST_ASSIGN_OR_RETURN(const size_t size, inner().Read(object, offset, out));
    if (size > 0) return size;
    return absl::UnavailableError(fmt::format("read {}: no bytes at {}", object.key, offset));
  }

  absl::StatusOr<bool> Holds(std::string_view key, std::string_view data) {
    constexpr size_t kPiece = size_t{4} << 20;
    PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo object, Stat(key));
    if (object.size != data.size()) return false;
    std::string piece;
    for (size_t offset = 0; offset < data.size(); offset += piece.size()) {
      piece.resize(std::min(kPiece, data.size() - offset));
      PARTINGEST_RETURN_IF_ERROR(Read(object, offset, piece).status());
      if (piece != data.substr(offset, piece.size())) return false;
    }
    return true;
  }

  RetryPolicy policy_;
  std::shared_ptr<Clock> clock_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::mt19937_64 random_;
};

}  // namespace

std::shared_ptr<ObjectStore> WithRetries(std::shared_ptr<ObjectStore> store, RetryPolicy policy,
                                         std::shared_ptr<Clock> clock, std::stop_token stop) {
  return std::make_shared<RetryingStore>(std::move(store), policy, std::move(clock),
                                         std::move(stop));
}

}  // namespace partingest
