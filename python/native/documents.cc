#include "python/native/documents.h"

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"

namespace partingest::python {
namespace {

using Json = nlohmann::ordered_json;

std::string TextOf(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// With the exact bytes beside it, if JSON cannot hold them.
void PutBytes(const std::string& name, const std::string& bytes, Json& json) {
  json[name] = bytes;
  if (Json::parse(TextOf(bytes)) != bytes) json[name + "_base64"] = absl::Base64Escape(bytes);
}

}  // namespace

std::string Document(const Rejects& found) {
  Json json = {{"rejects", Json::array()}, {"failed", Json::array()}};
  for (const Reject& reject : found.rejects) {
    Json& entry = json["rejects"].emplace_back();
    PutBytes("key", reject.key, entry);
    entry.update({{"version", reject.version}, {"row", reject.row}, {"reason", reject.reason}});
    PutBytes("raw", reject.raw, entry);
  }
  for (const Failure& failure : found.failed) {
    Json& entry = json["failed"].emplace_back();
    entry["partition"] = failure.partition;
    PutBytes("key", failure.key, entry);
    entry["reason"] = failure.reason;
  }
  return TextOf(json);
}

std::string Document(const Suggestion& suggestion) {
  return TextOf({{"settings", Json::parse(suggestion.json)},
                 {"text", suggestion.text},
                 {"doubts", suggestion.doubts}});
}

#ifdef PARTINGEST_HAS_LAKE
std::string Document(const CompactResult& result) {
  return TextOf({{"files_before", result.files_before},
                 {"files_after", result.files_after},
                 {"bytes_before", result.bytes_before},
                 {"bytes_after", result.bytes_after}});
}

std::string Document(const VacuumResult& result, bool dry_run) {
  return TextOf({{"dry_run", dry_run},
                 {"files", result.files},
                 {"bytes", result.bytes},
                 {"log_files", result.log_files},
                 {"keys", result.keys}});
}
#endif

}  // namespace partingest::python
