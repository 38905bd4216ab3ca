#include "base/status.h"
#include "services/watch/event_json.h"
#include "services/watch/event_parsers.h"

namespace partingest {
namespace events {
namespace {

constexpr std::string_view kGcsCloudEvent = "google.cloud.storage.object.v1.";

std::string_view AttributeOf(const QueueMessage& message, const char* name) {
  const auto found = message.attributes.find(name);
  return found == message.attributes.end() ? std::string_view() : found->second;
}

// "Archived" means that a version has stopped being the live one. No removal makes an older version
// live, and one that is part of an overwrite comes with an event for the new version.
bool IsGcsRemoval(std::string_view type) {
  if (type.starts_with(kGcsCloudEvent)) type.remove_prefix(kGcsCloudEvent.size());
  return type == "OBJECT_DELETE" || type == "OBJECT_ARCHIVE" || type == "deleted" ||
         type == "archived";
}

absl::StatusOr<Urls> GcsUrls(std::string_view type, const NamedObject& object) {
  PARTINGEST_RETURN_IF_ERROR(CheckNamed(object));
  Urls urls;
  if (!IsGcsRemoval(type)) AddUrl("gs", object, urls);
  return urls;
}

absl::StatusOr<Urls> ParseGcsMessage(const QueueMessage& message) {
  if (const std::string_view type = AttributeOf(message, "eventType");
      type.starts_with("OBJECT_")) {
    return GcsUrls(type, {AttributeOf(message, "bucketId"), AttributeOf(message, "objectId")});
  }
  const Json body = ParseLeniently(message.body);
  if (const std::string_view type = TextAt(body, {"type"}); type.starts_with(kGcsCloudEvent)) {
    return GcsUrls(type, {TextAt(body, {"data", "bucket"}), TextAt(body, {"data", "name"})});
  }
  // The object's own description: a CloudEvent in binary mode, or a payload that was passed on
  // without its attributes.
  if (TextAt(body, {"kind"}) == "storage#object") {
    return GcsUrls(AttributeOf(message, "ce-type"),
                   {TextAt(body, {"bucket"}), TextAt(body, {"name"})});
  }
  return absl::DataLossError("it is not a Cloud Storage event");
}

}  // namespace
}  // namespace events

absl::StatusOr<std::vector<std::string>> ParseGcsEvent(const QueueMessage& message) {
  return events::ParseGcsMessage(message);
}

}  // namespace partingest
