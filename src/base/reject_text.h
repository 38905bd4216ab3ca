#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "fmt/format.h"

namespace partingest {

// In the reason of every value of the wrong type, which goes on to say what to do.
inline constexpr std::string_view kMisfitWords = " does not fit ";

// Why a record of more than `limit` bytes is rejected, in every format.
inline std::string RecordSizeReason(size_t limit) {
  return fmt::format("the record is larger than limits.record_size ({} bytes)", limit);
}

}  // namespace partingest
