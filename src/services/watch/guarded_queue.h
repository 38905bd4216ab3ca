#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/guarded.h"
#include "partingest/queue.h"

namespace partingest {

// Turns the exceptions of a host's own queue, which outlives this, into kInternal.
class GuardedQueue final : public Queue {
 public:
  explicit GuardedQueue(Queue& inner) : inner_(inner) {}

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
    return Guarded("the queue", [&] { return inner_.Receive(request); });
  }

  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
    return ForEach(receipts.size(), [&] { return inner_.Delete(receipts); });
  }

  std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                   absl::Duration visibility) override {
    return ForEach(receipts.size(), [&] { return inner_.Extend(receipts, visibility); });
  }

 private:
  template <typename Call>
  static std::vector<absl::Status> ForEach(size_t count, const Call& call) {
    std::vector<absl::Status> results;
    const absl::Status threw = GuardedVoid("the queue", [&] { results = call(); });
    if (!threw.ok()) results.assign(count, threw);
    return results;
  }

  Queue& inner_;
};

}  // namespace partingest
