#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace partingest {

// A date and a time of day as a text gives them, before any time zone is assumed.
struct WrittenTime {
  int64_t days = 0;           // Since 1970-01-01.
  int64_t micros = 0;         // Since midnight. Finer digits are dropped.
  std::optional<int> offset;  // Seconds east of UTC.
  // Day and month are numbers that come before the year, as in 13/08/2026...
  bool year_last = false;
  // ...and either could be the month, as in 03/08/2026.
  bool ambiguous = false;
};

// Reads RFC 3339 and its everyday relatives, which docs/formats.md lists.
std::optional<WrittenTime> ParseWrittenTime(std::string_view text);

}  // namespace partingest
