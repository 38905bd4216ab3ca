#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/layout/template.h"

namespace partingest {

// Digits of a key that look like a part of its date.
struct DateField {
  LayoutToken::Kind kind = LayoutToken::kYear;
  size_t begin = 0;
  size_t size = 0;
  int64_t value = 0;
  // An hour that could as well be a part or shard number.
  bool doubtful = false;

  size_t end() const { return begin + size; }
};

// One way to read dates.
struct DateReading {
  LayoutToken::Kind finest = LayoutToken::kHour;
  // For dates that end in the year: 08-03-2026 rather than 03-08-2026.
  bool month_first = false;
};

// The fields of the first date in `key`, from left to right, or none. It gives at least a month.
std::vector<DateField> FindDateFields(std::string_view key, DateReading reading);

}  // namespace partingest
