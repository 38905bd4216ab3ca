#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "partingest/object_store.h"

namespace partingest {

// Guesses where to cut the keys that follow a page of an ordered listing, so that each piece holds
// at least a few pages. Returns up to `most` ascending texts that start with `prefix`, are greater
// than the page's last key and, unless `until` is empty, less than that. A bad guess costs one
// request and never a key.
//
// It counts like an odometer, in the letters and digits that vary within the page: after keys from
// "log-04210" to "log-04229" come "log-043" to "log-049", then "log-05" to "log-09", then "log-1".
// The nearest come first, being the likeliest to hold keys.
std::vector<std::string> SplitPoints(std::span<const ObjectInfo> page, std::string_view prefix,
                                     std::string_view until, size_t most);

}  // namespace partingest
