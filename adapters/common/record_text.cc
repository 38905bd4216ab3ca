#include "common/record_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/civil_time.h"
#include "base/reject_text.h"
#include "base/status.h"
#include "base/time_text.h"
#include "fmt/format.h"

namespace partingest::internal {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

// The shortest text of a large whole number is another number to an int64 column or an id.
template <typename T>
bool KeepsAllDigits(T value) {
  constexpr T kLeastSparse = uint64_t{1} << std::numeric_limits<T>::digits;
  return std::abs(value) >= kLeastSparse && std::abs(value) <= T{0x1p64};
}

template <typename T>
void WriteFloat(T value, RecordText& out) {
  if (std::isnan(value)) return out.Raw("\"NaN\"");
  if (std::isinf(value)) return out.Raw(value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
  if (KeepsAllDigits(value)) return out.Raw(fmt::format("{:.1f}", value));
  std::array<char, 32> digits{};
  const std::string_view text(digits.data(), fmt::format_to(digits.data(), "{}", value));
  out.Raw(text);
  // A whole number keeps its point, so that nobody takes the field for an integer.
  if (text.find_first_of(".e") == text.npos) out.Raw(".0");
}

void NegateInPlace(std::string& number) {
  bool carry = true;
  for (size_t i = number.size(); i-- > 0;) {
    number[i] = static_cast<char>(~number[i] + (carry ? 1 : 0));
    carry = carry && number[i] == 0;
  }
}

// The decimal digits of an unsigned big-endian number, by long division, which uses it up.
std::string TakeDigits(std::string& number) {
  std::string digits;
  for (size_t first = 0; (first = number.find_first_not_of('\0', first)) != number.npos;) {
    uint64_t rest = 0;
    for (size_t i = first; i < number.size(); ++i) {
      rest = (rest << 8) | static_cast<unsigned char>(number[i]);
      number[i] = static_cast<char>(rest / 1'000'000'000);
      rest %= 1'000'000'000;
    }
    for (int i = 0; i < 9; ++i, rest /= 10) digits += static_cast<char>('0' + (rest % 10));
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  std::ranges::reverse(digits);
  return digits.empty() ? "0" : digits;
}

}  // namespace

double FloatAsWritten(float value) {
  double written = value;
  if (!std::isfinite(value) || KeepsAllDigits(value)) return written;
  std::array<char, 32> digits{};
  std::from_chars(digits.data(), fmt::format_to(digits.data(), "{}", value), written);
  return written;
}

std::string RecordText::Quote(std::string_view text) {
  RecordText quoted(std::numeric_limits<size_t>::max());
  quoted.String(text);
  return std::move(quoted.text_);
}

void RecordText::Int(int64_t value) {
  const fmt::format_int digits(value);
  Raw({digits.data(), digits.size()});
}

void RecordText::Unsigned(uint64_t value) {
  const fmt::format_int digits(value);
  Raw({digits.data(), digits.size()});
}

void RecordText::Float(float value) { WriteFloat(value, *this); }
void RecordText::Double(double value) { WriteFloat(value, *this); }

void RecordText::Decimal(std::string_view unscaled, int64_t scale) {
  // Over 1,200 digits. The division takes quadratic time.
  constexpr size_t kMaxBytes = 512;
  constexpr int64_t kMaxPlainScale = 100;
  if (unscaled.size() > kMaxBytes) {
    return Refuse(fmt::format("a decimal is longer than {} bytes", kMaxBytes));
  }
  scratch_ = unscaled;
  if (!scratch_.empty() && (scratch_.front() & 0x80) != 0) {
    Raw("-");
    NegateInPlace(scratch_);
  }
  std::string digits = TakeDigits(scratch_);
  if (scale < 0 || scale > kMaxPlainScale) {
    digits += fmt::format("e{}", -scale);
  } else if (scale > 0) {
    if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
    digits.insert(digits.size() - scale, 1, '.');
  }
  Raw(digits);
}

void RecordText::String(std::string_view text) {
  Raw("\"");
  while (!refused()) {
    const auto special = std::ranges::find_if(
        text, [](unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; });
    const size_t plain = special - text.begin();
    Raw(text.substr(0, plain));
    if (special == text.end()) break;
    constexpr std::string_view kShort = "\"\\\n\r\t";
    if (const size_t i = kShort.find(*special); i != kShort.npos) {
      Raw(std::string_view(R"(\"\\\n\r\t)").substr(2 * i, 2));
    } else {
      Raw(fmt::format("\\u{:04x}", static_cast<int>(*special)));
    }
    text.remove_prefix(plain + 1);
  }
  Raw("\"");
}

void RecordText::Binary(std::string_view bytes) {
  if (!Admit(bytes.size())) return;
  Raw("\"");
  Raw(absl::Base64Escape(ToAbsl(bytes)));
  Raw("\"");
}

void RecordText::Uuid(std::string_view bytes) {
  scratch_ = absl::BytesToHexString(ToAbsl(bytes));
  for (const size_t place : {8, 13, 18, 23}) scratch_.insert(place, 1, '-');
  String(scratch_);
}

void RecordText::Date(int64_t days) {
  Raw("\"");
  Day(days);
  Raw("\"");
}

void RecordText::TimeOfDay(int64_t ticks, TimeUnit unit) {
  const auto per_second = static_cast<int64_t>(unit);
  // What is no time of day stays the number that it is.
  if (ticks < 0 || ticks >= kSecondsPerDay * per_second) return Int(ticks);
  Raw("\"");
  Clock(ticks * (kNanosPerSecond / per_second));
  Raw("\"");
}

void RecordText::Timestamp(int64_t ticks, TimeUnit unit, bool utc) {
  const auto per_second = static_cast<int64_t>(unit);
  const int64_t per_day = kSecondsPerDay * per_second;
  const int64_t rest = ticks % per_day;
  Raw("\"");
  Day((ticks / per_day) - (rest < 0 ? 1 : 0));
  Raw("T");
  Clock((rest < 0 ? rest + per_day : rest) * (kNanosPerSecond / per_second));
  Raw(utc ? "Z\"" : "\"");
}

void RecordText::Day(int64_t days) {
  constexpr int64_t kFirstDayOfYear1 = -719'162;
  constexpr int64_t kLastDayOfYear9999 = 2'932'896;
  TimeText text;
  if (days >= kFirstDayOfYear1 && days <= kLastDayOfYear9999) return Raw(FormatDate(days, text));
  // ISO 8601 gives other years a sign.
  const absl::CivilDay day = absl::CivilDay(1970) + days;
  Raw(fmt::format("{:+07}-{:02}-{:02}", day.year(), day.month(), day.day()));
}

void RecordText::Clock(int64_t nanos) {
  TimeText text;
  Raw(FormatTimestamp(nanos / 1000, text).substr(sizeof("1970-01-01"), 15));
  if (nanos % 1000 != 0) Raw(fmt::format("{:03}", nanos % 1000));
}

void RecordText::Refuse(std::string problem) {
  if (!refused()) problem_ = std::move(problem);
}

void RecordText::RefuseForSize() { Refuse(RecordSizeReason(limit_)); }

absl::Status RecordText::Finish(RecordWriter& out) {
  absl::Status status = refused() ? out.Reject(problem_, text_) : out.AddJson(text_);
  Clear();
  return status;
}

void RecordText::Clear() {
  text_.clear();
  problem_.clear();
}

}  // namespace partingest::internal
