#include "services/init/layout_guess.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "fmt/format.h"
#include "format/typing/json_parser.h"
#include "partingest/layout.h"
#include "services/init/key_dates.h"

namespace partingest {
namespace {

struct DatedKey {
  std::string_view key;
  std::vector<DateField> fields;

  // The text before a field, back to the one before it.
  std::string_view Gap(size_t field) const {
    const size_t begin = field == 0 ? 0 : fields[field - 1].end();
    return key.substr(begin, fields[field].begin - begin);
  }
};

// Keys with the same fields in the same segments.
using KeyGroup = std::vector<DatedKey>;
// What each key of a group has in one place.
using Spellings = std::vector<std::string_view>;

KeyGroup LargestGroup(std::span<const ObjectInfo> objects, DateReading reading) {
  std::map<std::string, KeyGroup> groups;
  for (const ObjectInfo& object : objects) {
    DatedKey dated{object.key, FindDateFields(object.key, reading)};
    std::string shape;
    for (size_t i = 0; i < dated.fields.size(); ++i) {
      shape += fmt::format("{}:{} ", std::ranges::count(dated.Gap(i), '/'),
                           static_cast<int>(dated.fields[i].kind));
    }
    if (!shape.empty()) groups[shape].push_back(std::move(dated));
  }
  KeyGroup largest;
  for (auto& [shape, group] : groups) {
    if (group.size() > largest.size()) largest = std::move(group);
  }
  return largest;
}

bool CanBeLiteral(std::string_view text) {
  return text.find_first_of("{}*") == std::string_view::npos &&
         text.find("%Y") == std::string_view::npos && IsStorableText(text);
}

bool AllStartWith(const Spellings& texts, std::string_view start) {
  return CanBeLiteral(start) &&
         std::ranges::all_of(texts, [&](std::string_view text) { return text.starts_with(start); });
}

bool IsConstant(const Spellings& texts) {
  return CanBeLiteral(texts[0]) &&
         std::ranges::all_of(texts, [&](std::string_view text) { return text == texts[0]; });
}

bool IsNumeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Whether a folder is sure to get siblings although it has none yet: a name=value folder, an AWS
// account or region, or a year.
bool WillVary(std::string_view folder) {
  if (folder.find('=') != std::string_view::npos) return !folder.starts_with("aws-service=");
  if (IsNumeral(folder)) {
    return folder.size() == 12 || (folder.size() == 4 && folder.starts_with("20"));
  }
  const std::vector<std::string> words = WordsOf(folder);
  return words.size() >= 3 && IsIn("us eu ap sa ca me af il mx cn", words.front()) &&
         IsNumeral(words.back());
}

std::string FolderPattern(const Spellings& folders) {
  if (IsConstant(folders) && !WillVary(folders[0])) return std::string(folders[0]);
  const std::string_view name = folders[0].substr(0, folders[0].find('=') + 1);
  return fmt::format("{}{{*}}", AllStartWith(folders, name) ? name : "");
}

// For the text between a segment's start, or a field, and the next field.
std::string HeadPattern(const Spellings& heads) {
  if (IsConstant(heads)) return std::string(heads[0]);
  const std::string_view last = heads[0].substr(heads[0].empty() ? 0 : heads[0].size() - 1);
  const bool shared = CanBeLiteral(last) && std::ranges::all_of(heads, [&](std::string_view head) {
                        return head.ends_with(last);
                      });
  return fmt::format("{{*}}{}", shared ? last : "");
}

// Takes the text up to each one's next '/'.
Spellings TakeSegments(Spellings& texts) {
  Spellings segments;
  for (std::string_view& text : texts) {
    segments.push_back(text.substr(0, text.find('/')));
    text.remove_prefix(std::min(segments.back().size() + 1, text.size()));
  }
  return segments;
}

std::string GapPattern(const KeyGroup& group, size_t field) {
  Spellings gaps;
  for (const DatedKey& dated : group) gaps.push_back(dated.Gap(field));
  std::string pattern;
  while (gaps[0].find('/') != std::string_view::npos) {
    pattern += FolderPattern(TakeSegments(gaps)) + '/';
  }
  return pattern + HeadPattern(gaps);
}

// The rest of the last field's folder, or else the one character that shows where the field ends.
std::string TailPattern(const KeyGroup& group) {
  Spellings tails;
  for (const DatedKey& dated : group) tails.push_back(dated.key.substr(dated.fields.back().end()));
  // The rest of a month's range of days.
  if (AllStartWith(tails, "01-") && group[0].fields.back().kind == LayoutToken::kMonth) {
    return tails[0].find('/') == 11 ? "01-{*}/" : "01-";
  }
  const std::string_view folder = tails[0].substr(0, tails[0].find('/') + 1);
  if (!folder.empty() && std::ranges::none_of(folder, absl::ascii_isdigit) &&
      AllStartWith(tails, folder)) {
    return std::string(folder);
  }
  const std::string_view next = tails[0].substr(0, 1);
  return !IsNumeral(next) && AllStartWith(tails, next) ? std::string(next) : "";
}

// Whether the keys show a field to be padded; values from 10 up show nothing.
std::optional<bool> IsPadded(const KeyGroup& group, size_t field) {
  int evidence = 0;
  for (const DatedKey& dated : group) {
    if (dated.fields[field].value < 10) evidence += dated.fields[field].size == 2 ? 1 : -1;
  }
  return evidence == 0 ? std::nullopt : std::optional(evidence > 0);
}

// Daily partitions are always safe, while a counter taken for an hour would strand files from 24
// on.
bool HasRealHours(const KeyGroup& group, bool unpadded_date) {
  return std::ranges::any_of(group, [&](const DatedKey& dated) {
    const DateField& last = dated.fields.back();
    const bool is_folder = dated.key.substr(last.end()).starts_with('/');
    return !last.doubtful || last.value == 23 || (is_folder && unpadded_date);
  });
}

struct LayoutCandidate {
  std::string pattern;
  size_t matched = 0;
  // From the first partition to the last, and in all from each file's partition to its modified
  // time.
  absl::Duration span;
  absl::Duration delays;
  Doubts doubts;
};

LayoutCandidate BuildPattern(const KeyGroup& group) {
  // By LayoutToken::Kind.
  constexpr std::array<std::string_view, 8> kPadded = {"{YYYY}", "{MM}", "{DD}",      "{HH}",
                                                       "{DDD}",  "{WW}", "{epoch_s}", "{epoch_ms}"};
  constexpr std::array<std::string_view, 4> kUnpadded = {"{YYYY}", "{M}", "{D}", "{H}"};
  const std::vector<DateField>& fields = group[0].fields;
  bool any_padded = false;
  bool unpadded_date = false;
  for (size_t i = 0; i < fields.size(); ++i) {
    any_padded |= IsPadded(group, i) == true;
    unpadded_date |= IsPadded(group, i) == false && fields[i].kind != LayoutToken::kHour;
  }
  if (!HasRealHours(group, unpadded_date)) return {};

  LayoutCandidate candidate;
  for (size_t i = 0; i < fields.size(); ++i) {
    const LayoutToken::Kind kind = fields[i].kind;
    const bool narrow = fields[i].size <= 2;
    const bool packed = i > 0 && group[0].Gap(i).empty();
    const std::optional<bool> shown = narrow && !packed ? IsPadded(group, i) : true;
    // Amplitude pads the date but not the hour.
    const bool before_hash = group[0].key.substr(fields[i].end()).starts_with('#');
    const bool padded = shown.value_or(!unpadded_date && !before_hash);
    candidate.pattern += GapPattern(group, i).append(padded ? kPadded[kind] : kUnpadded[kind]);
    if (!shown && (!any_padded || kind == LayoutToken::kHour)) {
      candidate.doubts.push_back(fmt::format(
          "source.layout: no sampled key has a value below 10 for {}. If the producer writes {}, "
          "change it to {}.",
          padded ? kPadded[kind] : kUnpadded[kind], padded ? "7 and not 07" : "07 and not 7",
          padded ? kUnpadded[kind] : kPadded[kind]));
    }
  }
  candidate.pattern += TailPattern(group);
  return candidate;
}

LayoutCandidate TryReading(std::span<const ObjectInfo> objects, DateReading reading) {
  const KeyGroup group = LargestGroup(objects, reading);
  if (group.empty()) return {};
  LayoutCandidate candidate = BuildPattern(group);
  const absl::StatusOr<Layout> layout = Layout::Parse(candidate.pattern);
  if (candidate.pattern.empty() || !layout.ok()) return {};
  absl::Time first = absl::InfiniteFuture();
  absl::Time last = absl::InfinitePast();
  for (const ObjectInfo& object : objects) {
    const std::optional<KeyMatch> match = layout->Match(object.key);
    if (!match) continue;
    ++candidate.matched;
    first = std::min(first, match->partition.begin);
    last = std::max(last, match->partition.begin);
    candidate.span = last - first;
    candidate.delays += absl::AbsDuration(object.modified - match->partition.end);
  }
  return candidate;
}

LayoutCandidate TryBothOrders(std::span<const ObjectInfo> objects, LayoutToken::Kind finest) {
  LayoutCandidate day_first = TryReading(objects, {.finest = finest});
  LayoutCandidate month_first = TryReading(objects, {.finest = finest, .month_first = true});
  if (month_first.matched > day_first.matched) return month_first;
  if (month_first.matched < day_first.matched || month_first.pattern == day_first.pattern) {
    return day_first;
  }
  // In a copy of a bucket the times are far from both.
  constexpr int kDecisive = 4;
  if (month_first.delays * kDecisive < day_first.delays) return month_first;
  if (day_first.delays * kDecisive < month_first.delays) return day_first;
  // Daily files are likelier than one on the same day of each month.
  const bool by_month = month_first.span < day_first.span;
  LayoutCandidate& chosen = by_month ? month_first : day_first;
  chosen.doubts.push_back(fmt::format(
      "source.layout: the day or the month could come first. If it is the {}, write \"{}\".",
      by_month ? "day" : "month", (by_month ? day_first : month_first).pattern));
  return chosen;
}

}  // namespace

std::string GuessLayout(std::span<const ObjectInfo> objects, Doubts& doubts) {
  LayoutCandidate best = TryBothOrders(objects, LayoutToken::kHour);
  if (LayoutCandidate daily = TryBothOrders(objects, LayoutToken::kDay);
      daily.matched > best.matched) {
    best = std::move(daily);
  }
  // A few odd keys are not worth partitions thirty times as large.
  if (LayoutCandidate monthly = TryBothOrders(objects, LayoutToken::kMonth);
      monthly.matched > best.matched + best.matched / 2) {
    best = std::move(monthly);
  }
  if (best.matched * 2 < objects.size()) return "";
  doubts.insert(doubts.end(), best.doubts.begin(), best.doubts.end());
  return best.pattern;
}

}  // namespace partingest
