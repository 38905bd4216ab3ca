#pragma once

#include <cstddef>
#include <functional>

#include "absl/functional/function_ref.h"

namespace partingest {

// Threads of a pool that have no work of their own just now. They may get some at any moment, so
// whoever posts a task must be ready to do it itself. By default there are none.
struct SpareThreads {
  // Runs tasks 0 to `tasks` - 1 and waits for them. Task 0 runs on the caller's thread.
  void RunSideBySide(size_t tasks, absl::FunctionRef<void(size_t)> run) const;

  // How many the caller may count on. Both functions are thread-safe.
  std::function<size_t()> count = [] { return 0; };
  std::function<void(std::function<void()>)> post;
};

}  // namespace partingest
