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
  // The first four index DateParts.
  enum Kind { kYear, kMonth, kDay, kHour, kEpochSeconds, kEpochMillis, kLiteral, kWildcard };

  Kind kind = kLiteral;
  // A literal's text, in which only the last character can be '/', or a wildcard's name.
  std::string text;
  bool padded = false;

  bool is_date() const { return kind < kLiteral; }
  bool is_epoch() const { return kind == kEpochSeconds || kind == kEpochMillis; }
  bool is_wildcard() const { return kind == kWildcard; }
};

using LayoutTokens = std::span<const LayoutToken>;

// The year, month, day and hour that some text has given so far.
using DateParts = std::array<int, 4>;
inline constexpr int kUnknownPart = -1;
inline constexpr DateParts kNoDate = {kUnknownPart, kUnknownPart, kUnknownPart, kUnknownPart};

// The first hour that agrees with `date`, or an earlier one.
absl::CivilHour EarliestHour(const DateParts& date);

// How many of year, month, day and hour the tokens give, counting up to the first that they lack.
int DateDepth(LayoutTokens tokens);

struct Layout::Template {
  static const Template& Of(const Layout& layout) { return *layout.parsed_; }

  std::vector<LayoutToken> tokens;
  // Where each segment starts in `tokens`. All but the last are folders and end in '/'; the last,
  // which may be empty, is the start of a name.
  std::vector<size_t> segment_starts;
  Period period = Period::kAll;
  absl::TimeZone zone;
  bool needs_full_scan = true;

  size_t segments() const { return segment_starts.size(); }
  LayoutTokens Segment(size_t index) const;
  LayoutTokens Before(size_t segment) const { return {tokens.data(), segment_starts[segment]}; }
  // The literal that a segment starts with, if any.
  std::string_view Lead(size_t segment) const;
};

absl::StatusOr<Layout::Template> ParseTemplate(std::string_view pattern, std::string_view timezone);

// Matches `tokens` against the start of `text` and returns the length matched. Wildcards take as
// little as they can, but a final one takes the rest of its segment. Fields must agree with `date`,
// which on success gains what they add. `starts`, if given, receives each token's offset.
std::optional<size_t> MatchTokens(LayoutTokens tokens, absl::TimeZone zone, std::string_view text,
                                  DateParts& date, std::vector<size_t>* starts = nullptr);

// A literal or a field as the keys of `partition` spell it.
std::string Spell(const LayoutToken& token, absl::TimeZone zone, const Partition& partition);

// The first instant at which the zone's clocks show `civil` or a later time.
absl::Time FirstInstant(absl::CivilSecond civil, absl::TimeZone zone);

}  // namespace partingest
