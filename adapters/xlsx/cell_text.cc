#include "cell_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/time/civil_time.h"
#include "fmt/format.h"

namespace partingest::xlsx {
namespace {

constexpr int64_t kMillisPerDay = 86'400'000;

std::string ClockText(int64_t millis) {
  const std::string fraction = millis % 1000 == 0 ? "" : fmt::format(".{:03}", millis % 1000);
  return fmt::format("{:02}:{:02}:{:02}{}", millis / 3'600'000, millis / 60'000 % 60,
                     millis / 1000 % 60, fraction);
}

std::string TimeText(double days, NumberStyle style, bool from_1904) {
  const int64_t millis = std::llround(days * kMillisPerDay);
  if (style.elapsed || (!style.date && millis < kMillisPerDay)) return ClockText(millis);
  // Excel takes 1900 for a leap year.
  const absl::CivilDay start =
      from_1904 ? absl::CivilDay(1904, 1, 1) : absl::CivilDay(1899, 12, days < 61 ? 31 : 30);
  const std::string day = absl::FormatCivilTime(start + (millis / kMillisPerDay));
  return style.clock || millis % kMillisPerDay != 0 ? day + " " + ClockText(millis % kMillisPerDay)
                                                    : day;
}

}  // namespace

NumberStyle BuiltInStyle(int64_t id) {
  const auto within = [&](int64_t first, int64_t last) { return id >= first && id <= last; };
  // From 27 on, but for 45 to 47, they are the formats of East Asia and Thailand.
  return {.date = within(14, 17) || id == 22 || within(27, 31) || within(34, 36) ||
                  within(50, 58) || within(71, 74) || id == 77 || id == 81,
          .clock = within(18, 22) || within(32, 33) || within(45, 47) || within(75, 80),
          .elapsed = id == 46 || id == 79};
}

NumberStyle StyleOfCode(std::string_view code) {
  NumberStyle style;
  if (code.find_first_not_of('0') == std::string_view::npos) {
    style.least_digits = std::min<size_t>(code.size(), 64);
  }
  bool has_m = false;
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = absl::ascii_tolower(static_cast<unsigned char>(code[at]));
    if (c == '"' || c == '[') {
      const size_t end = std::min(code.find(c == '"' ? '"' : ']', at + 1), code.size());
      const std::string_view inside = code.substr(at + 1, end - at - 1);
      style.elapsed =
          style.elapsed || (c == '[' && !inside.empty() &&
                            inside.find_first_not_of("hmsHMS") == std::string_view::npos);
      at = end;
    }
    if (c == '\\' || c == '_' || c == '*') ++at;
    style.date = style.date || c == 'y' || c == 'd';
    style.clock = style.clock || style.elapsed || c == 'h' || c == 's';
    has_m = has_m || c == 'm';
  }
  style.date = style.date || (has_m && !style.clock);
  return style;
}

std::string NumberText(std::string_view value, NumberStyle style, bool from_1904,
                       bool decimal_comma) {
  constexpr double kEndOf9999 = 2'958'466;
  double number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc() || end != value.data() + value.size()) return std::string(value);
  if ((style.date || style.clock) && number >= 0 && number < kEndOf9999) {
    return TimeText(number, style, from_1904);
  }
  // Some writers store more digits than a double holds.
  if (value.find_first_not_of("0123456789") == std::string_view::npos) {
    return fmt::format("{:0>{}}", value, style.least_digits);
  }
  if (number == std::trunc(number) && std::abs(number) < 1e21) {
    return fmt::format("{:0{}.0f}", number, std::max<size_t>(style.least_digits, 1));
  }
  std::string text = fmt::to_string(number);
  if (decimal_comma) std::ranges::replace(text, '.', ',');
  return text;
}

void UnescapeControls(std::string& text) {
  if (text.find("_x00") == std::string::npos) return;
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view next = std::string_view(text).substr(at, 7);
    int code = 0;
    const bool escape = next.size() == 7 && next.starts_with("_x00") && next.ends_with('_') &&
                        std::from_chars(&next[4], &next[6], code, 16).ptr == &next[6] &&
                        code >= 0 && code < 0x80;
    plain.push_back(escape ? static_cast<char>(code) : text[at]);
    if (escape) at += 6;
  }
  text = std::move(plain);
}

}  // namespace partingest::xlsx
