#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "partingest/decoder.h"

namespace partingest {

// What the built-in decoders can ask of a writer that types records. After false, nothing happened.
class TryingWriter : public RecordWriter {
 public:
  // As AddJson if `text` is exactly one valid JSON object. It spares the decoder a pass of its own
  // over each line.
  virtual absl::StatusOr<bool> TryAddJson(std::string_view text) = 0;

  // Counts a row of the wrong width as filtered if a filter drops it, as it may a report's totals.
  virtual bool TryFilter(std::span<const std::optional<std::string_view>> fields) = 0;
};

}  // namespace partingest
