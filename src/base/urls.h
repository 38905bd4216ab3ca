#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace partingest {

// The text before the colon, in lower case, or nothing for a plain path.
std::string SchemeOf(std::string_view url);

struct BucketUrl {
  std::string bucket;
  // Empty, or ends in '/'.
  std::string root;
};

// From "scheme://bucket/root", in which nothing is percent-encoded. None for another scheme.
std::optional<BucketUrl> SplitBucketUrl(std::string_view url, std::string_view scheme);

// With a '/' at its end, unless it is empty.
std::string AsFolder(std::string path);

// `path` below `folder`, unless it is absolute or either is empty.
std::string AnchorPath(std::string_view path, std::string_view folder);

// A URL that is safe in a message: without its user, password and query.
std::string WithoutCredentials(std::string_view url);

}  // namespace partingest
