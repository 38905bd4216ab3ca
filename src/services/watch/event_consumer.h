#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "services/watch/event_root.h"
#include "services/watch/guarded_queue.h"
#include "services/watch/outage.h"
#include "services/watch/visibility_keeper.h"
#include "services/watch/watch_state.h"

namespace partingest {

// Turns a queue's messages into calls of Pipeline::Ingest. One that cannot be settled yet stays in
// hand and is tried again, because each return to the queue is a step towards its dead letters.
class EventConsumer {
 public:
  // `state` has a queue, and outlives it.
  EventConsumer(WatchState& state, EventParser parse, EventRoot root);
  // Gives back the messages in hand.
  ~EventConsumer();

  // Handles at most one batch, or waits no further than the next routine run. An error needs a
  // person.
  absl::Status Step();

 private:
  struct Held {
    std::string receipt;
    std::vector<std::string> keys;
    std::vector<std::string> partitions;
    absl::Time since;
    absl::Time next_try = absl::InfinitePast();
  };

  absl::Status Gather(absl::Duration wait);
  void Accept(const QueueMessage& message);
  absl::Status FindKeys(const QueueMessage& message, Held& held) const;
  void IngestDue();
  void AfterReport(std::span<const std::string> ids, const Report& report);
  void AfterError(std::span<const std::string> ids, const absl::Status& error);
  void Postpone(const std::string& id, absl::Duration delay);
  absl::Status DeleteSettled();

  // Takes a message out of hand, and returns its receipt.
  std::string LetGo(const std::string& id);
  void NotePoison(const std::string& id, const absl::Status& why);
  void NoteQueueError(const absl::Status& error);
  size_t room() const;

  WatchState& state_;
  GuardedQueue queue_;
  const EventParser parse_;
  const EventRoot root_;
  VisibilityKeeper keeper_;

  // By the message's id.
  std::map<std::string, Held> held_;
  // Receipts to delete before the step ends.
  std::vector<std::string> settled_;
  // Halved while a message that makes its run fail is being singled out.
  size_t batch_size_;

  Outage receiving_;
  Outage ingesting_;
  Outage deleting_;
  absl::Time next_receive_ = absl::InfinitePast();
  absl::Time next_ingest_ = absl::InfinitePast();
};

}  // namespace partingest
