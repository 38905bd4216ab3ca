#pragma once

// Messages in the forms that the clouds send. Keys are given as they are sent.

#include <string>

#include "fmt/format.h"
#include "nlohmann/json.hpp"
#include "partingest/queue.h"

namespace partingest {

inline std::string DirectEvent(const std::string& key,
                               const std::string& name = "ObjectCreated:Put",
                               const std::string& bucket = "vendor") {
  return fmt::format(R"({{"Records":[{{"eventVersion":"2.3","eventSource":"aws:s3",
      "eventName":"{}","s3":{{"bucket":{{"name":"{}"}},"object":{{"key":"{}","size":1}}}}}}]}})",
                     name, bucket, key);
}

inline std::string BridgeEvent(const std::string& key, const std::string& type = "Object Created") {
  return fmt::format(R"({{"version":"0","source":"aws.s3","detail-type":"{}",
      "detail":{{"bucket":{{"name":"vendor"}},"object":{{"key":"{}"}}}}}})",
                     type, key);
}

inline std::string ThroughSns(const std::string& message) {
  return nlohmann::json{{"Type", "Notification"}, {"Message", message}}.dump();
}

inline constexpr const char* kTestEvent = R"({"Service":"Amazon S3","Event":"s3:TestEvent"})";

// A bucket's notification with the payload format NONE.
inline QueueMessage GcsNotification(const std::string& key,
                                    const std::string& type = "OBJECT_FINALIZE") {
  return {.attributes = {{"eventType", type}, {"bucketId", "vendor"}, {"objectId", key}}};
}

inline std::string GcsResource(const std::string& key) {
  return nlohmann::json{{"kind", "storage#object"}, {"bucket", "vendor"}, {"name", key}}.dump();
}

inline std::string GcsCloudEvent(const std::string& key, const std::string& type = "finalized") {
  return fmt::format(
      R"({{"specversion":"1.0","type":"google.cloud.storage.object.v1.{}","data":{}}})", type,
      GcsResource(key));
}

// With "type" as its `type_field`, it is a CloudEvent.
inline std::string GridEvent(const std::string& key, const std::string& type = "BlobCreated",
                             const std::string& api = "PutBlob",
                             const std::string& type_field = "eventType") {
  return nlohmann::json{{type_field, "Microsoft.Storage." + type},
                        {"subject", "/blobServices/default/containers/vendor/blobs/" + key},
                        {"data", {{"api", api}}}}
      .dump();
}

}  // namespace partingest
