#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "partingest/layout.h"

namespace partingest {

// One piece of a layout.
struct LayoutToken {
  // The first six index DateParts.
  enum Kind {
    kYear,
    kMonth,
    kDay,
    kHour,
    kDayOfYear,
    kWeek,
    kEpochSeconds,
    kEpochMillis,
    kLiteral,
    kWildcard
  };

  Kind kind = kLiteral;
  // A literal's text, in which only the last character can be '/', or a wildcard's name.
  std::string text;
  bool padded = false;
  // A year of two digits, or a month by its name.
  bool brief = false;

  bool is_date() const { return kind < kLiteral; }
  bool is_epoch() const { return kind == kEpochSeconds || kind == kEpochMillis; }
  bool is_wildcard() const { return kind == kWildcard; }
};

using LayoutTokens = std::span<const LayoutToken>;

// What some text has said of a date so far. With a week, the year is the week's.
using DateParts = std::array<int, 6>;
inline constexpr int kUnknownPart = -1;
inline constexpr DateParts kNoDate = {kUnknownPart, kUnknownPart, kUnknownPart,
                                      kUnknownPart, kUnknownPart, kUnknownPart};

// The first hour that agrees with `date`, or an earlier one.
absl::CivilHour EarliestHour(const DateParts& date);

// How many of year, month, day and hour the tokens give, counting up to the first that they lack. A
// week counts as a month.
int DateDepth(LayoutTokens tokens);

struct Layout::Template final : LayoutPolicy {
  std::string Identity() const override { return pattern; }
  Period period() const override { return finest; }
  std::optional<LayoutPolicy::Match> MatchKey(std::string_view key) const override;
  std::vector<std::string> Roots(absl::CivilHour first, absl::CivilHour last,
                                 ListFolders list) const override;
  std::optional<std::string> Prefix(std::string_view root, absl::CivilHour start) const override;
  bool SortsByTime() const override;
  bool NeedsFullScan() const override { return needs_full_scan; }
  std::vector<std::pair<std::string, std::string>> Fields(std::string_view key) const override;
  bool SpellsName(size_t depth, std::string_view rest) const override;

  std::string pattern;
  std::vector<LayoutToken> tokens;
  // Where each segment starts in `tokens`. All but the last are folders and end in '/'; the last,
  // which may be empty, is the start of a name.
  std::vector<size_t> segment_starts;
  Period finest = Period::kAll;
  absl::TimeZone zone;
  bool needs_full_scan = true;

  size_t segments() const { return segment_starts.size(); }
  LayoutTokens Segment(size_t index) const;
  LayoutTokens Before(size_t segment) const { return {tokens.data(), segment_starts[segment]}; }
  // The literal that a segment starts with, if any.
  std::string_view Lead(size_t segment) const;
  // How many segments a root has: as far as the last wildcard that is worth a listing.
  size_t RootDepth() const;
  DateParts PartsOf(absl::CivilHour start) const;
};

absl::StatusOr<Layout::Template> ParseTemplate(std::string_view pattern, std::string_view timezone);

// Matches `tokens` against the start of `text` and returns the length matched. Wildcards take as
// little as they can, but a final one takes the rest of its segment. Fields must agree with `date`,
// which on success gains what they add. `starts`, if given, receives each token's offset.
std::optional<size_t> MatchTokens(LayoutTokens tokens, absl::TimeZone zone, std::string_view text,
                                  DateParts& date, std::vector<size_t>* starts = nullptr);

// A literal or a field as the keys of a period spell it. `date` is its Template::PartsOf.
std::string Spell(const LayoutToken& token, absl::TimeZone zone, const DateParts& date);

absl::StatusOr<absl::TimeZone> LoadZone(std::string_view name);

// The start of the period that lies `steps` after the one holding `hour`. Periods are counted on
// the calendar, never in seconds, so daylight saving cannot shift them.
absl::CivilHour PeriodStart(Period period, absl::CivilHour hour, int steps = 0);

// Adds a name=value folder to a key's fields.
void AddHiveField(std::string name, std::string_view value,
                  std::vector<std::pair<std::string, std::string>>& fields);

// The first instant at which the zone's clocks show `civil` or a later time.
absl::Time FirstInstant(absl::CivilSecond civil, absl::TimeZone zone);

}  // namespace partingest
