#pragma once

// ISO 8601 weeks, which begin on Monday and belong to the year of their Thursday.

#include <optional>
#include <string_view>

#include "absl/time/civil_time.h"

namespace partingest {

struct IsoWeek {
  int year = 0;
  int week = 0;

  static absl::CivilDay MondayOf(absl::CivilDay day) {
    return absl::PrevWeekday(day + 1, absl::Weekday::monday);
  }

  static IsoWeek Of(absl::CivilDay day) {
    const absl::CivilDay thursday = MondayOf(day) + 3;
    return {static_cast<int>(thursday.year()), ((absl::GetYearDay(thursday) - 1) / 7) + 1};
  }

  // From "2026-W32", if there is such a week.
  static std::optional<IsoWeek> Parse(std::string_view label) {
    if (label.size() != 8 || label.substr(4, 2) != "-W") return std::nullopt;
    IsoWeek parsed;
    for (const size_t at : {0, 1, 2, 3, 6, 7}) {
      if (label[at] < '0' || label[at] > '9') return std::nullopt;
      int& number = at < 4 ? parsed.year : parsed.week;
      number = (10 * number) + (label[at] - '0');
    }
    return parsed.exists() ? std::optional(parsed) : std::nullopt;
  }

  absl::CivilDay monday() const { return MondayOf(absl::CivilDay(year, 1, 4)) + (7 * (week - 1)); }
  bool exists() const { return year >= 1 && week >= 1 && Of(monday()).year == year; }
};

}  // namespace partingest
