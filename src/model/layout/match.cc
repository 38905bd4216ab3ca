// Tokens to text and text to tokens.

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/iso_week.h"
#include "fmt/format.h"
#include "model/layout/template.h"

namespace partingest {
namespace {

constexpr DateParts kLowestParts = {1, 1, 1, 0, 1, 1};
constexpr DateParts kHighestParts = {9999, 12, 31, 23, 366, 53};
constexpr int kCenturyOfBriefYears = 2000;
constexpr std::array<std::string_view, 12> kMonthNames = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                          "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

bool SetPart(DateParts& date, int part, int64_t value) {
  if (value < kLowestParts[part] || value > kHighestParts[part]) return false;
  if (date[part] != kUnknownPart && date[part] != value) return false;
  date[part] = static_cast<int>(value);
  return true;
}

bool SetEpoch(DateParts& date, absl::Time time, absl::TimeZone zone) {
  const absl::CivilDay day = absl::ToCivilDay(time, zone);
  return FirstInstant(day, zone) == time && SetPart(date, LayoutToken::kYear, day.year()) &&
         SetPart(date, LayoutToken::kMonth, day.month()) &&
         SetPart(date, LayoutToken::kDay, day.day());
}

size_t PaddedWidth(const LayoutToken& token) {
  if (token.kind == LayoutToken::kDayOfYear) return 3;
  return token.kind == LayoutToken::kYear && !token.brief ? 4 : 2;
}

// Reads a field from the start of `text` into `date`. Returns its length, or 0 if it is not there.
size_t ReadField(const LayoutToken& token, absl::TimeZone zone, std::string_view text,
                 DateParts& date) {
  if (token.brief && token.kind == LayoutToken::kMonth) {
    const auto* name = std::ranges::find(kMonthNames, text.substr(0, 3));
    return SetPart(date, token.kind, name - kMonthNames.begin() + 1) ? 3 : 0;
  }
  // 18 digits are beyond any field's range and within an int64.
  const size_t most = std::min(text.size(), token.padded ? PaddedWidth(token) : 18);
  size_t length = 0;
  int64_t value = 0;
  while (length < most && absl::ascii_isdigit(text[length])) {
    value = value * 10 + (text[length++] - '0');
  }
  const bool canonical =
      token.padded ? length == PaddedWidth(token) : length == 1 || (length > 1 && text[0] != '0');
  if (!canonical) return 0;
  if (token.brief) value += kCenturyOfBriefYears;
  if (!token.is_epoch()) return SetPart(date, token.kind, value) ? length : 0;
  const absl::Time time = token.kind == LayoutToken::kEpochSeconds ? absl::FromUnixSeconds(value)
                                                                   : absl::FromUnixMillis(value);
  return SetEpoch(date, time, zone) ? length : 0;
}

bool DayExists(const DateParts& date) {
  const auto [year, month, day, hour, day_of_year, week] = date;
  if (year != kUnknownPart && week != kUnknownPart) return IsoWeek{year, week}.exists();
  if (year != kUnknownPart && day_of_year != kUnknownPart) {
    const absl::CivilDay named(year, 1, day_of_year);
    return named.year() == year && (month == kUnknownPart || month == named.month()) &&
           (day == kUnknownPart || day == named.day());
  }
  return day <= 28 || year == kUnknownPart || month == kUnknownPart ||
         absl::CivilDay(year, month, day).day() == day;
}

class TokenMatcher {
 public:
  TokenMatcher(LayoutTokens tokens, absl::TimeZone zone, std::string_view text,
               std::vector<size_t>* starts)
      : tokens_(tokens), zone_(zone), text_(text), starts_(starts) {}

  // Whether the tokens from `index` on match at `offset`.
  bool From(size_t index, size_t offset, DateParts date) {
    for (; index < tokens_.size(); ++index) {
      const LayoutToken& token = tokens_[index];
      if (starts_ != nullptr) (*starts_)[index] = offset;
      if (token.is_wildcard()) return FromWildcard(index, offset, date);
      const std::string_view rest = text_.substr(offset);
      if (token.is_date()) {
        const size_t length = ReadField(token, zone_, rest, date);
        if (length == 0) return false;
        offset += length;
      } else {
        if (!rest.starts_with(token.text)) return false;
        offset += token.text.size();
      }
    }
    date_ = date;
    length_ = offset;
    return DayExists(date);
  }

  const DateParts& date() const { return date_; }
  size_t length() const { return length_; }

 private:
  bool FromWildcard(size_t index, size_t offset, const DateParts& date) {
    const size_t end = std::min(text_.find('/', offset), text_.size());
    if (index + 1 == tokens_.size() || tokens_[index + 1].text == "/") {
      return From(index + 1, end, date);
    }
    const auto failed = failed_from_.find({index, date});
    const size_t stop = failed == failed_from_.end() ? end + 1 : failed->second;
    for (size_t next = offset; next < stop; ++next) {
      if (From(index + 1, next, date)) return true;
    }
    failed_from_[{index, date}] = std::min(offset, stop);
    return false;
  }

  LayoutTokens tokens_;
  absl::TimeZone zone_;
  std::string_view text_;
  std::vector<size_t>* starts_;
  // For a wildcard and the date before it: the offset from which every way on has failed. Never
  // trying those again keeps several wildcards from multiplying the work.
  std::map<std::pair<size_t, DateParts>, size_t> failed_from_;
  DateParts date_ = kNoDate;
  size_t length_ = 0;
};

}  // namespace

std::optional<size_t> MatchTokens(LayoutTokens tokens, absl::TimeZone zone, std::string_view text,
                                  DateParts& date, std::vector<size_t>* starts) {
  if (starts != nullptr) starts->resize(tokens.size());
  TokenMatcher matcher(tokens, zone, text, starts);
  if (!matcher.From(0, 0, date)) return std::nullopt;
  date = matcher.date();
  return matcher.length();
}

std::string Spell(const LayoutToken& token, absl::TimeZone zone, const DateParts& date) {
  if (!token.is_date()) return token.text;
  if (token.is_epoch()) {
    const absl::Time start = FirstInstant(absl::CivilDay(EarliestHour(date)), zone);
    return std::to_string(token.kind == LayoutToken::kEpochSeconds ? absl::ToUnixSeconds(start)
                                                                   : absl::ToUnixMillis(start));
  }
  const int value = date[token.kind];
  if (token.brief && token.kind == LayoutToken::kMonth) return std::string(kMonthNames[value - 1]);
  return fmt::format("{:0{}}", token.brief ? value % 100 : value,
                     token.padded ? PaddedWidth(token) : 1);
}

absl::CivilHour EarliestHour(const DateParts& date) {
  const auto part = [&](int i) { return std::max(date[i], kLowestParts[i]); };
  if (date[LayoutToken::kWeek] != kUnknownPart)
    return IsoWeek{part(0), date[LayoutToken::kWeek]}.monday();
  if (date[LayoutToken::kDayOfYear] != kUnknownPart) {
    return absl::CivilHour(part(0), 1, date[LayoutToken::kDayOfYear], part(3));
  }
  return absl::CivilHour(part(0), part(1), part(2), part(3));
}

absl::Time FirstInstant(absl::CivilSecond civil, absl::TimeZone zone) {
  const absl::TimeZone::TimeInfo info = zone.At(civil);
  return info.kind == absl::TimeZone::TimeInfo::SKIPPED ? info.trans : info.pre;
}

}  // namespace partingest
