#include "settling.h"

#include "absl/time/clock.h"

namespace partingest::sftp {
namespace {

// How far the server's clock may be behind ours. An older time needs no waiting.
constexpr absl::Duration kClockAllowance = absl::Minutes(5);
// File times come from a clock that lags by a scheduler's tick.
constexpr absl::Duration kCoarseTick = absl::Milliseconds(20);
// Only times in the future can be so many.
constexpr size_t kMostTimesKept = 200'000;

}  // namespace

Settling::Time Settling::SettledAt(int64_t modified) {
  const int64_t old = absl::ToUnixSeconds(absl::Now() - kClockAllowance - settle_time_);
  if (modified < old) return Time::min();
  const std::scoped_lock lock(mutex_);
  settled_at_.erase(settled_at_.begin(), settled_at_.lower_bound(old));
  if (settled_at_.size() > kMostTimesKept) settled_at_.clear();
  const Time settled = Now() + absl::ToChronoNanoseconds(settle_time_ + kCoarseTick);
  return settled_at_.try_emplace(modified, settled).first->second;
}

}  // namespace partingest::sftp
