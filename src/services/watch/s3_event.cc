#include "services/watch/s3_event.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "base/urls.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

using EventJson = nlohmann::json;
using EventObjects = std::vector<EventObject>;

constexpr size_t kLongestS3Key = 1024;

// Empty if there is no string at the path.
std::string_view TextAt(const EventJson& json, std::initializer_list<const char*> path) {
  const EventJson* value = &json;
  for (const char* const name : path) {
    const auto found = value->find(name);
    if (found == value->end()) return {};
    value = &*found;
  }
  if (!value->is_string()) return {};
  return value->get_ref<const std::string&>();
}

std::string FormDecode(std::string key) {
  std::ranges::replace(key, '+', ' ');
  return internal::PercentDecode(key);
}

absl::StatusOr<EventObject> ObjectIn(const EventJson& event, const char* section) {
  EventObject object{.bucket = std::string(TextAt(event, {section, "bucket", "name"})),
                     .key = std::string(TextAt(event, {section, "object", "key"}))};
  if (object.bucket.empty() || object.key.empty()) {
    return absl::DataLossError("an event names no bucket or no key");
  }
  return object;
}

absl::StatusOr<EventObjects> ParseRecords(const EventJson& records) {
  EventObjects objects;
  for (const EventJson& record : records) {
    PARTINGEST_ASSIGN_OR_RETURN(EventObject object, ObjectIn(record, "s3"));
    const std::string_view version = TextAt(record, {"eventVersion"});
    if (!version.empty() && version.substr(0, version.find('.')) != "2") {
      return absl::DataLossError("its eventVersion is not 2.x");
    }
    std::string_view name = TextAt(record, {"eventName"});
    if (name.starts_with("s3:")) name.remove_prefix(3);
    const bool removal = name.starts_with("ObjectRemoved") || name.starts_with("LifecycleExpir");
    // Removing one version can make an older one current.
    if (removal && TextAt(record, {"s3", "object", "versionId"}).empty()) continue;
    object.key = FormDecode(std::move(object.key));
    objects.push_back(std::move(object));
  }
  return objects;
}

absl::StatusOr<EventObjects> ParseEventBridge(const EventJson& event) {
  PARTINGEST_ASSIGN_OR_RETURN(const EventObject object, ObjectIn(event, "detail"));
  if (TextAt(event, {"detail-type"}) == "Object Deleted" &&
      TextAt(event, {"detail", "object", "version-id"}).empty()) {
    return EventObjects();
  }
  // These keys come raw, but AWS does not promise it, and a wrong guess costs only a look-up.
  EventObjects objects = {object};
  if (std::string decoded = FormDecode(object.key); decoded != object.key) {
    objects.push_back({.bucket = object.bucket, .key = std::move(decoded)});
  }
  return objects;
}

EventJson ParseLeniently(std::string_view text) {
  return EventJson::parse(text, nullptr, /*allow_exceptions=*/false);
}

bool IsPlainKey(std::string_view key) {
  if (key.empty() || key.starts_with('/') || key.find('\0') != key.npos) return false;
  const std::vector<std::string> segments = absl::StrSplit(internal::ToAbsl(key), '/');
  return std::ranges::none_of(
      segments, [](const std::string& segment) { return segment == "." || segment == ".."; });
}

}  // namespace

absl::StatusOr<std::vector<EventObject>> ParseS3Event(std::string_view body) {
  EventJson event = ParseLeniently(body);
  if (TextAt(event, {"Type"}) == "Notification") event = ParseLeniently(TextAt(event, {"Message"}));
  if (!event.is_object()) return absl::DataLossError("it is not a JSON object");
  if (TextAt(event, {"Event"}) == "s3:TestEvent") return EventObjects();
  if (TextAt(event, {"source"}) == "aws.s3") return ParseEventBridge(event);
  if (const auto records = event.find("Records"); records != event.end() && records->is_array()) {
    return ParseRecords(*records);
  }
  if (TextAt(event, {"Type"}) == "SubscriptionConfirmation") {
    return absl::DataLossError("it asks a person to confirm an SNS subscription");
  }
  return absl::DataLossError("it is not an S3 event");
}

std::optional<EventRoot> EventRoot::Parse(std::string_view url) {
  std::optional<BucketUrl> place = SplitBucketUrl(url, "s3");
  if (!place || place->bucket.empty()) return std::nullopt;
  EventRoot root;
  root.bucket_ = std::move(place->bucket);
  root.folder_ = std::move(place->root);
  return root;
}

std::optional<std::string> EventRoot::KeyOf(const EventObject& object) const {
  if (object.bucket != bucket_ || !object.key.starts_with(folder_) ||
      object.key.size() > kLongestS3Key) {
    return std::nullopt;
  }
  std::string key = object.key.substr(folder_.size());
  if (!IsPlainKey(key)) return std::nullopt;
  return key;
}

}  // namespace partingest
