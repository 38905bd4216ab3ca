#include "format/typing/numbers.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/text.h"

namespace partingest {
namespace {

constexpr int kMostDigits = 38;

std::string_view TakeDigits(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && IsDecimalDigit(text[size])) ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

bool TakeChar(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

// Whether it was a minus.
bool TakeSign(std::string_view& text) { return !TakeChar(text, '+') && TakeChar(text, '-'); }

// Zero if there is none. A huge one is capped, still beyond the length of any number.
std::optional<int64_t> TakeExponent(std::string_view& text) {
  if (!TakeChar(text, 'e') && !TakeChar(text, 'E')) return 0;
  const bool negative = TakeSign(text);
  const std::string_view digits = TakeDigits(text);
  if (digits.empty()) return std::nullopt;
  int64_t exponent = 0;
  for (const char digit : digits) {
    exponent = std::min((exponent * 10) + (digit - '0'), int64_t{1} << 40);
  }
  return negative ? -exponent : exponent;
}

// Programs differ in which space and which apostrophe they write.
bool TakeGroupMark(std::string_view& text, std::string_view mark) {
  const auto take = [&](std::string_view spelling) {
    if (spelling.empty() || !text.starts_with(spelling)) return false;
    text.remove_prefix(spelling.size());
    return true;
  };
  if (mark == " " || mark == "\u00A0" || mark == "\u202F") {
    return take(" ") || take("\u00A0") || take("\u202F");
  }
  return mark == "'" || mark == "\u2019" ? take("'") || take("\u2019") : take(mark);
}

}  // namespace

[[gnu::noinline]] std::optional<ScaledNumber> ParseScaled(std::string_view text, int scale) {
  const bool negative = TakeSign(text);
  const std::string_view whole = TakeDigits(text);
  const std::string_view fraction = TakeChar(text, '.') ? TakeDigits(text) : "";
  const std::optional<int64_t> exponent = TakeExponent(text);
  if (!exponent || !text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

  ScaledNumber number;
  int64_t before_point = static_cast<int64_t>(whole.size()) + *exponent + scale;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (before_point <= 0) {
        number.exact = number.exact && digit == '0';
      } else if (number.value != 0 || digit != '0') {
        if (number.value == 0 && before_point > kMostDigits) return std::nullopt;
        number.value = (number.value * 10) + (digit - '0');
      }
      --before_point;
    }
  }
  for (; before_point > 0 && number.value != 0; --before_point) number.value *= 10;
  if (negative) number.value = -number.value - (number.exact ? 0 : 1);
  return number;
}

std::optional<int64_t> ParseInt64(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;

  const std::optional<ScaledNumber> number = ParseScaled(text, 0);
  if (!number || !number->exact || number->value < std::numeric_limits<int64_t>::min() ||
      number->value > std::numeric_limits<int64_t>::max()) {
    return std::nullopt;
  }
  return static_cast<int64_t>(number->value);
}

std::optional<double> ParseDouble(std::string_view text) {
  // Up to 15 digits and their power of ten are both exact, so one division rounds correctly.
  if (text.size() <= 15) {
    int64_t digits = 0;
    int64_t power = 0;  // From the point on.
    size_t at = 0;
    for (; at < text.size(); ++at) {
      if (IsDecimalDigit(text[at])) {
        digits = (digits * 10) + (text[at] - '0');
        power *= 10;
      } else if (text[at] == '.' && at > 0 && power == 0) {
        power = 1;
      } else {
        break;
      }
    }
    if (at > 0 && at == text.size()) {
      return static_cast<double>(digits) / static_cast<double>(std::max<int64_t>(power, 1));
    }
  }
  if (TakeChar(text, '+') && text.starts_with('-')) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  // The standard also reads "nan(anything)".
  if (error != std::errc() || end != text.data() + text.size() || text.ends_with(')')) {
    return std::nullopt;
  }
  return value;
}

[[gnu::noinline]] bool ParseDecimal(std::string_view text, const ColumnType& type,
                                    std::string& out) {
  const std::optional<ScaledNumber> number = ParseScaled(text, type.scale);
  if (!number || !number->exact) return false;
  out.clear();
  Int128 left = number->value < 0 ? -number->value : number->value;
  for (int digits = 0; left != 0 || digits <= type.scale; ++digits, left /= 10) {
    if (left != 0 && digits == type.precision) return false;
    if (digits == type.scale && digits > 0) out.push_back('.');
    out.push_back(static_cast<char>('0' + (left % 10)));
  }
  if (number->value < 0) out.push_back('-');
  std::ranges::reverse(out);
  return true;
}

[[gnu::noinline]] bool Ungroup(std::string_view text, std::string_view thousands, char decimal_mark,
                               std::string& out) {
  out.clear();
  if (TakeSign(text)) out.push_back('-');
  const std::string_view first = TakeDigits(text);
  out.append(first);
  size_t last_size = 3;
  for (bool in_threes = false; TakeGroupMark(text, thousands);) {
    const std::string_view group = TakeDigits(text);
    // India groups in twos above the last three.
    const bool fits = group.size() == 3 || (group.size() == 2 && first.size() < 3 && !in_threes);
    if (first.empty() || first.size() > 3 || first[0] == '0' || !fits) return false;
    in_threes = group.size() == 3;
    last_size = group.size();
    out.append(group);
  }
  if (TakeChar(text, decimal_mark)) out.push_back('.');
  out.append(text);
  return last_size == 3 && text.find('.') == std::string_view::npos;
}

bool IsWholeNumber(std::string_view number) {
  return std::ranges::all_of(number.substr(1), IsDecimalDigit);
}

bool IsJsonNumber(std::string_view text) {
  TakeChar(text, '-');
  const std::string_view whole = TakeDigits(text);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return false;
  if (TakeChar(text, '.') && TakeDigits(text).empty()) return false;
  return text.empty() || (TakeExponent(text) && text.empty());
}

}  // namespace partingest
