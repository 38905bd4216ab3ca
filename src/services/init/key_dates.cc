#include "services/init/key_dates.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "services/init/words.h"

namespace partingest {
namespace {

using DateFields = std::vector<DateField>;

bool IsPlausible(const DateField& field) {
  constexpr std::array<std::pair<int, int>, 4> kRanges = {
      {{1970, 2099}, {1, 12}, {1, 31}, {0, 23}}};
  const auto [least, most] = kRanges[field.kind];
  const bool fits = field.kind == LayoutToken::kYear ? field.size == 4 : field.size <= 2;
  return fits && field.value >= least && field.value <= most;
}

LayoutToken::Kind FinestOf(const DateFields& fields) {
  LayoutToken::Kind finest = LayoutToken::kYear;
  for (const DateField& field : fields) {
    finest = std::max(finest, field.kind > LayoutToken::kHour ? LayoutToken::kDay : field.kind);
  }
  return finest;
}

class DateFinder {
 public:
  DateFinder(std::string_view key, DateReading reading) : key_(key), reading_(reading) {
    constexpr std::string_view kDigits = "0123456789";
    for (size_t at = key.find_first_of(kDigits); at != std::string_view::npos;) {
      const size_t end = std::min(key.find_first_not_of(kDigits, at), key.size());
      runs_.push_back(Digits(LayoutToken::kLiteral, at, end - at));
      at = key.find_first_of(kDigits, end);
    }
  }

  // A month alone is weak evidence: it may be a project's number, or a folder above the real date.
  DateFields Find() const {
    DateFields month;
    for (size_t run = 0; run < runs_.size(); ++run) {
      if (!month.empty() && runs_[run].begin < month.back().end()) continue;
      if (DateFields billed = BillingMonthAt(run); !billed.empty()) return billed;
      DateFields found = DateAt(run);
      if (FinestOf(found) == LayoutToken::kMonth && month.empty()) month = found;
      if (FinestOf(found) < LayoutToken::kDay) continue;
      if (!month.empty() && month[0].value == found[0].value && month[1].value == found[1].value) {
        found.insert(found.begin(), month.begin(), month.end());
      }
      return found;
    }
    return month;
  }

 private:
  DateField Digits(LayoutToken::Kind kind, size_t begin, size_t size) const {
    DateField field{.kind = kind, .begin = begin, .size = size};
    std::from_chars(key_.data() + begin, key_.data() + begin + size, field.value);
    return field;
  }

  DateField As(LayoutToken::Kind kind, size_t run) const {
    return Digits(kind, runs_[run].begin, runs_[run].size);
  }

  char At(size_t offset) const { return offset < key_.size() ? key_[offset] : '\0'; }
  bool InFolder(size_t offset) const { return key_.find('/', offset) != std::string_view::npos; }

  // The one character between a run and the one before it, or NUL.
  char Separator(size_t run) const {
    const bool adjacent = run < runs_.size() && runs_[run].begin == runs_[run - 1].end() + 1;
    return adjacent ? key_[runs_[run].begin - 1] : '\0';
  }

  DateFields DateAt(size_t run) const {
    // Hashes are full of digits, which a letter then follows.
    const char after = At(runs_[run].end());
    if (absl::ascii_isxdigit(after)) return {};
    DateFields fields = YearLastAt(run);
    if (!fields.empty()) {
      run += 2;
    } else if (fields = PackedAt(run); fields.empty()) {
      fields = EpochAt(run);
    }
    while (!fields.empty() && FinestOf(fields) < reading_.finest) {
      const std::optional<DateField> next =
          NextPart(static_cast<LayoutToken::Kind>(FinestOf(fields) + 1), run);
      if (!next) break;
      fields.push_back(*next);
    }
    return fields;
  }

  // 20260801-20260901, 20260801-20260831 or BILLING_PERIOD=2026-08. A later date is a version's.
  DateFields BillingMonthAt(size_t run) const {
    const DateField& first = runs_[run];
    DateFields fields = {Digits(LayoutToken::kYear, first.begin, std::min<size_t>(first.size, 4))};
    if (Separator(run + 1) != '-') return {};
    if (first.size == 8 && runs_[run + 1].size == 8 && first.value % 100 == 1) {
      const int64_t step = runs_[run + 1].value - first.value;
      if (step != 100 && step != 8900 && (step < 27 || step > 30)) return {};
      fields.push_back(Digits(LayoutToken::kMonth, first.begin + 4, 2));
    } else if (absl::EndsWithIgnoreCase(std::string(key_.substr(0, first.begin)),
                                        "billing_period=")) {
      fields.push_back(As(LayoutToken::kMonth, run + 1));
    }
    return fields.size() == 2 && std::ranges::all_of(fields, IsPlausible) ? fields : DateFields();
  }

  // 2026, 202608, 20260803, 2026080314 and so on down to the second.
  DateFields PackedAt(size_t run) const {
    const DateField& digits = runs_[run];
    if (digits.size < 4 || digits.size > 14 || digits.size % 2 != 0) return {};
    DateFields fields = {Digits(LayoutToken::kYear, digits.begin, 4)};
    while (fields.back().end() < digits.end() && fields.back().kind < LayoutToken::kHour) {
      const auto kind = static_cast<LayoutToken::Kind>(fields.back().kind + 1);
      fields.push_back(Digits(kind, fields.back().end(), 2));
    }
    if (!std::ranges::all_of(fields, IsPlausible)) return {};
    std::erase_if(fields, [&](const DateField& field) { return field.kind > reading_.finest; });
    return fields;
  }

  DateFields YearLastAt(size_t run) const {
    const char separator = Separator(run + 1);
    if (separator != Separator(run + 2) ||
        (separator != '-' && separator != '_' && separator != '.')) {
      return {};
    }
    const DateFields fields = {
        As(reading_.month_first ? LayoutToken::kMonth : LayoutToken::kDay, run),
        As(reading_.month_first ? LayoutToken::kDay : LayoutToken::kMonth, run + 1),
        As(LayoutToken::kYear, run + 2)};
    // In "stream-1-2-2026-08-03" the year starts the date.
    const bool year_leads = Separator(run + 3) == separator && Separator(run + 4) == separator &&
                            IsPlausible(As(LayoutToken::kMonth, run + 3));
    return std::ranges::all_of(fields, IsPlausible) && !year_leads ? fields : DateFields();
  }

  // Midnight in UTC.
  DateFields EpochAt(size_t run) const {
    const size_t size = runs_[run].size;
    const int64_t day = size == 10 ? 86'400 : 86'400'000;
    if ((size != 10 && size != 13) || key_[runs_[run].begin] == '0' ||
        runs_[run].value % day != 0) {
      return {};
    }
    return {As(size == 10 ? LayoutToken::kEpochSeconds : LayoutToken::kEpochMillis, run)};
  }

  // The part that follows `run`, which moves to it: the next digits, or a later "day=03".
  std::optional<DateField> NextPart(LayoutToken::Kind kind, size_t& run) const {
    for (size_t next = run + 1; next < runs_.size(); ++next) {
      DateField field = As(kind, next);
      // The hour of 20260803T140500Z.
      if (kind == LayoutToken::kHour && Separator(next) == 'T' && field.size > 2) {
        field = Digits(kind, field.begin, 2);
      }
      if (!IsPlausible(field)) continue;
      const bool named = IsNamed(field, runs_[next - 1].end());
      if (!named && (next != run + 1 || !FollowsBare(field, next))) continue;
      field.doubtful = !named && kind == LayoutToken::kHour && CouldBeCounter(field, next);
      run = next;
      return field;
    }
    return std::nullopt;
  }

  bool IsNamed(const DateField& field, size_t gap_begin) const {
    constexpr std::array<std::string_view, 4> kNames = {"", "month mon mo mm m", "day date dd d",
                                                        "hour hr hh h"};
    const std::string_view gap = key_.substr(gap_begin, field.begin - gap_begin);
    const std::vector<std::string> words = WordsOf(gap.substr(gap.rfind('/') + 1));
    return !words.empty() && IsIn(kNames[field.kind], words.back()) &&
           (gap.ends_with('=') || InFolder(field.begin)) && !absl::ascii_isalpha(At(field.end()));
  }

  bool FollowsBare(const DateField& field, size_t run) const {
    const char separator = Separator(run);
    const char after = At(field.end());
    if (field.kind == LayoutToken::kHour && (separator == 'T' || separator == ' ')) return true;
    if (absl::ascii_isalpha(after) && after != 'T' && after != 'Z') return false;
    if (separator != '/') return separator == '-' || separator == '_' || separator == '.';
    if (InFolder(field.begin)) return after == '/' || field.kind != LayoutToken::kHour;
    return field.kind == LayoutToken::kDay && field.size == 2 && after == '.';
  }

  bool CouldBeCounter(const DateField& hour, size_t run) const {
    if (Separator(run) == 'T' || At(hour.end()) == '#') return false;
    if (InFolder(hour.begin)) return hour.size == 1;
    const bool minutes_follow = hour.size == 2 && Separator(run + 1) != '\0' &&
                                runs_[run + 1].size == 2 && runs_[run + 1].value < 60;
    return !minutes_follow;
  }

  std::string_view key_;
  DateReading reading_;
  DateFields runs_;
};

}  // namespace

std::vector<DateField> FindDateFields(std::string_view key, DateReading reading) {
  return DateFinder(key, reading).Find();
}

}  // namespace partingest
