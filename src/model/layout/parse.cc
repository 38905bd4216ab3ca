// Template text to tokens, and what is wrong with it.

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/template.h"

namespace partingest {
namespace {

// No store has longer keys. It also bounds the matcher's recursion.
constexpr size_t kLongestPattern = 1024;

struct FieldSpelling {
  std::string_view name;
  LayoutToken::Kind kind;
  bool padded;
  bool brief = false;
};

constexpr std::array<FieldSpelling, 13> kFieldSpellings = {{
    {"YYYY", LayoutToken::kYear, true},
    {"MM", LayoutToken::kMonth, true},
    {"DD", LayoutToken::kDay, true},
    {"HH", LayoutToken::kHour, true},
    {"M", LayoutToken::kMonth, false},
    {"D", LayoutToken::kDay, false},
    {"H", LayoutToken::kHour, false},
    {"YY", LayoutToken::kYear, true, true},
    {"Mon", LayoutToken::kMonth, true, true},
    {"DDD", LayoutToken::kDayOfYear, true},
    {"WW", LayoutToken::kWeek, true},
    {"epoch_s", LayoutToken::kEpochSeconds, false},
    {"epoch_ms", LayoutToken::kEpochMillis, false},
}};

std::string_view NameOf(const LayoutToken& token) {
  return std::ranges::find_if(kFieldSpellings,
                              [&](const FieldSpelling& field) {
                                return field.kind == token.kind && field.padded == token.padded;
                              })
      ->name;
}

absl::StatusOr<LayoutToken> ParseField(std::string_view name) {
  if (name == "*") return LayoutToken{.kind = LayoutToken::kWildcard};
  if (name == "*:") return absl::InvalidArgumentError("{*:} lacks a name; write {*} or {*:name}");
  if (name.starts_with("*:")) {
    return LayoutToken{.kind = LayoutToken::kWildcard, .text = std::string(name.substr(2))};
  }
  for (const FieldSpelling& field : kFieldSpellings) {
    if (field.name == name)
      return LayoutToken{.kind = field.kind, .padded = field.padded, .brief = field.brief};
  }
  for (const FieldSpelling& field : kFieldSpellings) {
    if (absl::AsciiStrToUpper(internal::ToAbsl(field.name)) ==
        absl::AsciiStrToUpper(internal::ToAbsl(name))) {
      return absl::InvalidArgumentError(
          fmt::format("{{{}}} is no field; did you mean {{{}}}?", name, field.name));
    }
  }
  return absl::InvalidArgumentError(
      fmt::format("{{{}}} is no field; the fields are {{YYYY}} {{MM}} {{DD}} {{HH}} {{M}} {{D}} "
                  "{{H}} {{YY}} {{Mon}} {{DDD}} {{WW}} {{epoch_s}} {{epoch_ms}} {{*}} {{*:name}}",
                  name));
}

// Habits from other tools, which would otherwise be literals that match nothing.
absl::Status CheckPatternText(std::string_view pattern) {
  if (pattern.size() > kLongestPattern) {
    return absl::InvalidArgumentError(fmt::format("it is over {} bytes long", kLongestPattern));
  }
  if (pattern.starts_with('/') || pattern.starts_with("./") || pattern.starts_with("../") ||
      pattern.find("://") != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "a layout is the start of a key below the source's URL, so it has no leading '/', './' or "
        "scheme");
  }
  if (pattern.find("%Y") != std::string_view::npos) {
    return absl::InvalidArgumentError("%Y is no field; write {YYYY}, {MM}, {DD} and {HH}");
  }
  if (pattern.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("it holds a NUL");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<LayoutToken>> Tokenize(std::string_view rest) {
  std::vector<LayoutToken> tokens;
  while (!rest.empty()) {
    if (rest.front() == '}') return absl::InvalidArgumentError("a '}' has no '{'");
    if (rest.front() == '*') return absl::InvalidArgumentError("write a wildcard as {*}, not *");
    if (rest.front() == '{') {
      const size_t close = rest.find_first_of("{}/", 1);
      if (close == std::string_view::npos || rest[close] != '}') {
        return absl::InvalidArgumentError("a '{' has no '}'");
      }
      PARTINGEST_ASSIGN_OR_RETURN(LayoutToken field, ParseField(rest.substr(1, close - 1)));
      tokens.push_back(std::move(field));
      rest.remove_prefix(close + 1);
      continue;
    }
    size_t length = std::min(rest.find_first_of("{}*/"), rest.size());
    if (rest.substr(length).starts_with('/')) ++length;
    tokens.push_back({.text = std::string(rest.substr(0, length))});
    rest.remove_prefix(length);
  }
  return tokens;
}

// Each token must show where it ends.
absl::Status CheckNeighbours(LayoutTokens tokens) {
  std::set<std::string_view> names;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const LayoutToken& token = tokens[i];
    const LayoutToken* next = i + 1 < tokens.size() ? &tokens[i + 1] : nullptr;
    if (token.is_wildcard()) {
      if (next != nullptr && next->is_wildcard()) {
        return absl::InvalidArgumentError("two wildcards need a literal between them");
      }
      if (!token.text.empty() && !names.insert(token.text).second) {
        return absl::InvalidArgumentError(
            fmt::format("two wildcards are named \"{}\"", token.text));
      }
    } else if (token.is_date() && !token.padded) {
      const bool delimited = next == nullptr ? token.is_epoch()
                                             : next->kind == LayoutToken::kLiteral &&
                                                   !absl::ascii_isdigit(next->text.front());
      if (!delimited) {
        return absl::InvalidArgumentError(fmt::format(
            "{{{}}} has no fixed width, so a literal that is no digit must follow it, such as '/'",
            NameOf(token)));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Period> PeriodOf(LayoutTokens tokens) {
  constexpr std::array<std::string_view, 4> kParts = {"a year", "a month", "a day", "an hour"};
  const int depth = DateDepth(tokens);
  const bool weekly = std::ranges::count(tokens, LayoutToken::kWeek, &LayoutToken::kind) > 0;
  for (const LayoutToken& token : tokens) {
    if (weekly && token.is_date() && token.kind != LayoutToken::kYear &&
        token.kind != LayoutToken::kWeek) {
      return absl::InvalidArgumentError(
          "{WW} goes with a year alone; write {*} for the week, or for the rest of the date");
    }
    if (depth == 0 && token.kind == LayoutToken::kWeek)
      return absl::InvalidArgumentError("it has a week without a year");
    if (depth == 0 && token.kind == LayoutToken::kDayOfYear)
      return absl::InvalidArgumentError("it has a day without a year");
    if (token.kind <= LayoutToken::kHour && token.kind > depth) {
      return absl::InvalidArgumentError(
          fmt::format("it has {} without {}", kParts[token.kind], kParts[depth]));
    }
  }
  if (depth == 1) {
    return absl::InvalidArgumentError(
        "it has a year without a month; a partition is an hour, a day, a week or a month, so add "
        "{MM} or "
        "write {*} for the year");
  }
  if (depth == 0) return Period::kAll;
  if (depth == 2) return weekly ? Period::kWeek : Period::kMonth;
  return depth == 3 ? Period::kDay : Period::kHour;
}

// A prefix can hold the fields that no wildcard precedes in their segment. If those lack only the
// finest part, a partition costs the listing of its day or month, which does not grow with history.
bool LacksNarrowPrefix(const Layout::Template& layout) {
  std::vector<LayoutToken> usable;
  for (size_t i = 0; i < layout.segments(); ++i) {
    const LayoutTokens segment = layout.Segment(i);
    usable.insert(usable.end(), segment.begin(),
                  std::ranges::find_if(segment, &LayoutToken::is_wildcard));
  }
  return DateDepth(usable) < std::max(2, DateDepth(layout.tokens) - 1);
}

absl::Status ReadPattern(std::string_view pattern, Layout::Template& layout) {
  PARTINGEST_RETURN_IF_ERROR(CheckPatternText(pattern));
  PARTINGEST_ASSIGN_OR_RETURN(layout.tokens, Tokenize(pattern));
  PARTINGEST_RETURN_IF_ERROR(CheckNeighbours(layout.tokens));
  PARTINGEST_ASSIGN_OR_RETURN(layout.finest, PeriodOf(layout.tokens));
  layout.segment_starts = {0};
  for (size_t i = 0; i < layout.tokens.size(); ++i) {
    if (layout.tokens[i].text.ends_with('/')) layout.segment_starts.push_back(i + 1);
  }
  layout.needs_full_scan = LacksNarrowPrefix(layout);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<absl::TimeZone> LoadZone(std::string_view name) {
  if (name == "utc") return absl::UTCTimeZone();
  // Abseil also takes paths and "localtime", whose meaning would depend on the machine.
  const bool plain =
      !name.empty() && absl::ascii_isupper(name.front()) && std::ranges::all_of(name, [](char c) {
        return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
      });
  absl::TimeZone zone;
  if (plain && absl::LoadTimeZone(std::string(name), &zone)) return zone;
  return absl::InvalidArgumentError(
      fmt::format("\"{}\" is not a time zone that this machine's tzdata knows; write an IANA name "
                  "such as \"UTC\" or \"America/New_York\"",
                  name));
}

int DateDepth(LayoutTokens tokens) {
  std::array<bool, 4> given = {};
  for (const LayoutToken& token : tokens) {
    if (token.is_epoch()) {
      std::fill_n(given.begin(), 3, true);
    } else if (token.kind == LayoutToken::kDayOfYear) {
      given[LayoutToken::kMonth] = given[LayoutToken::kDay] = true;
    } else if (token.kind == LayoutToken::kWeek) {
      given[LayoutToken::kMonth] = true;
    } else if (token.is_date()) {
      given[token.kind] = true;
    }
  }
  return static_cast<int>(std::ranges::find(given, false) - given.begin());
}

LayoutTokens Layout::Template::Segment(size_t index) const {
  const size_t end = index + 1 < segments() ? segment_starts[index + 1] : tokens.size();
  return LayoutTokens(tokens).first(end).subspan(segment_starts[index]);
}

std::string_view Layout::Template::Lead(size_t segment) const {
  const LayoutTokens own = Segment(segment);
  if (own.empty() || own.front().kind != LayoutToken::kLiteral) return {};
  return tokens[segment_starts[segment]].text;
}

absl::StatusOr<Layout::Template> ParseTemplate(std::string_view pattern,
                                               std::string_view timezone) {
  Layout::Template layout;
  layout.pattern = pattern;
  PARTINGEST_RETURN_IF_ERROR(
      internal::Annotate(ReadPattern(pattern, layout), fmt::format("\"{}\"", pattern)));
  PARTINGEST_ASSIGN_OR_RETURN(layout.zone, LoadZone(timezone));
  return layout;
}

}  // namespace partingest
