#include "partingest/layout.h"

#include <algorithm>
#include <array>

#include "absl/time/civil_time.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/template.h"

namespace partingest {
namespace {

Partition AllPartition() { return {"all", absl::InfinitePast(), absl::InfiniteFuture()}; }

// The start of the period that lies `steps` after the one holding `hour`. Periods are counted on
// the calendar, never in seconds, so daylight saving cannot shift them.
absl::CivilHour PeriodStart(Period period, absl::CivilHour hour, int steps = 0) {
  if (period == Period::kMonth) return absl::CivilMonth(hour) + steps;
  if (period == Period::kDay) return absl::CivilDay(hour) + steps;
  return hour + steps;
}

// The instant from which the clocks never again show a time before `civil`.
absl::Time FinalInstant(absl::CivilSecond civil, absl::TimeZone zone) {
  const absl::TimeZone::TimeInfo info = zone.At(civil);
  if (info.kind == absl::TimeZone::TimeInfo::SKIPPED) return info.trans;
  return info.post > info.trans ? info.post : info.pre;
}

// By hand, because it runs for every listed key.
std::string LabelOf(Period period, absl::CivilHour start) {
  std::string label = "0000-00-00T00";
  const auto put = [&](size_t at, int64_t two_digits) {
    label[at] = static_cast<char>('0' + two_digits / 10 % 10);
    label[at + 1] = static_cast<char>('0' + two_digits % 10);
  };
  put(0, start.year() / 100);
  put(2, start.year() % 100);
  put(5, start.month());
  put(8, start.day());
  put(11, start.hour());
  if (period != Period::kHour) label.resize(period == Period::kDay ? 10 : 7);
  // A label that sorts after all others ends a loop that steps past the year 9999.
  return start.year() > 9999 ? "9999~" : label;
}

// The period that holds `hour`, unless the zone skips all of it.
std::optional<Partition> PeriodAt(const Layout::Template& layout, absl::CivilHour hour) {
  if (layout.period == Period::kAll) return AllPartition();
  const absl::CivilHour start = PeriodStart(layout.period, hour);
  const absl::Time begin = FirstInstant(start, layout.zone);
  const absl::Time end = FinalInstant(PeriodStart(layout.period, hour, 1), layout.zone);
  if (begin >= end) return std::nullopt;
  return Partition{LabelOf(layout.period, start), begin, end};
}

// The period that holds `hour`, or else the nearest in the direction of `step`.
Partition NearestPeriod(const Layout::Template& layout, absl::CivilHour hour, int step) {
  for (;; hour = PeriodStart(layout.period, hour, step)) {
    if (std::optional<Partition> found = PeriodAt(layout, hour)) return *std::move(found);
  }
}

// Far times, and infinite ones, are held to the years that a label can spell.
absl::CivilHour ClampedHour(absl::Time time, absl::TimeZone zone) {
  return std::clamp(absl::ToCivilHour(time, zone), absl::CivilHour(1, 1, 1, 0),
                    absl::CivilHour(9999, 12, 31, 23));
}

Partition Neighbour(const Layout::Template& layout, const Partition& partition, int step) {
  const absl::CivilHour hour = ClampedHour(partition.begin, layout.zone);
  return NearestPeriod(layout, PeriodStart(layout.period, hour, step), step);
}

struct LabelledPeriod {
  Period period;
  absl::CivilHour start;
};

std::optional<LabelledPeriod> ParseLabel(std::string_view label) {
  absl::CivilHour start;
  if (!absl::ParseLenientCivilTime(internal::ToAbsl(label), &start)) return std::nullopt;
  if (start.year() < 1 || start.year() > 9999) return std::nullopt;
  for (const Period period : {Period::kHour, Period::kDay, Period::kMonth}) {
    if (LabelOf(period, start) == label) return LabelledPeriod{period, start};
  }
  return std::nullopt;
}

using KeyFields = std::vector<std::pair<std::string, std::string>>;

void AddHiveField(std::string name, std::string_view value, KeyFields& fields) {
  if (value != "__HIVE_DEFAULT_PARTITION__") {
    fields.emplace_back(std::move(name), internal::PercentDecode(value));
  }
}

void AddWildcardFields(const Layout::Template& layout, std::string_view key, KeyFields& fields) {
  const std::vector<LayoutToken>& tokens = layout.tokens;
  DateParts date = kNoDate;
  std::vector<size_t> starts;
  const std::optional<size_t> length = MatchTokens(tokens, layout.zone, key, date, &starts);
  if (!length) return;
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
}

}  // namespace

std::string_view ToString(Period period) {
  constexpr std::array<std::string_view, 4> kNames = {"hour", "day", "month", "all"};
  return kNames[static_cast<size_t>(period)];
}

absl::StatusOr<Layout> Layout::Parse(std::string_view pattern, std::string_view timezone) {
  PARTINGEST_ASSIGN_OR_RETURN(Template parsed, ParseTemplate(pattern, timezone));
  return Layout(std::make_shared<const Template>(std::move(parsed)));
}

Period Layout::period() const { return parsed_->period; }

absl::TimeZone Layout::timezone() const { return parsed_->zone; }

bool Layout::NeedsFullScan() const { return parsed_->needs_full_scan; }

Partition Layout::At(absl::Time time) const {
  return NearestPeriod(*parsed_, ClampedHour(time, parsed_->zone), 1);
}

Partition Layout::Next(const Partition& partition) const {
  return Neighbour(*parsed_, partition, 1);
}

Partition Layout::Previous(const Partition& partition) const {
  return Neighbour(*parsed_, partition, -1);
}

absl::StatusOr<PartitionRange> Layout::Resolve(std::string_view label) const {
  if (period() == Period::kAll && label == "all") {
    return PartitionRange{AllPartition(), AllPartition()};
  }
  const std::optional<LabelledPeriod> named = ParseLabel(label);
  if (!named) {
    return absl::InvalidArgumentError(fmt::format(
        "\"{}\" is not a month, date or hour such as 2026-08, 2026-08-03 or 2026-08-03T14", label));
  }
  const absl::CivilHour last_hour = PeriodStart(named->period, named->start, 1) - 1;
  PartitionRange range{NearestPeriod(*parsed_, named->start, 1),
                       NearestPeriod(*parsed_, last_hour, -1)};
  if (range.first > range.last) {
    return absl::InvalidArgumentError(
        fmt::format("{} does not exist in {}, whose clocks skip it", label, parsed_->zone.name()));
  }
  return range;
}

std::optional<KeyMatch> Layout::Match(std::string_view key) const {
  DateParts date = kNoDate;
  const std::optional<size_t> length = MatchTokens(parsed_->tokens, parsed_->zone, key, date);
  if (!length) return std::nullopt;
  std::optional<Partition> partition = PeriodAt(*parsed_, EarliestHour(date));
  if (!partition) return std::nullopt;
  return KeyMatch{*std::move(partition), *length};
}

KeyFields Layout::Fields(std::string_view key) const {
  KeyFields fields;
  AddWildcardFields(*parsed_, key, fields);
  for (size_t slash = key.find('/'); slash != std::string_view::npos; slash = key.find('/')) {
    const size_t equals = key.find('=');
    if (equals > 0 && equals < slash) {
      AddHiveField(internal::PercentDecode(key.substr(0, equals)),
                   key.substr(equals + 1, slash - equals - 1), fields);
    }
    key.remove_prefix(slash + 1);
  }
  return fields;
}

std::vector<std::string> Layout::Pattern(const Partition& partition) const {
  std::vector<std::string> pieces(1);
  for (const LayoutToken& token : parsed_->tokens) {
    if (token.is_wildcard()) {
      pieces.emplace_back();
    } else {
      pieces.back() += Spell(token, parsed_->zone, partition);
    }
  }
  return pieces;
}

}  // namespace partingest
