#include "services/watch/event_root.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/urls.h"

namespace partingest {
namespace {

bool IsPlainKey(std::string_view key) {
  if (key.empty() || key.starts_with('/') || key.find('\0') != key.npos) return false;
  const std::vector<std::string> segments = absl::StrSplit(internal::ToAbsl(key), '/');
  return std::ranges::none_of(
      segments, [](const std::string& segment) { return segment == "." || segment == ".."; });
}

std::string WithLowerCaseScheme(std::string_view url) {
  const std::string scheme = SchemeOf(url);
  return scheme + std::string(url.substr(scheme.size()));
}

}  // namespace

EventRoot::EventRoot(std::string_view url) : folder_(AsFolder(WithLowerCaseScheme(url))) {}

std::optional<std::string> EventRoot::KeyOf(std::string_view object_url) const {
  const std::string url = WithLowerCaseScheme(object_url);
  if (!url.starts_with(folder_)) return std::nullopt;
  std::string key = url.substr(folder_.size());
  if (!IsPlainKey(key)) return std::nullopt;
  return key;
}

}  // namespace partingest
