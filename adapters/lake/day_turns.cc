#include "day_turns.h"

#include <algorithm>
#include <utility>

#include "base/stop.h"

namespace partingest::lake {

absl::StatusOr<DayTurns::Turn> DayTurns::Take(std::set<Day> days, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto place = queue_.insert(queue_.end(), std::move(days));
  const auto meets = [&](const std::set<Day>& earlier) {
    return std::ranges::any_of(*place, [&](Day day) { return earlier.contains(day); });
  };
  const bool came =
      ended_.wait(lock, stop, [&] { return std::none_of(queue_.begin(), place, meets); });
  lock.unlock();
  Turn turn(&*place, [this, place](const std::set<Day>*) {
    const std::scoped_lock ending(mutex_);
    queue_.erase(place);
    ended_.notify_all();
  });
  if (!came) return CheckStop(stop);
  return turn;
}

}  // namespace partingest::lake
