#pragma once

// The day that a row belongs to, in a table that is divided by days.

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "absl/time/civil_time.h"
#include "base/iso_week.h"

namespace partingest::internal {

// Since 1970-01-01.
using Day = int32_t;
inline constexpr Day kNoDay = std::numeric_limits<Day>::min();

// In UTC.
inline Day DayOfMicros(int64_t micros) {
  constexpr int64_t kDay = int64_t{86'400} * 1'000'000;
  return static_cast<Day>((micros / kDay) - (micros % kDay < 0 ? 1 : 0));
}

// The first day of "2026-08", "2026-W32", "2026-08-03" or "2026-08-03T14", and kNoDay for any other
// text. It is the day of a row that has no time.
inline Day DayOfLabel(std::string_view label) {
  std::string date(label.substr(0, 10));
  if (date.size() == 7) date += "-01";
  absl::CivilDay day;
  if (const std::optional<IsoWeek> week = IsoWeek::Parse(label)) {
    day = week->monday();
  } else if (!absl::ParseCivilTime(date, &day)) {
    return kNoDay;
  }
  return static_cast<Day>(day - absl::CivilDay(1970, 1, 1));
}

}  // namespace partingest::internal
