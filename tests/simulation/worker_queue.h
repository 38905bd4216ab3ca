#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "partingest/queue.h"
#include "partingest/testing/faults.h"

namespace partingest::simulation {

// One watch's connection to the queue. It never waits, and ends the watch once the queue is dry.
class WorkerQueue final : public Queue {
 public:
  WorkerQueue(Queue& queue, testing::FaultHook hook) : queue_(queue), hook_(std::move(hook)) {}

  std::stop_token dry() const { return dry_.get_token(); }

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
    // The first empty answer only ends the gathering of a batch.
    if (++idle_polls_ > 2) dry_.request_stop();
    PARTINGEST_RETURN_IF_ERROR(hook_({"Queue::Receive", testing::Call::kBefore}));
    ReceiveRequest at_once = request;
    at_once.wait = absl::ZeroDuration();
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<QueueMessage> messages, queue_.Receive(at_once));
    PARTINGEST_RETURN_IF_ERROR(hook_({"Queue::Receive", testing::Call::kAfter}));
    if (!messages.empty()) idle_polls_ = 0;
    return messages;
  }

  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
    const absl::Status refused = hook_({"Queue::Delete", testing::Call::kBefore});
    return refused.ok() ? queue_.Delete(receipts) : std::vector(receipts.size(), refused);
  }

  // Lost on the way: renewals come by the real clock, which a seed could not replay.
  std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                   absl::Duration /*visibility*/) override {
    return std::vector<absl::Status>(receipts.size());
  }

 private:
  Queue& queue_;
  const testing::FaultHook hook_;
  std::stop_source dry_;
  int idle_polls_ = 0;
};

}  // namespace partingest::simulation
