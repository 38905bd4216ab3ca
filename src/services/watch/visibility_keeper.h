#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "partingest/clock.h"
#include "partingest/queue.h"

namespace partingest {

// Keeps messages hidden, from a thread of its own, however long a run takes. Thread-safe.
class VisibilityKeeper {
 public:
  // `queue` and `clock` outlive it.
  VisibilityKeeper(Queue& queue, Clock& clock, absl::Duration visibility);

  // For a message that has just been received.
  void Keep(const std::string& receipt);
  // No extension of it is under way once this returns.
  void Drop(const std::string& receipt);

  // The first error since the last call. A failed extension costs at most a second delivery.
  absl::Status TakeError();

 private:
  void Run(const std::stop_token& stop);
  void ExtendIfDue();

  Queue& queue_;
  Clock& clock_;
  const absl::Duration visibility_;

  // Held during an extension.
  std::mutex mutex_;
  // When each receipt is next extended.
  std::map<std::string, absl::Time> due_;
  absl::Status error_;
  std::jthread thread_;
};

}  // namespace partingest
