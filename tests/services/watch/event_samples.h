#pragma once

// Messages in the forms that S3, SNS and EventBridge send. Keys are given as they are sent.

#include <string>

#include "fmt/format.h"
#include "nlohmann/json.hpp"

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

}  // namespace partingest
