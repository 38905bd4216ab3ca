#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "partingest/decoder.h"
#include "partingest/record_options.h"

namespace partingest {

// The format of decompressed content: "json", "csv" or the name of one of `formats`. It looks at
// the first 64 KiB at most, and consumes nothing.
//
// A format that `records` names stands, unless it is text and the content is plainly not. Content
// that holds no records of any known format is kDataLoss, and a known format that is not among
// `formats` is kUnimplemented.
absl::StatusOr<std::string> DetectFormat(Window& content, const RecordOptions& records,
                                         std::span<const Format> formats);

}  // namespace partingest
