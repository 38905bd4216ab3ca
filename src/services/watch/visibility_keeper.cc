#include "services/watch/visibility_keeper.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace partingest {
namespace {

constexpr absl::Duration kKeeperTick = absl::Milliseconds(100);

}  // namespace

VisibilityKeeper::VisibilityKeeper(Queue& queue, Clock& clock, absl::Duration visibility)
    : queue_(queue),
      clock_(clock),
      visibility_(visibility),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void VisibilityKeeper::Keep(const std::string& receipt) {
  const absl::Time due = clock_.Now() + visibility_ / 3;
  const std::scoped_lock lock(mutex_);
  due_[receipt] = due;
}

void VisibilityKeeper::Drop(const std::string& receipt) {
  const std::scoped_lock lock(mutex_);
  due_.erase(receipt);
}

absl::Status VisibilityKeeper::TakeError() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(error_, absl::OkStatus());
}

void VisibilityKeeper::Run(const std::stop_token& stop) {
  // Sleeping on a test's clock would move it.
  const std::shared_ptr<Clock> real_time = NewSystemClock();
  while (real_time->SleepFor(kKeeperTick, stop)) ExtendIfDue();
}

void VisibilityKeeper::ExtendIfDue() {
  const std::scoped_lock lock(mutex_);
  const absl::Time now = clock_.Now();
  if (std::ranges::none_of(due_, [&](const auto& entry) { return entry.second <= now; })) return;
  // All at once, so that requests are full.
  std::vector<std::string> receipts;
  receipts.reserve(due_.size());
  for (const auto& [receipt, due] : due_) receipts.push_back(receipt);
  for (const absl::Status& result : queue_.Extend(receipts, visibility_)) {
    if (!absl::IsAborted(result)) error_.Update(result);
  }
  // From the end, or a queue that hangs would have this thread hold the lock for ever.
  const absl::Time next = clock_.Now() + visibility_ / 3;
  for (auto& [receipt, due] : due_) due = next;
}

}  // namespace partingest
