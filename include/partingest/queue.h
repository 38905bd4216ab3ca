#pragma once

#include <functional>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace partingest {

// Names a queue, as `watch --queue` and `--queue-endpoint` do.
struct QueueOptions {
  std::string url;
  // Where requests go, if not to the place that `url` implies.
  std::string endpoint;
};

// One delivery of a message.
struct QueueMessage {
  // The same in every delivery of the message, and not empty.
  std::string id;
  // A token for this delivery, to pass to Delete or Extend. It goes stale when the message is
  // delivered again.
  std::string receipt;
  std::string body;
  // Deliveries so far, this one included. Approximate; zero if the queue does not say.
  int receive_count = 0;
  // What the sender put beside the body, such as Pub/Sub's attributes.
  std::map<std::string, std::string> attributes;
};

// Reads a store's event, and returns the URL of each object that is worth looking up. It returns
// none for a test event or a deletion. A URL is spelled like `source.url`, such as
// "s3://bucket/folder/a b.json". If the message is not an event, the error says why, without
// quoting the message.
using EventParser = std::function<absl::StatusOr<std::vector<std::string>>(const QueueMessage&)>;

struct ReceiveRequest {
  // Positive. A queue may return fewer, although more are waiting.
  int max_messages = 10;
  // How long to wait for a first message. A queue may round this up to a second, and may end a
  // longer wait early.
  absl::Duration wait;
  // How long the messages stay hidden from every receiver.
  absl::Duration visibility = absl::Seconds(30);
  // Ends the wait soon.
  std::stop_token stop;
};

// A queue that delivers each message at least once, in any order. A message that is not deleted
// comes again once it is visible, until the queue expires it or moves it to a dead-letter queue.
// Even a hidden or deleted message may come again.
//
// Every method is thread-safe and makes one attempt. Constructing a queue does no I/O. See errors.h
// for the codes; a missing queue is kNotFound.
class Queue {
 public:
  virtual ~Queue() = default;

  // Receives some messages. An empty result does not prove that the queue is empty, and is also
  // what a stop gives. After an error, some messages may have been hidden all the same.
  virtual absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) = 0;

  // These take any number of receipts, and return one status for each, in order. A stale receipt
  // gives kAborted or, where the queue cannot tell, OK.
  virtual std::vector<absl::Status> Delete(std::span<const std::string> receipts) = 0;

  // Hides the messages for `visibility` from now, and their receipts stay good. Zero gives them
  // back at once.
  virtual std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                           absl::Duration visibility) = 0;
};

}  // namespace partingest
