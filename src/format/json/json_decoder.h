#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// Reads JSON lines, concatenated values, top-level arrays and arrays under `records.path`.
std::unique_ptr<Decoder> NewJsonDecoder(const PipelineOptions& options);

// A writer that parses records anyway can spare the JSON decoder a pass of its own over each line.
// The records are the same with and without it.
class TryingWriter : public RecordWriter {
 public:
  // As AddJson if `text` is exactly one valid JSON object. Otherwise false, and nothing happened.
  virtual absl::StatusOr<bool> TryAddJson(std::string_view text) = 0;
};

}  // namespace partingest
