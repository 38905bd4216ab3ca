#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "base/percent_decode.h"

namespace partingest::internal {

// The path in a file: URL. Any other text is a path already. An error names `setting`.
inline absl::StatusOr<std::string> PathOfUrl(const std::string& url, const std::string& setting) {
  if (!absl::StartsWithIgnoreCase(url, "file:")) return url;
  std::string_view path = std::string_view(url).substr(5);
  if (path.starts_with("//")) {
    path.remove_prefix(path.starts_with("//localhost/") ? 11 : 2);
    if (!path.starts_with('/')) {
      return absl::InvalidArgumentError(
          setting + ": a file URL has no host; write file:///absolute/path, or a plain path");
    }
  }
  return PercentDecode(path);
}

}  // namespace partingest::internal
