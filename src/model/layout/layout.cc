#include "partingest/layout.h"

#include <algorithm>
#include <array>

#include "absl/time/civil_time.h"
#include "base/guarded.h"
#include "base/iso_week.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/template.h"

namespace partingest {
namespace {

Partition AllPartition() { return {"all", absl::InfinitePast(), absl::InfiniteFuture()}; }

// The instant from which the clocks never again show a time before `civil`.
absl::Time FinalInstant(absl::CivilSecond civil, absl::TimeZone zone) {
  const absl::TimeZone::TimeInfo info = zone.At(civil);
  if (info.kind == absl::TimeZone::TimeInfo::SKIPPED) return info.trans;
  return info.post > info.trans ? info.post : info.pre;
}

// By hand, because it runs for every listed key.
std::string LabelOf(Period period, absl::CivilHour start) {
  if (period == Period::kWeek) {
    const IsoWeek week = IsoWeek::Of(absl::CivilDay(start));
    return week.year > 9999 ? "9999~" : fmt::format("{:04}-W{:02}", week.year, week.week);
  }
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
std::optional<Partition> PeriodAt(const Layout& layout, absl::CivilHour hour) {
  if (layout.period() == Period::kAll) return AllPartition();
  const absl::CivilHour start = PeriodStart(layout.period(), hour);
  const absl::Time begin = FirstInstant(start, layout.timezone());
  const absl::Time end = FinalInstant(PeriodStart(layout.period(), hour, 1), layout.timezone());
  if (begin >= end) return std::nullopt;
  return Partition{LabelOf(layout.period(), start), begin, end};
}

// The period that holds `hour`, or else the nearest in the direction of `step`.
Partition NearestPeriod(const Layout& layout, absl::CivilHour hour, int step) {
  for (;; hour = PeriodStart(layout.period(), hour, step)) {
    if (std::optional<Partition> found = PeriodAt(layout, hour)) return *std::move(found);
  }
}

// Far times, and infinite ones, are held to the years that a label can spell.
absl::CivilHour ClampedHour(absl::Time time, absl::TimeZone zone) {
  return std::clamp(absl::ToCivilHour(time, zone), absl::CivilHour(1, 1, 1, 0),
                    absl::CivilHour(9999, 12, 31, 23));
}

Partition Neighbour(const Layout& layout, const Partition& partition, int step) {
  const absl::CivilHour hour = ClampedHour(partition.begin, layout.timezone());
  return NearestPeriod(layout, PeriodStart(layout.period(), hour, step), step);
}

struct LabelledPeriod {
  Period period;
  absl::CivilHour start;
};

std::optional<LabelledPeriod> ParseLabel(std::string_view label) {
  if (const auto week = IsoWeek::Parse(label)) return LabelledPeriod{Period::kWeek, week->monday()};
  absl::CivilHour start;
  if (!absl::ParseLenientCivilTime(internal::ToAbsl(label), &start)) return std::nullopt;
  if (start.year() < 1 || start.year() > 9999) return std::nullopt;
  for (const Period period : {Period::kHour, Period::kDay, Period::kMonth}) {
    if (LabelOf(period, start) == label) return LabelledPeriod{period, start};
  }
  return std::nullopt;
}

using KeyFields = std::vector<std::pair<std::string, std::string>>;

}  // namespace

std::string_view ToString(Period period) {
  constexpr std::array<std::string_view, 5> kNames = {"hour", "day", "month", "all", "week"};
  return kNames[static_cast<size_t>(period)];
}

absl::StatusOr<Layout> Layout::Parse(std::string_view pattern, std::string_view timezone) {
  PARTINGEST_ASSIGN_OR_RETURN(Template parsed, ParseTemplate(pattern, timezone));
  const auto policy = std::make_shared<const Template>(std::move(parsed));
  PARTINGEST_ASSIGN_OR_RETURN(Layout layout, FromPolicy(policy, timezone));
  layout.parsed_ = policy.get();
  return layout;
}

absl::StatusOr<Layout> Layout::FromPolicy(std::shared_ptr<const LayoutPolicy> policy,
                                          std::string_view timezone) {
  if (policy == nullptr) return absl::InvalidArgumentError("the layout's policy is null");
  Layout layout;
  PARTINGEST_ASSIGN_OR_RETURN(layout.zone_, LoadZone(timezone));
  PARTINGEST_RETURN_IF_ERROR(GuardedVoid("the layout", [&] { layout.period_ = policy->period(); }));
  layout.policy_ = std::move(policy);
  return layout;
}

absl::CivilHour PeriodStart(Period period, absl::CivilHour hour, int steps) {
  if (period == Period::kMonth) return absl::CivilMonth(hour) + steps;
  if (period == Period::kWeek) return IsoWeek::MondayOf(absl::CivilDay(hour)) + (7 * steps);
  if (period == Period::kDay) return absl::CivilDay(hour) + steps;
  return hour + steps;
}

void AddHiveField(std::string name, std::string_view value, KeyFields& fields) {
  if (value != "__HIVE_DEFAULT_PARTITION__") {
    fields.emplace_back(std::move(name), internal::PercentDecode(value));
  }
}

Period Layout::period() const { return period_; }

absl::TimeZone Layout::timezone() const { return zone_; }

bool Layout::NeedsFullScan() const { return policy_->NeedsFullScan(); }

Partition Layout::At(absl::Time time) const {
  return NearestPeriod(*this, ClampedHour(time, zone_), 1);
}

Partition Layout::Next(const Partition& partition) const { return Neighbour(*this, partition, 1); }

Partition Layout::Previous(const Partition& partition) const {
  return Neighbour(*this, partition, -1);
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
  PartitionRange range{NearestPeriod(*this, named->start, 1), NearestPeriod(*this, last_hour, -1)};
  if (range.first > range.last) {
    return absl::InvalidArgumentError(
        fmt::format("{} does not exist in {}, whose clocks skip it", label, zone_.name()));
  }
  return range;
}

std::optional<KeyMatch> Layout::Match(std::string_view key) const {
  const std::optional<LayoutPolicy::Match> match = policy_->MatchKey(key);
  if (!match || match->hour.year() < 1 || match->hour.year() > 9999) return std::nullopt;
  std::optional<Partition> partition = PeriodAt(*this, match->hour);
  if (!partition) return std::nullopt;
  return KeyMatch{*std::move(partition), std::min(match->length, key.size())};
}

KeyFields Layout::Fields(std::string_view key) const {
  KeyFields fields = policy_->Fields(key);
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
  if (parsed_ == nullptr) return {};
  const DateParts date = parsed_->PartsOf(ClampedHour(partition.begin, zone_));
  std::vector<std::string> pieces(1);
  for (const LayoutToken& token : parsed_->tokens) {
    if (token.is_wildcard()) {
      pieces.emplace_back();
    } else {
      pieces.back() += Spell(token, zone_, date);
    }
  }
  return pieces;
}

}  // namespace partingest
