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

absl::Status ForEachTask(RunContext& context, size_t count, bool modest,
                         absl::FunctionRef<Appetite()> appetite,
                         absl::FunctionRef<absl::StatusOr<bool>(size_t)> work) {
  const Limits& limits = context.options().limits;
  // Under a cap the order decides what is read, so tasks must not race for it.
  const int most = context.control().has_cap() ? 1 : limits.requests;
  const int for_cores = std::min(most, limits.threads + 1);
  const int fewest = std::min(for_cores, kFewestTasks);

  std::mutex mutex;
  std::condition_variable task_ended;
  int allowed = modest ? fewest : for_cores;
  int running = 0;
  int errors_in_a_row = 0;
  absl::Status first_error;
  const auto steer = [&](int if_hungry) {
    const Appetite now = appetite();
    const int unless_hungry = now == Appetite::kFull ? fewest : for_cores;
    const int wanted = now == Appetite::kHungry ? if_hungry : unless_hungry;
    allowed = std::clamp(wanted, allowed - 1, allowed + 1);
  };
  const auto run_task = [&](size_t task) {
    const absl::StatusOr<bool> worked = Guarded("the layout", [&] { return work(task); });
    const std::scoped_lock lock(mutex);
    first_error.Update(worked.status());
    errors_in_a_row = worked.ok() ? 0 : errors_in_a_row + 1;
    if (IsTransient(worked.status()) || IsOutage(worked.status()) ||
        errors_in_a_row >= kMostErrorsInARow)
      context.control().GiveUp();
    // Passing over what other workers have says nothing about how much this one can take.
    if (worked.value_or(true)) steer(most);
    --running;
    task_ended.notify_one();
  };

  {
    ThreadPool pool(context.spec().Threads(most));
    for (size_t task = 0; task < count; ++task) {
      {
        std::unique_lock lock(mutex);
        while (!task_ended.wait_for(lock, kAppetiteInterval, [&] { return running < allowed; })) {
          steer(std::max(allowed, for_cores));
        }
        if (context.control().ending()) break;
        ++running;
      }
      pool.Post(0, [&run_task, task] { run_task(task); });
    }
  }
  first_error.Update(context.control().CheckStop());
  return first_error;
}

}  // namespace partingest
