#pragma once

// What S3's event notifications say, and which of it concerns a pipeline.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace partingest {

struct EventObject {
  std::string bucket;
  // The whole key, decoded.
  std::string key;
};

// The objects worth looking up after a message: none for a test event or a plain deletion. Sizes,
// ETags and sequencers are not read, because only the store knows what is current. kDataLoss says
// why the message is no S3 event, and repeats none of it.
absl::StatusOr<std::vector<EventObject>> ParseS3Event(std::string_view body);

// A store's root, as events name it.
class EventRoot {
 public:
  // From "s3://bucket/folder/". None for any other URL.
  static std::optional<EventRoot> Parse(std::string_view url);

  // The object's key in the store. None if it lies elsewhere, or if a store or a proxy could take
  // the key for a path that leads elsewhere. Listings still find such an object.
  std::optional<std::string> KeyOf(const EventObject& object) const;

 private:
  std::string bucket_;
  std::string folder_;
};

}  // namespace partingest
