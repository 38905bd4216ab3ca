#include <algorithm>

#include "base/percent_decode.h"
#include "base/status.h"
#include "services/watch/event_json.h"
#include "services/watch/event_parsers.h"

namespace partingest {
namespace events {
namespace {

std::string FormDecode(std::string_view key) {
  std::string text(key);
  std::ranges::replace(text, '+', ' ');
  return internal::PercentDecode(text);
}

NamedObject S3ObjectIn(const Json& event, const char* section) {
  return {.bucket = TextAt(event, {section, "bucket", "name"}),
          .key = TextAt(event, {section, "object", "key"})};
}

absl::StatusOr<Urls> ParseS3Records(const Json& records) {
  Urls urls;
  for (const Json& record : records) {
    const NamedObject object = S3ObjectIn(record, "s3");
    PARTINGEST_RETURN_IF_ERROR(CheckNamed(object));
    const std::string_view version = TextAt(record, {"eventVersion"});
    if (!version.empty() && version.substr(0, version.find('.')) != "2") {
      return absl::DataLossError("its eventVersion is not 2.x");
    }
    std::string_view name = TextAt(record, {"eventName"});
    if (name.starts_with("s3:")) name.remove_prefix(3);
    const bool removal = name.starts_with("ObjectRemoved") || name.starts_with("LifecycleExpir");
    // Removing one version can make an older one current.
    if (removal && TextAt(record, {"s3", "object", "versionId"}).empty()) continue;
    AddUrl("s3", {object.bucket, FormDecode(object.key)}, urls);
  }
  return urls;
}

absl::StatusOr<Urls> ParseEventBridge(const Json& event) {
  const NamedObject object = S3ObjectIn(event, "detail");
  PARTINGEST_RETURN_IF_ERROR(CheckNamed(object));
  Urls urls;
  if (TextAt(event, {"detail-type"}) == "Object Deleted" &&
      TextAt(event, {"detail", "object", "version-id"}).empty()) {
    return urls;
  }
  // These keys come raw, but AWS does not promise it, and a wrong guess costs only a look-up.
  AddUrl("s3", object, urls);
  AddUrl("s3", {object.bucket, FormDecode(object.key)}, urls);
  return urls;
}

absl::StatusOr<Urls> ParseS3Body(std::string_view body) {
  Json event = ParseLeniently(body);
  if (TextAt(event, {"Type"}) == "Notification") event = ParseLeniently(TextAt(event, {"Message"}));
  if (!event.is_object()) return absl::DataLossError("it is not a JSON object");
  if (TextAt(event, {"Event"}) == "s3:TestEvent") return Urls();
  if (TextAt(event, {"source"}) == "aws.s3") return ParseEventBridge(event);
  if (const auto records = event.find("Records"); records != event.end() && records->is_array()) {
    return ParseS3Records(*records);
  }
  if (TextAt(event, {"Type"}) == "SubscriptionConfirmation") {
    return absl::DataLossError("it asks a person to confirm an SNS subscription");
  }
  return absl::DataLossError("it is not an S3 event");
}

}  // namespace
}  // namespace events

absl::StatusOr<std::vector<std::string>> ParseS3Event(const QueueMessage& message) {
  return events::ParseS3Body(message.body);
}

}  // namespace partingest
