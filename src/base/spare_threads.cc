#include "base/spare_threads.h"

#include <algorithm>
#include <atomic>
#include <latch>
#include <memory>

namespace partingest {
namespace {

// A thread that comes late finds nothing left, and so never calls `run`, which is gone by then.
struct SharedTasks {
  SharedTasks(size_t tasks, absl::FunctionRef<void(size_t)> run_task)
      : count(tasks), run(run_task), unfinished(static_cast<ptrdiff_t>(tasks - 1)) {}

  void Work() {
    for (size_t task = next++; task < count; task = next++) {
      run(task);
      unfinished.count_down();
    }
  }

  const size_t count;
  const absl::FunctionRef<void(size_t)> run;
  std::atomic<size_t> next = 1;
  std::latch unfinished;
};

}  // namespace

void SpareThreads::RunSideBySide(size_t tasks, absl::FunctionRef<void(size_t)> run) const {
  if (tasks == 0) return;
  const auto shared = std::make_shared<SharedTasks>(tasks, run);
  for (size_t left = std::min(count(), tasks - 1); left > 0; --left) {
    post([shared] { shared->Work(); });
  }
  run(0);
  shared->Work();
  shared->unfinished.wait();
}

}  // namespace partingest
