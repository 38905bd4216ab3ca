#pragma once

// The EventParser of each cloud. None reads sizes, versions or sequencers, because only the store
// knows what is current. A message that is no event is kDataLoss.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/queue.h"

namespace partingest {

// Direct, through SNS or through EventBridge.
absl::StatusOr<std::vector<std::string>> ParseS3Event(const QueueMessage& message);

// A bucket's Pub/Sub notification, with or without its payload, or a CloudEvent.
absl::StatusOr<std::vector<std::string>> ParseGcsEvent(const QueueMessage& message);

// One event or an array, in Event Grid's schema or as CloudEvents, in Base64 or plain.
absl::StatusOr<std::vector<std::string>> ParseEventGridEvent(const QueueMessage& message);

// The one for the store at `url`. Empty unless that is a bucket in one of these clouds.
EventParser BundledEventParser(std::string_view url);

}  // namespace partingest
