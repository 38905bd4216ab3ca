#include "format/typing/time_parser.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/typing/numbers.h"
#include "model/dialect.h"

namespace partingest {
namespace {

std::optional<int64_t> WithinYears(Int128 micros) {
  if (micros < kFirstDay * kMicrosPerDay || micros >= kEndDay * kMicrosPerDay) return std::nullopt;
  return static_cast<int64_t>(micros);
}

// A spreadsheet counts these days from 1954 to 2119. As seconds they would all lie on 1970-01-01.
bool LooksLikeSerialDay(std::string_view text) {
  const std::optional<ScaledNumber> number = ParseScaled(text, 0);
  return number && number->value >= 20'000 && number->value < 80'000;
}

// Without a known scale, the magnitude tells seconds from milliseconds, microseconds and
// nanoseconds.
[[gnu::noinline]] std::optional<int64_t> ParseEpoch(std::string_view text,
                                                    std::optional<int> known_scale) {
  const std::optional<ScaledNumber> size =
      ParseScaled(text.substr(text.starts_with('-') ? 1 : 0), 0);
  if (!size || (!known_scale && size->value < 80'000 && LooksLikeSerialDay(text))) {
    return std::nullopt;
  }
  int scale = 6;
  for (Int128 bound = 100'000'000'000; scale > -3 && size->value >= bound; bound *= 1000)
    scale -= 3;
  const std::optional<ScaledNumber> micros = ParseScaled(text, known_scale.value_or(scale));
  return micros ? WithinYears(micros->value) : std::nullopt;
}

// Digits alone are an epoch number, except 20260803 and 20260803100000 in this century or the last:
// as epoch numbers those would lie in 1970 and beyond 2500.
bool CanBeWrittenTime(std::string_view text) {
  if (text.size() > 4 && text[4] == '-') return true;
  if (!ParseScaled(text, 0)) return true;
  return (text.size() == 8 || text.size() == 14) && std::ranges::all_of(text, IsDecimalDigit) &&
         (text.starts_with("19") || text.starts_with("20"));
}

// Digits that spell a date rather than count from 1970. The lengths of today's epoch numbers (10,
// 13, 16 and 19) are never taken so.
bool LooksLikeCompactDate(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find('.'));
  const size_t size = digits.size();
  const bool far_from_today = size == 8 || size == 14 || size == 17 || size == 20;
  if (!far_from_today && size != 6 && size != 12 && size != 15 && size != 18) return false;
  if (!std::ranges::all_of(digits, IsDecimalDigit)) return false;
  const bool usual_year = digits.starts_with("19") || digits.starts_with("20");
  const bool is_date =
      ParseWrittenTime(std::string(digits.substr(0, 8)).append(size == 6 ? "01" : "")).has_value();
  return (usual_year && far_from_today) || (is_date && (usual_year || size == 8));
}

// The word of `text` that starts with a zone's `name`, or nothing.
std::string_view ZoneWord(std::string_view text, std::string_view name) {
  const size_t at = text.rfind(name);
  if (at == std::string_view::npos) return "";
  if (at > 0 && (absl::ascii_isalpha(static_cast<uint8_t>(text[at - 1])) || text[at - 1] == '/')) {
    return "";
  }
  return text.substr(at, text.find(' ', at) - at);
}

}  // namespace

TimeParser::TimeParser(absl::TimeZone zone, std::string_view pattern)
    : zone_(zone),
      utc_(zone == absl::UTCTimeZone()),
      pattern_(pattern),
      // Python's %f, and %Y as four digits, so that "%Y%m%d" works and "26" is no year.
      absl_pattern_(absl::StrReplaceAll(
          pattern_, {{"%%", "%%"}, {"%S.%f", "%E*S"}, {"%f", "%E*f"}, {"%Y", "%E4Y"}})),
      epoch_scale_(EpochScale(pattern)) {}

// Days since 1899-12-30 on the zone's clock, to the millisecond, which is all that a double holds.
std::optional<absl::Time> TimeParser::FromSerialDay(std::string_view text) const {
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  const double days = ParseDouble(pointed).value_or(0);
  // Spreadsheets take 1900 for a leap year, so day 60 never was, and those before it are a day on.
  if (!(days >= 1 && days < 2'958'466) || (days >= 60 && days < 61)) return std::nullopt;
  const int64_t millis = std::llround((days < 60 ? days + 1 : days) * 86'400'000);
  const absl::Time time = zone_.At(absl::CivilSecond(1899, 12, 30) + millis / 1000).pre +
                          absl::Milliseconds(millis % 1000);
  return WithinYears(absl::ToUnixMicros(time)) ? std::optional(time) : std::nullopt;
}

[[gnu::noinline]] std::optional<absl::Time> TimeParser::ByPattern(std::string_view text) const {
  if (epoch_scale_) return std::nullopt;
  if (pattern_ == kSpreadsheetTime) return FromSerialDay(text);
  absl::Time time;
  if (!absl::ParseTime(absl_pattern_, internal::ToAbsl(text), zone_, &time, nullptr) ||
      !WithinYears(absl::ToUnixMicros(time))) {
    return std::nullopt;
  }
  // Abseil reads over a zone's name, which would shift "10:00 PST" silently.
  if (pattern_.find("%Z") != std::string::npos && pattern_.find("%z") == std::string::npos) {
    for (const std::string_view name : {"UTC", "GMT"}) {
      const std::string_view word = ZoneWord(text, name);
      if (word.empty()) continue;
      const std::optional<WrittenTime> zone =
          ParseWrittenTime(fmt::format("1970-01-01 00:00 {}", word));
      if (!zone || !absl::ParseTime(absl_pattern_, internal::ToAbsl(text), absl::UTCTimeZone(),
                                    &time, nullptr)) {
        return std::nullopt;
      }
      time -= absl::Seconds(zone->offset.value_or(0));
      return WithinYears(absl::ToUnixMicros(time)) ? std::optional(time) : std::nullopt;
    }
    const std::string_view own_name = zone_.At(time).zone_abbr;
    if (ZoneWord(text, own_name) != own_name) return std::nullopt;
  }
  return time;
}

// Beside a pattern only the spellings that cannot contradict it count: typed formats write those.
std::optional<WrittenTime> TimeParser::AsWritten(std::string_view text) const {
  if (pattern_.empty() ? !CanBeWrittenTime(text) : text.find('-') != 4) return std::nullopt;
  const std::optional<WrittenTime> time = ParseWrittenTime(text);
  return time && !time->ambiguous ? time : std::nullopt;
}

int64_t TimeParser::ToMicros(const WrittenTime& time) const {
  const int64_t local = (time.days * kMicrosPerDay) + time.micros;
  if (time.offset || utc_) return local - (int64_t{time.offset.value_or(0)} * 1'000'000);
  const absl::CivilSecond civil =
      absl::CivilSecond(absl::CivilDay() + time.days) + time.micros / 1'000'000;
  return absl::ToUnixMicros(zone_.At(civil).pre) + (time.micros % 1'000'000);
}

std::optional<int64_t> TimeParser::Timestamp(std::string_view text, bool is_number) const {
  if (!pattern_.empty()) {
    if (const std::optional<absl::Time> time = ByPattern(text)) return absl::ToUnixMicros(*time);
  }
  if (!is_number) {
    if (const std::optional<WrittenTime> time = AsWritten(text))
      return WithinYears(ToMicros(*time));
    if (!epoch_scale_ && LooksLikeCompactDate(text)) return std::nullopt;
  }
  return pattern_.empty() || epoch_scale_ ? ParseEpoch(text, epoch_scale_) : std::nullopt;
}

[[gnu::noinline]] std::optional<int64_t> TimeParser::Date(std::string_view text) const {
  std::optional<absl::Time> instant = pattern_.empty() ? std::nullopt : ByPattern(text);
  if (!instant) {
    if (const std::optional<WrittenTime> time = AsWritten(text)) {
      return time->micros == 0 ? std::optional(time->days) : std::nullopt;
    }
    const std::optional<int64_t> micros =
        pattern_.empty() || epoch_scale_ ? ParseEpoch(text, epoch_scale_) : std::nullopt;
    if (!micros) return std::nullopt;
    if (*micros % kMicrosPerDay == 0) return *micros / kMicrosPerDay;
    instant = absl::FromUnixMicros(*micros);
    if (absl::FromCivil(absl::ToCivilDay(*instant, zone_), zone_) != *instant) return std::nullopt;
  }
  const int64_t days = absl::ToCivilDay(*instant, zone_) - absl::CivilDay();
  return days >= kFirstDay && days < kEndDay ? std::optional(days) : std::nullopt;
}

std::string TimeParser::Advice(std::string_view text) const {
  if (!pattern_.empty()) return fmt::format("it does not match the format \"{}\"", pattern_);
  if (const std::optional<WrittenTime> time = ParseWrittenTime(text); time && time->ambiguous) {
    return "day or month could come first: set records.time_format, or the column's format, to a "
           "pattern such as \"%d/%m/%Y\" or \"%m/%d/%Y\"";
  }
  if (LooksLikeCompactDate(text)) {
    return "it looks like a date, not an epoch number: if it is a valid one, set "
           "records.time_format, or the column's format, to a pattern such as \"%Y%m%d%H%M\"";
  }
  if (LooksLikeSerialDay(text)) {
    return "if it is a spreadsheet's serial day, set records.time_format, or the column's format, "
           "to \"spreadsheet\"; if it counts seconds, to \"epoch_s\"";
  }
  if (ParseEpoch(text, std::nullopt)) {
    return "a number must be an epoch time at midnight, not a count of days";
  }
  if (Timestamp(text))
    return "it has a time of day: declare the column as timestamp and run `partingest migrate`";
  return "records.time_format, or the column's format, can declare its spelling";
}

}  // namespace partingest
