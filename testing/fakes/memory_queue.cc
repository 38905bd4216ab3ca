#include "partingest/testing/memory_queue.h"

#include <algorithm>

#include "fmt/format.h"

namespace partingest::testing {
namespace {

// How often a waiting Receive looks again.
constexpr absl::Duration kQueuePollStep = absl::Milliseconds(50);

absl::Status StaleReceipt(const std::string& receipt) {
  return absl::AbortedError(fmt::format("the receipt \"{}\" is stale", receipt));
}

}  // namespace

void MemoryQueue::Send(std::string body) { SendWithAttributes(std::move(body), {}); }

void MemoryQueue::SendWithAttributes(std::string body,
                                     std::map<std::string, std::string> attributes) {
  const std::scoped_lock lock(mutex_);
  entries_.insert(options_.reversed ? entries_.begin() : entries_.end(),
                  Entry{.message = {.id = fmt::format("m{}", ++sent_),
                                    .body = std::move(body),
                                    .attributes = std::move(attributes)}});
}

std::vector<QueueMessage> MemoryQueue::Remaining() const {
  const std::scoped_lock lock(mutex_);
  std::vector<QueueMessage> messages;
  messages.reserve(entries_.size());
  for (const Entry& entry : entries_) messages.push_back(entry.message);
  return messages;
}

std::vector<QueueMessage> MemoryQueue::Hidden() const {
  const std::scoped_lock lock(mutex_);
  const absl::Time now = clock_->Now();
  std::vector<QueueMessage> messages;
  for (const Entry& entry : entries_) {
    if (entry.visible_at > now) messages.push_back(entry.message);
  }
  return messages;
}

std::vector<QueueMessage> MemoryQueue::DeadLetters() const {
  const std::scoped_lock lock(mutex_);
  return dead_;
}

absl::StatusOr<std::vector<QueueMessage>> MemoryQueue::Receive(const ReceiveRequest& request) {
  if (request.max_messages < 1) return absl::InvalidArgumentError("max_messages must be positive");
  for (absl::Duration left = request.wait; !request.stop.stop_requested(); left -= kQueuePollStep) {
    std::vector<QueueMessage> messages = TakeVisible(request);
    if (!messages.empty() || left <= absl::ZeroDuration()) return messages;
    clock_->SleepFor(std::min(left, kQueuePollStep), request.stop);
  }
  return std::vector<QueueMessage>();
}

std::vector<QueueMessage> MemoryQueue::TakeVisible(const ReceiveRequest& request) {
  const std::scoped_lock lock(mutex_);
  const absl::Time now = clock_->Now();
  const int most = std::min(request.max_messages, options_.batch_size);
  std::vector<QueueMessage> messages;
  for (auto next = entries_.begin(); next != entries_.end() && std::ssize(messages) < most;) {
    const auto entry = next++;
    if (entry->visible_at > now) continue;
    QueueMessage& message = entry->message;
    if (options_.max_receives > 0 && message.receive_count >= options_.max_receives) {
      dead_.push_back(std::move(message));
      entries_.erase(entry);
      continue;
    }
    message.receipt = fmt::format("{}/{}", message.id, ++message.receive_count);
    if (!options_.duplicates || message.receive_count > 1) {
      entry->visible_at = now + request.visibility;
    }
    messages.push_back(message);
  }
  return messages;
}

std::list<MemoryQueue::Entry>::iterator MemoryQueue::Find(const std::string& receipt) {
  return std::ranges::find_if(entries_, [&](const Entry& entry) {
    return !receipt.empty() && entry.message.receipt == receipt;
  });
}

std::vector<absl::Status> MemoryQueue::Delete(std::span<const std::string> receipts) {
  const std::scoped_lock lock(mutex_);
  std::vector<absl::Status> results;
  for (const std::string& receipt : receipts) {
    const auto entry = Find(receipt);
    results.push_back(entry == entries_.end() ? StaleReceipt(receipt) : absl::OkStatus());
    if (results.back().ok()) entries_.erase(entry);
  }
  return results;
}

std::vector<absl::Status> MemoryQueue::Extend(std::span<const std::string> receipts,
                                              absl::Duration visibility) {
  const std::scoped_lock lock(mutex_);
  std::vector<absl::Status> results;
  for (const std::string& receipt : receipts) {
    const auto entry = Find(receipt);
    results.push_back(entry == entries_.end() ? StaleReceipt(receipt) : absl::OkStatus());
    if (results.back().ok()) entry->visible_at = clock_->Now() + visibility;
  }
  return results;
}

}  // namespace partingest::testing
