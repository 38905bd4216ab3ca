#pragma once

// The table's spelling of times, fast enough to call for every row.

#include <array>
#include <cstdint>
#include <string_view>

namespace partingest::internal {

using TimeText = std::array<char, 27>;

// "2026-08-03T10:00:00.000000Z" and "2026-08-03", written into `text`. For years 1 to 9999.
std::string_view FormatTimestamp(int64_t micros, TimeText& text);
std::string_view FormatDate(int64_t days, TimeText& text);

}  // namespace partingest::internal
