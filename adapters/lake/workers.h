#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/thread_pool.h"

namespace partingest::lake {

// The threads and buffers that the calls of one sink share. A caller always works too, and gets
// help only while there is some to spare, so no call waits for another's. Thread-safe.
class Workers {
 public:
  // What a task mostly does: compute, or wait for the store.
  enum Kind { kComputing, kRequesting };

  // How many threads, the callers' included, may be at tasks of a kind.
  struct Limit {
    Kind kind = kComputing;
    int threads = 1;
  };

  // Counts a thread that is at work in the sink against every Limit, while it lasts.
  class Caller {
   public:
    explicit Caller(Workers& workers);
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    ~Caller();

   private:
    Workers& workers_;
  };

  // Starts `task` on another thread, unless that would exceed `limit`.
  bool TryStart(Limit limit, std::function<void()> task);

  // Calls `task` for each index of `bytes`, which says how much memory it needs. Tasks run side by
  // side while they fit in `memory`. After an error, or an exception, no more are started.
  absl::Status ForEach(Limit limit, std::span<const size_t> bytes, size_t memory,
                       absl::FunctionRef<absl::Status(size_t)> task);
  // For tasks that need little memory.
  absl::Status ForEach(Limit limit, size_t count, absl::FunctionRef<absl::Status(size_t)> task) {
    return ForEach(limit, std::vector<size_t>(count), 0, task);
  }

  // The memory of a stored file, to build another in. That saves a page fault for every 4 KiB.
  std::string TakeBuffer();
  void KeepBuffer(std::string buffer);
  void FreeBuffers();

 private:
  static constexpr int kMostThreads = 256;

  std::mutex mutex_;
  int callers_ = 0;
  std::array<int, 2> running_ = {};
  std::vector<std::string> buffers_;
  // Last, so that its threads end first.
  ThreadPool pool_{kMostThreads};
};

}  // namespace partingest::lake
