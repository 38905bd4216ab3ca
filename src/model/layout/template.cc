// A template as a LayoutPolicy.

#include "model/layout/template.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "base/iso_week.h"
#include "model/layout/ignored_keys.h"

namespace partingest {
namespace {

// Over more periods than this, a wildcard that follows a date is listed whole and not expanded.
constexpr int kMostPeriodsSpelled = 10'000;

// The tokens' text up to their first wildcard.
std::string SpellStart(LayoutTokens tokens, absl::TimeZone zone, const DateParts& date) {
  std::string text;
  for (const LayoutToken& token : tokens) {
    if (token.is_wildcard()) break;
    text += Spell(token, zone, date);
  }
  return text;
}

std::string LiteralStart(LayoutTokens tokens) {
  std::string text;
  for (const LayoutToken& token : tokens) {
    if (token.kind != LayoutToken::kLiteral) break;
    text += token.text;
  }
  return text;
}

}  // namespace

DateParts Layout::Template::PartsOf(absl::CivilHour start) const {
  const absl::CivilDay day(start);
  DateParts date = kNoDate;
  if (finest == Period::kWeek) {
    const IsoWeek week = IsoWeek::Of(day);
    date[LayoutToken::kYear] = week.year;
    date[LayoutToken::kWeek] = week.week;
  } else if (finest != Period::kAll) {
    date = {static_cast<int>(day.year()), day.month(), day.day(), start.hour(),
            absl::GetYearDay(day),        kUnknownPart};
  }
  return date;
}

std::optional<LayoutPolicy::Match> Layout::Template::MatchKey(std::string_view key) const {
  DateParts date = kNoDate;
  const std::optional<size_t> length = MatchTokens(tokens, zone, key, date);
  if (!length) return std::nullopt;
  return LayoutPolicy::Match{.hour = EarliestHour(date), .length = *length};
}

// A wildcard is expanded if a later segment narrows the listing: one that adds to the date, or a
// literal one. A full scan takes every date, so it stops at the first.
size_t Layout::Template::RootDepth() const {
  size_t depth = 0;
  size_t through_wildcard = 0;
  for (size_t segment = 0; segment < segments(); ++segment) {
    const LayoutTokens own = Segment(segment);
    if (needs_full_scan && std::ranges::any_of(own, &LayoutToken::is_date)) break;
    const auto wildcard = std::ranges::find_if(own, &LayoutToken::is_wildcard);
    const bool dated = std::ranges::any_of(own.begin(), wildcard, &LayoutToken::is_date);
    if (dated || (!own.empty() && wildcard == own.end())) depth = through_wildcard;
    if (wildcard != own.end()) through_wildcard = segment + 1;
  }
  return depth;
}

std::vector<std::string> Layout::Template::Roots(absl::CivilHour first, absl::CivilHour last,
                                                 ListFolders list) const {
  size_t depth = RootDepth();
  std::vector<DateParts> periods;
  if (std::ranges::any_of(Before(depth), &LayoutToken::is_date)) {
    if (PeriodStart(finest, first, kMostPeriodsSpelled) < last) {
      while (std::ranges::any_of(Before(depth), &LayoutToken::is_date)) --depth;
    }
    for (int i = 0; i <= kMostPeriodsSpelled && PeriodStart(finest, first, i) <= last; ++i) {
      periods.push_back(PartsOf(PeriodStart(finest, first, i)));
    }
  }

  // Each folder so far, and the periods that it can hold. With no date in it, that is all.
  using Branches = std::map<std::string, std::vector<DateParts>>;
  Branches branches = {{"", {}}};
  for (size_t segment = 0; segment < depth; ++segment) {
    const LayoutTokens own = Segment(segment);
    Branches starts;
    for (const auto& [folder, held] : branches) {
      if (std::ranges::none_of(Before(segment + 1), &LayoutToken::is_date)) {
        starts[folder + LiteralStart(own)];
        continue;
      }
      for (const DateParts& date : held.empty() ? periods : held) {
        starts[folder + SpellStart(own, zone, date)].push_back(date);
      }
    }
    if (std::ranges::none_of(own, &LayoutToken::is_wildcard)) {
      branches = std::move(starts);
      continue;
    }
    std::vector<std::string> prefixes;
    prefixes.reserve(starts.size());
    for (const auto& [start, held] : starts) prefixes.push_back(start);
    branches.clear();
    for (const std::string& folder : list(prefixes)) {
      const auto fits = [&](DateParts date) {
        return MatchTokens(Before(segment + 1), zone, folder, date).has_value();
      };
      const auto next = starts.upper_bound(folder);
      if (next == starts.begin() || !fits(kNoDate) || HasHiddenSegment(*this, folder)) continue;
      std::vector<DateParts> held = std::prev(next)->second;
      if (std::erase_if(held, std::not_fn(fits)) == 0 || !held.empty())
        branches[folder] = std::move(held);
    }
  }

  const std::string lead = LiteralStart(LayoutTokens(tokens).subspan(segment_starts[depth]));
  std::vector<std::string> roots;
  roots.reserve(branches.size());
  for (const auto& [folder, held] : branches) roots.push_back(folder + lead);
  return roots;
}

std::optional<std::string> Layout::Template::Prefix(std::string_view root,
                                                    absl::CivilHour start) const {
  const DateParts date = PartsOf(start);
  const auto depth = static_cast<size_t>(std::ranges::count(root, '/'));
  const std::string_view folder = root.substr(0, root.rfind('/') + 1);
  DateParts agreed = date;
  const auto brief_year = [](const LayoutToken& token) {
    return token.brief && token.kind == LayoutToken::kYear;
  };
  if (depth >= segments() || !MatchTokens(Before(depth), zone, folder, agreed) ||
      (date[LayoutToken::kYear] / 100 != 20 && std::ranges::any_of(tokens, brief_year))) {
    return std::nullopt;
  }
  return std::string(folder) +
         SpellStart(LayoutTokens(tokens).subspan(segment_starts[depth]), zone, date);
}

// Below a root, each new field must be the next finer one, and of a fixed width. Epochs have had
// one since 2001.
bool Layout::Template::SortsByTime() const {
  const size_t below = segment_starts[RootDepth()];
  const LayoutTokens all = tokens;
  for (size_t i = below; i < all.size() && !all[i].is_wildcard(); ++i) {
    const LayoutToken& token = all[i];
    if (!token.is_date()) continue;
    const int before = DateDepth(all.first(i));
    const bool repeats = token.is_epoch() ? before >= 3 : token.kind < before;
    const bool sorts =
        token.is_epoch() || (token.padded && !(token.brief && token.kind == LayoutToken::kMonth));
    if (!repeats && (!sorts || DateDepth(all.first(i + 1)) == before)) return false;
  }
  return true;
}

std::vector<std::pair<std::string, std::string>> Layout::Template::Fields(
    std::string_view key) const {
  std::vector<std::pair<std::string, std::string>> fields;
  DateParts date = kNoDate;
  std::vector<size_t> starts;
  const std::optional<size_t> length = MatchTokens(tokens, zone, key, date, &starts);
  if (!length) return fields;
  starts.push_back(*length);
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_wildcard() || tokens[i].text.empty()) continue;
    const std::string_view text = key.substr(starts[i], starts[i + 1] - starts[i]);
    // "city={*:city}/" must give what the folder itself gives.
    if (key.substr(0, starts[i]).ends_with('=') && key.substr(starts[i + 1]).starts_with('/')) {
      AddHiveField(tokens[i].text, text, fields);
    } else {
      fields.emplace_back(tokens[i].text, text);
    }
  }
  return fields;
}

bool Layout::Template::SpellsName(size_t depth, std::string_view rest) const {
  const std::string_view lead = depth < segments() ? Lead(depth) : "";
  return !lead.empty() && rest.starts_with(lead);
}

}  // namespace partingest
