#include "workers.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <utility>

#include "base/guarded.h"

namespace partingest::lake {
namespace {

// One call of ForEach. A helper that starts late may outlive the call, and then finds no task.
class TaskList {
 public:
  TaskList(std::span<const size_t> bytes, size_t memory,
           absl::FunctionRef<absl::Status(size_t)> task)
      : bytes_(bytes), memory_(memory), task_(task) {}

  // Runs the next task, if there is one. `recruit` is first told how many more could start.
  bool RunOne(absl::FunctionRef<void(size_t)> recruit) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return Ended() || running_ == 0 || Fits(); });
    if (Ended()) return false;
    const size_t index = next_++;
    held_ += bytes_[index];
    ++running_;
    const size_t more = !Ended() && Fits() ? bytes_.size() - next_ : 0;
    lock.unlock();
    recruit(more);
    const absl::Status status = Guarded("the sink", [&] { return task_(index); });
    lock.lock();
    status_.Update(status);
    held_ -= bytes_[index];
    --running_;
    changed_.notify_all();
    return true;
  }

  absl::Status Await() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return running_ == 0; });
    return status_;
  }

 private:
  bool Ended() const { return next_ == bytes_.size() || !status_.ok(); }
  bool Fits() const { return held_ + bytes_[next_] <= memory_; }

  const std::span<const size_t> bytes_;
  const size_t memory_;
  const absl::FunctionRef<absl::Status(size_t)> task_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_ = 0;
  size_t held_ = 0;
  int running_ = 0;
  absl::Status status_;
};

}  // namespace

Workers::Caller::Caller(Workers& workers) : workers_(workers) {
  const std::scoped_lock lock(workers_.mutex_);
  ++workers_.callers_;
}

Workers::Caller::~Caller() {
  const std::scoped_lock lock(workers_.mutex_);
  --workers_.callers_;
}

bool Workers::TryStart(Limit limit, std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    const int most = std::min(limit.threads, kMostThreads / 2);
    if (running_[limit.kind] + std::max(callers_, 1) >= most) return false;
    ++running_[limit.kind];
  }
  pool_.Post(0, [this, kind = limit.kind, run = std::move(task)] {
    run();
    const std::scoped_lock lock(mutex_);
    --running_[kind];
  });
  return true;
}

absl::Status Workers::ForEach(Limit limit, std::span<const size_t> bytes, size_t memory,
                              absl::FunctionRef<absl::Status(size_t)> task) {
  const auto tasks = std::make_shared<TaskList>(bytes, memory, task);
  const auto help = [tasks] {
    while (tasks->RunOne([](size_t) {})) {
    }
  };
  size_t helpers = 0;
  const auto recruit = [&](size_t wanted) {
    while (helpers < wanted && TryStart(limit, help)) ++helpers;
  };
  while (tasks->RunOne(recruit)) {
  }
  return tasks->Await();
}

std::string Workers::TakeBuffer() {
  const std::scoped_lock lock(mutex_);
  if (buffers_.empty()) return {};
  std::string buffer = std::move(buffers_.back());
  buffers_.pop_back();
  return buffer;
}

void Workers::KeepBuffer(std::string buffer) {
  const std::scoped_lock lock(mutex_);
  if (buffers_.size() < 2) buffers_.push_back(std::move(buffer));
}

void Workers::FreeBuffers() {
  const std::scoped_lock lock(mutex_);
  buffers_.clear();
}

}  // namespace partingest::lake
