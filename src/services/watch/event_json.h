#pragma once

// What the clouds' event parsers share.

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"

namespace partingest::events {

using Json = nlohmann::json;
using Urls = std::vector<std::string>;

// Text that is no JSON gives a value that is neither an object nor an array.
inline Json ParseLeniently(std::string_view text) {
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

// Empty if there is no string at the path.
inline std::string_view TextAt(const Json& json, std::initializer_list<const char*> path) {
  const Json* value = &json;
  for (const char* const name : path) {
    const auto found = value->find(name);
    if (found == value->end()) return {};
    value = &*found;
  }
  if (!value->is_string()) return {};
  return value->get_ref<const std::string&>();
}

struct NamedObject {
  std::string_view bucket;
  std::string_view key;
};

inline absl::Status CheckNamed(const NamedObject& object) {
  if (!object.bucket.empty() && !object.key.empty()) return absl::OkStatus();
  return absl::DataLossError("an event names no bucket or no key");
}

// Leaves out a key that is too long to ask the stores for, and the same URL twice in a row.
inline void AddUrl(std::string_view scheme, const NamedObject& object, Urls& urls) {
  constexpr size_t kLongestKey = 1024;
  if (object.key.size() > kLongestKey) return;
  const std::string url = fmt::format("{}://{}/{}", scheme, object.bucket, object.key);
  if (urls.empty() || urls.back() != url) urls.push_back(url);
}

}  // namespace partingest::events
