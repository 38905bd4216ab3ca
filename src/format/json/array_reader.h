#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "format/json/json_cursor.h"
#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// Writes each element of the array that starts at the cursor as a record. An array that is
// truncated, or whose elements cannot be told apart, is kDataLoss.
absl::Status ReadJsonArray(JsonCursor& cursor, const Limits& limits, RecordWriter& out);

// Does the same for the array at a dotted `path` within the object or array that starts at the
// cursor, and passes the rest of that. Returns whether there was one.
absl::StatusOr<bool> ReadJsonArrayAt(std::string_view path, JsonCursor& cursor,
                                     const Limits& limits, RecordWriter& out);

}  // namespace partingest
