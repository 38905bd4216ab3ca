#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/pubsub.h"

namespace partingest::pubsub {

// The three calls of Pub/Sub that a receiver needs, one request each, with the codes of errors.h.
// It keeps gRPC's heavy headers in one file. Thread-safe.
//
// It uses the SDK's generated stub, because the SDK's own Subscriber retries and renews leases by
// itself, and pulls one message at a time.
class Subscriber {
 public:
  // `options` has an endpoint. Reads the credentials and the certificate authorities.
  static absl::StatusOr<std::unique_ptr<Subscriber>> Open(const PubSubOptions& options);

  virtual ~Subscriber() = default;

  // The messages are hidden for as long as the subscription says. None after `wait` or a stop.
  virtual absl::StatusOr<std::vector<QueueMessage>> Pull(int max_messages, absl::Duration wait,
                                                         const std::stop_token& stop) = 0;

  // These give a status for each receipt, or the failure of the whole request.
  virtual absl::StatusOr<std::vector<absl::Status>> Acknowledge(
      std::span<const std::string> receipts) = 0;
  virtual absl::StatusOr<std::vector<absl::Status>> ModifyAckDeadline(
      std::span<const std::string> receipts, absl::Duration deadline) = 0;
};

}  // namespace partingest::pubsub
