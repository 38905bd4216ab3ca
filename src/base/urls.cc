#include "base/urls.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest {

std::string SchemeOf(std::string_view url) {
  const std::string_view scheme = url.substr(0, url.find(':'));
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.';
  };
  if (scheme.size() == url.size() || !absl::ascii_isalpha(url.front()) ||
      !std::ranges::all_of(scheme, allowed)) {
    return "";
  }
  return absl::AsciiStrToLower(internal::ToAbsl(scheme));
}

std::optional<BucketUrl> SplitBucketUrl(std::string_view url, std::string_view scheme) {
  const std::string start = fmt::format("{}://", scheme);
  if (!absl::StartsWithIgnoreCase(internal::ToAbsl(url), start)) return std::nullopt;
  url.remove_prefix(start.size());
  const std::string_view bucket = url.substr(0, url.find('/'));
  url.remove_prefix(std::min(url.size(), bucket.size() + 1));
  return BucketUrl{.bucket = std::string(bucket), .root = AsFolder(std::string(url))};
}

std::string AsFolder(std::string path) {
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path;
}

std::string AnchorPath(std::string_view path, std::string_view folder) {
  if (path.empty() || folder.empty() || path.starts_with('/')) return std::string(path);
  while (path.starts_with("./")) path.remove_prefix(2);
  return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", path);
}

std::string WithoutCredentials(std::string_view url) {
  const size_t slashes = url.find("://");
  if (slashes == std::string_view::npos) return std::string(url);
  std::string_view rest = url.substr(slashes + 3);
  rest = rest.substr(0, rest.find('?'));
  // A password may hold a '/' that nobody encoded, as secret keys often do.
  const std::string_view host = rest.substr(0, rest.find('/'));
  const bool open_password = host.find(':') != host.npos && host.find('@') == host.npos;
  rest.remove_prefix((open_password ? rest.find('@') : host.rfind('@')) + 1);
  return std::string(url.substr(0, slashes + 3)).append(rest);
}

}  // namespace partingest
