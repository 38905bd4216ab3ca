#pragma once

// Not public API: counts, as people read them.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace partingest {

// "1,234,567".
inline std::string FormatCount(int64_t count) {
  std::string text = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

// "1 object", "2,000 objects".
inline std::string FormatCount(int64_t count, std::string_view noun) {
  return FormatCount(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace partingest
