#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "partingest/options.h"

namespace partingest {

// What `_id` holds for an id whose parts are as the records have them. Nothing if no part is
// hashed, or if an id of several parts is not a JSON array of that many strings.
std::optional<std::string> HashedId(const RecordOptions& records, std::string_view id);

}  // namespace partingest
