#include "source/manifest/entry_keys.h"

#include <filesystem>
#include <system_error>

#include "base/percent_decode.h"
#include "base/urls.h"

namespace partingest {
namespace {

// A colon alone may be part of a file's name.
bool IsLocation(std::string_view name) {
  const std::string scheme = SchemeOf(name);
  return name.starts_with('/') || (!scheme.empty() && name.substr(scheme.size()).starts_with(":/"));
}

// One spelling for each place: an absolute path, or a URL with its usual scheme.
std::string UsualSpelling(std::string_view location) {
  std::string scheme = SchemeOf(location);
  std::string rest(scheme.empty() ? location : location.substr(scheme.size() + 1));
  if (scheme == "s3a" || scheme == "s3n") scheme = "s3";
  if (!scheme.empty() && scheme != "file") return scheme + ":" + rest;
  if (scheme == "file") {
    if (rest.starts_with("//")) rest.erase(0, rest.starts_with("//localhost/") ? 11 : 2);
    rest = internal::PercentDecode(rest);
  }
  std::error_code unused;
  return std::filesystem::absolute(rest, unused).lexically_normal().string();
}

// Nothing if it climbs above its start.
std::optional<std::string> WithoutDots(const std::string& path) {
  const std::string framed = "/" + path + "/";
  if (framed.find("/./") == std::string::npos && framed.find("/../") == std::string::npos) {
    return path;
  }
  std::string normal = std::filesystem::path(path).lexically_normal().string();
  if (normal == ".." || normal.starts_with("../") || normal.starts_with('/')) return std::nullopt;
  return normal;
}

}  // namespace

EntryKeys::EntryKeys(std::string_view source_url) {
  if (source_url.empty()) return;
  root_ = UsualSpelling(source_url);
  if (!root_.empty() && !root_.ends_with('/')) root_ += '/';
}

std::optional<std::string> EntryKeys::KeyOf(std::string_view name, std::string_view folder) const {
  if (!IsLocation(name)) return WithoutDots(std::string(folder).append(name));
  const std::string location = UsualSpelling(name);
  if (root_.empty() || !location.starts_with(root_)) return std::nullopt;
  return WithoutDots(location.substr(root_.size()));
}

std::optional<std::string> EntryKeys::KeyOf(const ManifestEntry& entry,
                                            std::string_view folder) const {
  if (!entry.from_bucket) return KeyOf(entry.name, folder);
  const size_t at = ("/" + entry.name).find("/" + std::string(folder));
  return at == std::string::npos ? std::nullopt : WithoutDots(entry.name.substr(at));
}

}  // namespace partingest
