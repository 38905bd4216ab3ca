#include "absl/strings/escaping.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "services/watch/event_json.h"
#include "services/watch/event_parsers.h"

namespace partingest {
namespace events {
namespace {

// Empty unless it is "/blobServices/default/containers/CONTAINER/blobs/KEY".
NamedObject BlobInSubject(std::string_view subject) {
  constexpr std::string_view kContainers = "/blobServices/default/containers/";
  constexpr std::string_view kBlobs = "/blobs/";
  if (!subject.starts_with(kContainers)) return {};
  subject.remove_prefix(kContainers.size());
  const std::string_view container = subject.substr(0, subject.find('/'));
  subject.remove_prefix(container.size());
  if (!subject.starts_with(kBlobs)) return {};
  return {.bucket = container, .key = subject.substr(kBlobs.size())};
}

absl::Status AddBlobOf(const Json& event, Urls& urls) {
  constexpr std::string_view kStorage = "Microsoft.Storage.";
  std::string_view type = TextAt(event, {"eventType"});
  if (type.empty()) type = TextAt(event, {"type"});
  if (!type.starts_with(kStorage)) {
    return absl::DataLossError("it is not an Event Grid event of a storage account");
  }
  type.remove_prefix(kStorage.size());
  // A change of tier can end a rehydration. The other types leave nothing new to read.
  if (type != "BlobCreated" && type != "BlobRenamed" && type != "BlobTierChanged") {
    return absl::OkStatus();
  }
  const NamedObject blob = BlobInSubject(TextAt(event, {"subject"}));
  PARTINGEST_RETURN_IF_ERROR(CheckNamed(blob));
  // These only open a file. Another event follows when it has been written.
  const std::string_view api = TextAt(event, {"data", "api"});
  if (api == "CreateFile" || api == "SftpCreate") return absl::OkStatus();
  // Azure does not say whether a subject is encoded, and a wrong guess costs only a look-up.
  AddUrl("az", blob, urls);
  AddUrl("az", {blob.bucket, internal::PercentDecode(blob.key)}, urls);
  return absl::OkStatus();
}

absl::StatusOr<Urls> ParseEventGridBody(const std::string& body) {
  // No JSON object or array is also Base64, which has no brackets.
  std::string decoded;
  const Json events = ParseLeniently(absl::Base64Unescape(body, &decoded) ? decoded : body);
  Urls urls;
  if (events.is_object()) {
    PARTINGEST_RETURN_IF_ERROR(AddBlobOf(events, urls));
  } else if (events.is_array()) {
    for (const Json& event : events) PARTINGEST_RETURN_IF_ERROR(AddBlobOf(event, urls));
  } else {
    return absl::DataLossError("it is not a JSON object or array, in Base64 or plain");
  }
  return urls;
}

}  // namespace
}  // namespace events

absl::StatusOr<std::vector<std::string>> ParseEventGridEvent(const QueueMessage& message) {
  return events::ParseEventGridBody(message.body);
}

}  // namespace partingest
