#pragma once

// Counts, as people read them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "fmt/format.h"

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

// "now", "in 1 year".
inline std::string FormatYears(int years) {
  return years == 0 ? "now" : "in " + FormatCount(years, "year");
}

// "0.5", "12", "1,234,567".
inline std::string FormatAverage(double average) {
  if (average < 9.95 || average > 1e18) return fmt::format("{:.2g}", average);
  return FormatCount(std::llround(average));
}

// "$0.000065", "$0.05", "$1,234".
inline std::string FormatDollars(double dollars) {
  if (dollars >= 99.995) return "$" + FormatAverage(dollars);
  // Two digits that are not zero, however small it is.
  const double places = dollars > 0 ? 1 - std::floor(std::log10(dollars)) : 2;
  return fmt::format("${:.{}f}", dollars, static_cast<int>(std::clamp(places, 2.0, 9.0)));
}

}  // namespace partingest
