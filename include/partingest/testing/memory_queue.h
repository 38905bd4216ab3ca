#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "partingest/clock.h"
#include "partingest/queue.h"

namespace partingest::testing {

struct MemoryQueueOptions {
  // The most messages that one Receive returns.
  int batch_size = 10;
  // A message that has been delivered this often moves to the dead letters when it is next due.
  // Zero means never.
  int max_receives = 0;
  // Each message comes twice: the first delivery does not hide it.
  bool duplicates = false;
  // The newest message comes first.
  bool reversed = false;
};

// A Queue in memory, with methods that let a test act as the sender. It measures waits and
// visibility by `clock`, so polling an empty queue advances a FakeClock. Thread-safe.
class MemoryQueue : public Queue {
 public:
  explicit MemoryQueue(std::shared_ptr<Clock> clock, MemoryQueueOptions options = {})
      : clock_(std::move(clock)), options_(options) {}

  void Send(std::string body);
  void SendWithAttributes(std::string body, std::map<std::string, std::string> attributes);

  // The messages that are neither deleted nor dead, and those of them that are hidden now.
  std::vector<QueueMessage> Remaining() const;
  std::vector<QueueMessage> Hidden() const;
  std::vector<QueueMessage> DeadLetters() const;

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override;
  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override;
  std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                   absl::Duration visibility) override;

 private:
  struct Entry {
    QueueMessage message;
    absl::Time visible_at = absl::InfinitePast();
  };

  std::vector<QueueMessage> TakeVisible(const ReceiveRequest& request);
  std::list<Entry>::iterator Find(const std::string& receipt);

  const std::shared_ptr<Clock> clock_;
  const MemoryQueueOptions options_;
  mutable std::mutex mutex_;
  int64_t sent_ = 0;
  std::list<Entry> entries_;
  std::vector<QueueMessage> dead_;
};

}  // namespace partingest::testing
