#pragma once

#include <cstddef>
#include <string>

#include "base/reject_text.h"
#include "fmt/format.h"
#include "partingest/options.h"

namespace partingest {

// How much of its text a reject keeps. A decoder that skips a huge record passes one byte more, by
// which the writer knows that it was cut.
inline constexpr size_t kLongestRaw = size_t{1} << 20;

inline std::string ColumnsReason(const Limits& limits) {
  return fmt::format("the record has more fields than limits.columns ({})", limits.columns);
}

}  // namespace partingest
