#include "base/time_text.h"

#include <chrono>
#include <cstddef>

namespace partingest::internal {
namespace {

// Writes `value` as the digits [begin, end) of `text`, and `after` behind them.
void PutDigits(TimeText& text, size_t begin, size_t end, int64_t value, char after) {
  text[end] = after;
  for (size_t i = end; i > begin; --i, value /= 10)
    text[i - 1] = static_cast<char>('0' + (value % 10));
}

}  // namespace

std::string_view FormatDate(int64_t days, TimeText& text) {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
  PutDigits(text, 0, 4, static_cast<int>(date.year()), '-');
  PutDigits(text, 5, 7, static_cast<unsigned>(date.month()), '-');
  PutDigits(text, 8, 10, static_cast<unsigned>(date.day()), 'T');
  return {text.data(), 10};
}

std::string_view FormatTimestamp(int64_t micros, TimeText& text) {
  const std::chrono::microseconds instant{micros};
  const auto day = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::hh_mm_ss time{instant - day};
  FormatDate(day.count(), text);
  PutDigits(text, 11, 13, time.hours().count(), ':');
  PutDigits(text, 14, 16, time.minutes().count(), ':');
  PutDigits(text, 17, 19, time.seconds().count(), '.');
  PutDigits(text, 20, 26, time.subseconds().count(), 'Z');
  return {text.data(), text.size()};
}

}  // namespace partingest::internal
