#pragma once

// A pull subscription of Google Cloud Pub/Sub as a Queue. The service hides a message for at most
// ten minutes at a time, so a longer visibility is kInvalidArgument.

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/queue.h"

namespace partingest {

class Registry;

struct PubSubOptions {
  // Such as "projects/my-project/subscriptions/events".
  std::string subscription;
  // "https://HOST[:PORT]", or "http://HOST:PORT" for an emulator, which is sent no credentials.
  // Default: the emulator at PUBSUB_EMULATOR_HOST, else "https://pubsub.googleapis.com".
  std::string endpoint;
  // A service account's JSON key. Default: Application Default Credentials.
  std::string credentials_file;
  // Connecting, or any request but a poll, is given up after this long.
  absl::Duration stall_timeout = absl::Seconds(30);
};

// Does no I/O. kInvalidArgument names the setting.
absl::StatusOr<std::shared_ptr<Queue>> NewPubSubQueue(PubSubOptions options);

// Adds the queues of "gs" sources. They take `credentials_file` and `stall_timeout` from
// `source.options`.
void RegisterPubSub(Registry& registry);

}  // namespace partingest
