#include "services/watch/event_consumer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/guarded.h"
#include "base/status.h"
#include "model/report_counts.h"

namespace partingest {
namespace {

constexpr absl::Duration kLongestPoll = absl::Seconds(20);
// How long the first message of a batch may wait for the rest.
constexpr absl::Duration kLongestGathering = absl::Seconds(2);
// Beyond this a message goes back to the queue, so that a busy partition cannot hold every place.
constexpr absl::Duration kLongestHold = absl::Minutes(15);

}  // namespace

EventConsumer::EventConsumer(WatchState& state, EventParser parse, EventRoot root)
    : state_(state),
      queue_(*state.options.queue),
      parse_(std::move(parse)),
      root_(std::move(root)),
      keeper_(queue_, state.clock(), state.options.visibility),
      batch_size_(static_cast<size_t>(state.options.max_messages)) {}

EventConsumer::~EventConsumer() {
  std::vector<std::string> receipts;
  for (const auto& [id, held] : held_) {
    keeper_.Drop(held.receipt);
    receipts.push_back(held.receipt);
  }
  // They come back by themselves too, so a queue that is down is not worth waiting for.
  if (!receipts.empty() && receiving_.delay() == absl::ZeroDuration()) {
    queue_.Extend(receipts, absl::ZeroDuration());
  }
}

absl::Status EventConsumer::Step() {
  NoteQueueError(keeper_.TakeError());
  const absl::Time now = state_.clock().Now();
  absl::Time wake = std::min(state_.next_routine, now + kLongestPoll);
  for (const auto& [id, held] : held_) wake = std::min(wake, std::max(held.next_try, next_ingest_));

  // While hands are full or runs are backing off, the backlog stays in the queue.
  const absl::Time receive_at =
      room() > 0 ? std::max(next_receive_, next_ingest_) : absl::InfiniteFuture();
  if (receive_at <= now) {
    PARTINGEST_RETURN_IF_ERROR(Gather(std::max(wake - now, absl::ZeroDuration())));
  } else if (wake > now) {
    state_.clock().SleepFor(std::min(wake, receive_at) - now, state_.options.run.stop);
  }
  if (!state_.stopping()) IngestDue();
  return DeleteSettled();
}

size_t EventConsumer::room() const {
  const auto most = static_cast<size_t>(state_.options.max_messages);
  return most - std::min(most, held_.size());
}

absl::Status EventConsumer::Gather(absl::Duration wait) {
  absl::Time deadline = absl::InfiniteFuture();
  for (auto left = static_cast<int>(room()); left > 0 && state_.clock().Now() < deadline;) {
    const absl::StatusOr<std::vector<QueueMessage>> messages =
        queue_.Receive({.max_messages = left,
                        .wait = std::exchange(wait, absl::ZeroDuration()),
                        .visibility = state_.options.visibility,
                        .stop = state_.options.run.stop});
    receiving_.Note(messages.status());
    if (!messages.ok()) {
      NoteQueueError(messages.status());
      next_receive_ = state_.clock().Now() + receiving_.delay();
      return receiving_.needs_person() ? messages.status() : absl::OkStatus();
    }
    if (messages->empty()) break;
    for (const QueueMessage& message : *messages) Accept(message);
    left -= static_cast<int>(messages->size());
    deadline = std::min(deadline, state_.clock().Now() + kLongestGathering);
  }
  return absl::OkStatus();
}

void EventConsumer::Accept(const QueueMessage& message) {
  ++state_.totals.messages_received;
  // Only the newest receipt is sure to delete it.
  if (held_.contains(message.id)) LetGo(message.id);
  Held held{.receipt = message.receipt, .since = state_.clock().Now()};
  if (const absl::Status parsed = FindKeys(message, held); !parsed.ok()) {
    NotePoison(message.id, parsed);
  } else if (held.keys.empty()) {
    ++state_.totals.messages_ignored;
    settled_.push_back(message.receipt);
  } else {
    keeper_.Keep(message.receipt);
    held_.emplace(message.id, std::move(held));
  }
}

absl::Status EventConsumer::FindKeys(const QueueMessage& message, Held& held) const {
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<std::string> urls,
                              Guarded("the event parser", [&] { return parse_(message); }));
  for (const std::string& url : urls) {
    std::optional<std::string> key = root_.KeyOf(url);
    if (!key) continue;
    const KeyClass found = Engine(state_.pipeline).spec().filter.Classify(*key);
    if (found.kind != KeyKind::kData) continue;
    held.keys.push_back(*std::move(key));
    held.partitions.push_back(found.match->partition.label);
  }
  return absl::OkStatus();
}

void EventConsumer::IngestDue() {
  const absl::Time now = state_.clock().Now();
  if (now < next_ingest_) return;
  std::vector<std::string> ids;
  std::vector<std::string> keys;
  for (const auto& [id, held] : held_) {
    if (held.next_try > now || ids.size() == batch_size_) continue;
    ids.push_back(id);
    keys.insert(keys.end(), held.keys.begin(), held.keys.end());
  }
  if (ids.empty()) return;
  const WatchedRun run{.messages = std::ssize(ids),
                       .report = state_.pipeline.Ingest(keys, state_.options.run)};
  if (run.report.ok()) {
    AfterReport(ids, *run.report);
  } else {
    AfterError(ids, run.report.status());
  }
  state_.Record(run);
}

void EventConsumer::AfterReport(std::span<const std::string> ids, const Report& report) {
  ingesting_.Note(absl::OkStatus());
  batch_size_ = std::min(2 * batch_size_, static_cast<size_t>(state_.options.max_messages));
  // A list that is full may have been cut short.
  const bool whole =
      !report.stopped && !report.capped && report.partitions_busy.size() < kReportEntries;
  const auto busy = [&](const std::string& label) {
    return std::ranges::find(report.partitions_busy, label) != report.partitions_busy.end();
  };
  for (const std::string& id : ids) {
    const Held& held = held_.at(id);
    if (whole && std::ranges::none_of(held.partitions, busy)) {
      settled_.push_back(LetGo(id));
    } else {
      // As long again as it has waited so far.
      const absl::Duration waited = state_.clock().Now() - held.since;
      Postpone(id, std::clamp(waited, absl::Seconds(1), absl::Seconds(30)));
    }
  }
}

void EventConsumer::AfterError(std::span<const std::string> ids, const absl::Status& error) {
  if (PassesWithTime(error)) {
    for (const std::string& id : ids) Postpone(id, absl::ZeroDuration());
  } else if (ids.size() > 1) {
    batch_size_ = ids.size() / 2;
    return;
  } else {
    LetGo(ids.front());
    NotePoison(ids.front(), error);
    // No message may end the watch, so a routine run judges whether the settings are to blame.
    state_.next_routine = absl::InfinitePast();
  }
  ingesting_.Note(error);
  next_ingest_ = state_.clock().Now() + ingesting_.delay();
}

void EventConsumer::Postpone(const std::string& id, absl::Duration delay) {
  const absl::Time now = state_.clock().Now();
  Held& held = held_.at(id);
  held.next_try = now + delay;
  if (now - held.since > kLongestHold) LetGo(id);
}

absl::Status EventConsumer::DeleteSettled() {
  if (settled_.empty()) return absl::OkStatus();
  // One that stays comes again, and then finds its objects in the ledger.
  absl::Status error;
  for (const absl::Status& result : queue_.Delete(std::exchange(settled_, {}))) {
    if (result.ok()) ++state_.totals.messages_deleted;
    if (!absl::IsAborted(result)) error.Update(result);
  }
  deleting_.Note(error);
  NoteQueueError(error);
  next_receive_ = std::max(next_receive_, state_.clock().Now() + deleting_.delay());
  return deleting_.needs_person() ? error : absl::OkStatus();
}

std::string EventConsumer::LetGo(const std::string& id) {
  std::string receipt = std::move(held_.at(id).receipt);
  held_.erase(id);
  keeper_.Drop(receipt);
  return receipt;
}

void EventConsumer::NotePoison(const std::string& id, const absl::Status& why) {
  ++state_.totals.messages_poison;
  state_.Warn("poison_message", {{"id", id}, {"reason", std::string(internal::Message(why))}});
}

void EventConsumer::NoteQueueError(const absl::Status& error) {
  if (error.ok()) return;
  ++state_.totals.queue_errors;
  state_.Warn("queue_error", {{"error", std::string(internal::Message(error))}});
}

}  // namespace partingest
