#include "format/typing/written_time.h"

#include <array>
#include <chrono>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/text.h"

namespace partingest {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdayNames = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// A number that is missing or malformed is -1, which no range admits.
struct TimeFields {
  int year = -1;
  int month = -1;
  int day = -1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int micros = 0;
};

bool Resolve(const TimeFields& fields, WrittenTime& time) {
  const auto within = [](int value, int least, int most) {
    return value >= least && value <= most;
  };
  // A leap second counts as the second after it.
  if (!within(fields.year, 1, 9999) || !within(fields.month, 1, 12) || !within(fields.day, 1, 31) ||
      !within(fields.hour, 0, 23) || !within(fields.minute, 0, 59) ||
      !within(fields.second, 0, 60) || fields.micros < 0) {
    return false;
  }
  const auto date = std::chrono::year(fields.year) / fields.month / fields.day;
  time.days = std::chrono::sys_days(date).time_since_epoch().count();
  const int64_t seconds = (fields.hour * 3600) + (fields.minute * 60) + fields.second;
  time.micros = (seconds * 1'000'000) + fields.micros;
  return date.ok();
}

// Takes the digits after a decimal point from `text`.
int TakeMicros(std::string_view& text) {
  if (text.empty() || !IsDecimalDigit(text[0])) return -1;
  int micros = 0;
  for (int unit = 100'000; !text.empty() && IsDecimalDigit(text[0]); unit /= 10) {
    micros += (text[0] - '0') * unit;
    text.remove_prefix(1);
  }
  return micros;
}

// The spelling of nearly all records, 2026-08-03T10:00:00[.123]Z, read by position.
bool ParseUtcRfc3339(std::string_view text, WrittenTime& time) {
  if (text.size() < 20 || text.back() != 'Z' || text[4] != '-' || text[7] != '-' ||
      text[10] != 'T' || text[13] != ':' || text[16] != ':') {
    return false;
  }
  bool digits = true;
  const auto pair = [&](size_t at) {
    digits &= IsDecimalDigit(text[at]) && IsDecimalDigit(text[at + 1]);
    return ((text[at] - '0') * 10) + (text[at + 1] - '0');
  };
  TimeFields fields{(pair(0) * 100) + pair(2), pair(5), pair(8), pair(11), pair(14), pair(17)};
  text.remove_prefix(19);
  if (text[0] == '.') {
    text.remove_prefix(1);
    fields.micros = TakeMicros(text);
  }
  time.offset = 0;
  return digits && text.size() == 1 && Resolve(fields, time);
}

// Every other spelling.
class TimeGrammar {
 public:
  explicit TimeGrammar(std::string_view text) : text_(text) {}

  [[gnu::noinline]] std::optional<WrittenTime> Parse() {
    if (TakeName(kWeekdayNames) > 0) SkipAny(", ");
    if (!TakeDate()) return std::nullopt;
    if (!TakeAny("Tt:_")) SkipAny(", ");
    if (CountDigits() > 0) TakeClock();
    if (!TakeZone()) return std::nullopt;
    if (fields_.year < 0) fields_.year = TakeNumber(4, 4);  // Mon Aug 3 10:00:00 UTC 2026
    if (!text_.empty() || !Resolve(fields_, time_)) return std::nullopt;
    return time_;
  }

 private:
  size_t CountDigits() const {
    size_t count = 0;
    while (count < text_.size() && IsDecimalDigit(text_[count])) ++count;
    return count;
  }

  int TakeNumber(size_t least, size_t most) {
    const size_t count = std::min(CountDigits(), most);
    if (count < least) return -1;
    int value = 0;
    for (const char digit : text_.substr(0, count)) value = (value * 10) + (digit - '0');
    text_.remove_prefix(count);
    return value;
  }

  bool TakeAny(std::string_view choices) {
    if (text_.empty() || choices.find(text_[0]) == std::string_view::npos) return false;
    text_.remove_prefix(1);
    return true;
  }

  void SkipAny(std::string_view choices) {
    while (TakeAny(choices)) {
    }
  }

  bool TakeWord(std::string_view word) {
    if (!EqualsFolded(text_.substr(0, word.size()), word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  // The place, from 1, of the name that the next word spells or shortens.
  int TakeName(std::span<const std::string_view> names) {
    size_t size = 0;
    while (size < text_.size() && absl::ascii_isalpha(static_cast<uint8_t>(text_[size]))) ++size;
    for (size_t i = 0; size >= 3 && i < names.size(); ++i) {
      if (names[i].size() >= size && TakeWord(names[i].substr(0, size))) {
        return static_cast<int>(i) + 1;
      }
    }
    return -1;
  }

  bool TakeDate() {
    const size_t digits = CountDigits();
    if (digits == 0) return TakeMonthNameFirst();
    if (digits <= 2) return TakeYearLast();
    fields_.year = TakeNumber(4, 4);
    const bool separated = TakeAny("-/.");
    fields_.month = TakeNumber(separated ? 1 : 2, 2);
    if (separated && !TakeAny("-/.")) return false;
    fields_.day = TakeNumber(separated ? 1 : 2, 2);
    return fields_.year >= 0 && (!separated || CountDigits() == 0);
  }

  bool TakeMonthNameFirst() {
    fields_.month = TakeName(kMonthNames);
    SkipAny(". ");
    fields_.day = TakeNumber(1, 2);
    if (!TakeAny(", ")) return false;
    SkipAny(" ");
    if (CountDigits() == 4) fields_.year = TakeNumber(4, 4);
    return true;
  }

  bool TakeYearLast() {
    fields_.day = TakeNumber(1, 2);
    if (!TakeAny("-/. ")) return false;
    SkipAny(" ");
    time_.year_last = CountDigits() > 0;
    fields_.month = time_.year_last ? TakeNumber(1, 2) : TakeName(kMonthNames);
    if (!TakeAny("-/., ")) return false;
    SkipAny(" ");
    if (time_.year_last) {
      if (fields_.month > 12) std::swap(fields_.day, fields_.month);
      time_.ambiguous = fields_.day <= 12 && fields_.day != fields_.month;
    }
    if (CountDigits() != 4) return false;
    fields_.year = TakeNumber(4, 4);
    return true;
  }

  void TakeClock() {
    const bool compact = CountDigits() > 2;
    fields_.hour = TakeNumber(1, 2);
    fields_.minute = compact || TakeAny(":") ? TakeNumber(2, 2) : -1;
    if (compact ? CountDigits() > 0 : TakeAny(":")) {
      fields_.second = TakeNumber(2, 2);
      if (TakeAny(".,")) fields_.micros = TakeMicros(text_);
    }
    SkipAny(" ");
    if (const bool pm = TakeWord("pm"); pm || TakeWord("am")) {
      const bool valid = fields_.hour >= 1 && fields_.hour <= 12;
      fields_.hour = valid ? (fields_.hour % 12) + (pm ? 12 : 0) : -1;
      SkipAny(" ");
    }
    has_clock_ = true;
  }

  bool TakeZone() {
    if (TakeWord("z") || TakeWord("utc") || TakeWord("gmt")) time_.offset = 0;
    if (const bool west = text_.starts_with('-'); has_clock_ && TakeAny("+-")) {
      const int hours = TakeNumber(1, 2);
      const int minutes = TakeAny(":") || CountDigits() > 0 ? TakeNumber(2, 2) : 0;
      if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return false;
      time_.offset = ((hours * 60) + minutes) * (west ? -60 : 60);
      SkipAny(" ");
      if (time_.offset == 0) TakeWord("utc");
    }
    SkipAny(" ");
    // Java and JavaScript repeat an offset as a name.
    if (time_.offset && ((text_.starts_with('[') && text_.ends_with(']')) ||
                         (text_.starts_with('(') && text_.ends_with(')')))) {
      text_ = "";
    }
    return true;
  }

  std::string_view text_;
  TimeFields fields_;
  WrittenTime time_;
  bool has_clock_ = false;
};

}  // namespace

std::optional<WrittenTime> ParseWrittenTime(std::string_view text) {
  if (WrittenTime time; ParseUtcRfc3339(text, time)) return time;
  return TimeGrammar(text).Parse();
}

}  // namespace partingest
