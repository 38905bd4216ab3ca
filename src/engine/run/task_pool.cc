#include "engine/run/task_pool.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/guarded.h"
#include "base/thread_pool.h"
#include "partingest/errors.h"

namespace partingest {
namespace {

constexpr int kMostErrorsInARow = 8;
// One that commits, one that is ready to, and one that reads.
constexpr int kFewestTasks = 3;
// Long tasks end too rarely to steer by.
constexpr std::chrono::milliseconds kAppetiteInterval(50);

}  // namespace

void ErrorTally::Add(const absl::Status& status) {
  first_.Update(status);
  in_a_row_ = status.ok() ? 0 : in_a_row_ + 1;
  hopeless_ =
      hopeless_ || IsTransient(status) || IsOutage(status) || in_a_row_ >= kMostErrorsInARow;
}

absl::Status ForEachTask(RunContext& context, size_t count, bool modest,
                         absl::FunctionRef<Appetite()> appetite,
                         absl::FunctionRef<absl::StatusOr<bool>(size_t)> work,
                         absl::FunctionRef<absl::Status()> meanwhile) {
  const Limits& limits = context.options().limits;
  // Under a cap the order decides what is read, so tasks must not race for it.
  const int most = context.control().has_cap() ? 1 : limits.requests;
  const int for_cores = std::min(most, limits.threads + 1);
  const int fewest = std::min(for_cores, kFewestTasks);

  std::mutex mutex;
  std::condition_variable task_ended;
  int allowed = modest ? fewest : for_cores;
  int running = 0;
  ErrorTally errors;
  const auto tally = [&](const absl::Status& status) {
    errors.Add(status);
    if (errors.hopeless()) context.control().GiveUp();
  };
  const auto steer = [&](int if_hungry) {
    const Appetite now = appetite();
    const int unless_hungry = now == Appetite::kFull ? fewest : for_cores;
    const int wanted = now == Appetite::kHungry ? if_hungry : unless_hungry;
    allowed = std::clamp(wanted, allowed - 1, allowed + 1);
  };
  const auto run_task = [&](size_t task) {
    const absl::StatusOr<bool> worked = Guarded("the layout", [&] { return work(task); });
    const std::scoped_lock lock(mutex);
    tally(worked.status());
    // Passing over what other workers have says nothing about how much this one can take.
    if (worked.value_or(true)) steer(most);
    --running;
    task_ended.notify_one();
  };

  // Until fewer tasks than `bound` are running.
  const auto wait = [&](std::unique_lock<std::mutex>& lock, const int& bound) {
    while (!task_ended.wait_for(lock, kAppetiteInterval, [&] { return running < bound; })) {
      steer(std::max(allowed, for_cores));
      lock.unlock();
      const absl::Status status = meanwhile();
      lock.lock();
      if (!status.ok()) tally(status);
    }
  };

  {
    ThreadPool pool(context.spec().Threads(most));
    for (size_t task = 0; task < count; ++task) {
      {
        std::unique_lock lock(mutex);
        wait(lock, allowed);
        if (context.control().ending()) break;
        ++running;
      }
      pool.Post(0, [&run_task, task] { run_task(task); });
    }
    std::unique_lock lock(mutex);
    wait(lock, 1);
  }
  return errors.first().ok() ? context.control().CheckStop() : errors.first();
}

}  // namespace partingest
