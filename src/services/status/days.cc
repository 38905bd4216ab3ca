#include "services/status/days.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/time/civil_time.h"
#include "base/count_text.h"
#include "base/iso_week.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "model/layout/ranges.h"

namespace partingest {
namespace {

constexpr int64_t kWeek = 7;
constexpr int64_t kWeeksCompared = 4;
constexpr size_t kFewestNeighbours = 3;
// Below this, half as many is chance.
constexpr int64_t kFewestUsualRecords = 10;

std::string DateOf(const std::string& label) { return label.substr(0, label.find('T')); }

bool IsClosed(PartitionState state) {
  return state == PartitionState::kComplete || state == PartitionState::kEmpty;
}

// The lower of two middles, so that the days just before a lasting rise do not look low.
int64_t LowerMedian(std::vector<int64_t> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

bool AllZero(const std::vector<int64_t>& values) {
  return std::ranges::count(values, 0) == std::ssize(values);
}

DayStatus AddUp(const std::string& date, std::span<const PartitionStatus> partitions) {
  DayStatus day{.date = date, .state = CombinedState(partitions)};
  for (const PartitionStatus& partition : partitions) {
    day.objects += partition.objects;
    day.bytes += partition.bytes;
    day.records += partition.records;
    day.objects_failed += partition.objects_failed;
    day.objects_late += partition.objects_late;
    day.objects_vanished += partition.objects_vanished;
  }
  return day;
}

std::string ExplainGaps(const DayStatus& day) {
  std::vector<std::string> hours;
  hours.reserve(day.missing_hours.size());
  for (const std::string& label : day.missing_hours)
    hours.push_back(label.substr(label.size() - 2));
  return fmt::format(
      "{} has no object in {} that the days around it fill ({}); source.min_objects makes that a "
      "failure",
      day.date, FormatCount(std::ssize(hours), "hour"), fmt::join(hours, ", "));
}

}  // namespace

std::string_view ToString(DayFlag flag) {
  constexpr std::array<std::string_view, 4> kNames = {"none", "empty", "low", "gaps"};
  return kNames[static_cast<size_t>(flag)];
}

std::vector<std::string> ExplainFlags(std::span<const DayStatus> days) {
  std::vector<std::string> sentences;
  for (size_t i = 0; i < days.size(); ++i) {
    const DayStatus& day = days[i];
    if (day.flag == DayFlag::kEmpty) {
      while (i + 1 < days.size() && days[i + 1].flag == DayFlag::kEmpty &&
             DayNumber(days[i + 1].date) == DayNumber(days[i].date) + 1) {
        ++i;
      }
      const std::string until = days[i].date == day.date ? "" : " to " + days[i].date;
      sentences.push_back(day.date + until + " closed with no records");
    } else if (day.flag == DayFlag::kLow) {
      sentences.push_back(fmt::format("{} has {}, where about {} are usual", day.date,
                                      FormatCount(day.records, "record"),
                                      FormatCount(day.usual_records)));
    } else if (day.flag == DayFlag::kGaps) {
      sentences.push_back(ExplainGaps(day));
    }
  }
  return sentences;
}

int64_t DayNumber(std::string_view label) {
  if (const auto week = IsoWeek::Parse(label))
    return (week->monday() - absl::CivilDay(1, 1, 1)) / kWeek;
  absl::CivilDay day;
  absl::ParseLenientCivilTime(internal::ToAbsl(label), &day);
  const bool month = std::ranges::count(label, '-') == 1;
  return month ? day.year() * 12 + day.month() - 1 : day - absl::CivilDay(1, 1, 1);
}

absl::StatusOr<Days> Days::Of(const Coverage& coverage, std::span<const PartitionFacts> known,
                              std::span<const PartitionStatus> shown) {
  Days days;
  days.period_ = coverage.layout().period();
  if (days.period_ == Period::kAll) return days;
  std::set<std::string> dates;
  for (const PartitionFacts& facts : known) dates.insert(DateOf(facts.record.label));
  for (const PartitionStatus& partition : shown) dates.insert(DateOf(partition.partition));
  // That is left from a layout that had no date.
  dates.erase("all");
  for (const std::string& date : dates) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, coverage.layout().Resolve(date));
    const std::vector<PartitionStatus> partitions = coverage.Deciding(range, known);
    Day day{.status = AddUp(date, partitions),
            .covered = coverage.Overlaps(range),
            .before = coverage.layout().Previous(range.first).label};
    day.comparable = IsClosed(day.status.state) &&
                     partitions.front().partition == range.first.label &&
                     partitions.back().partition == range.last.label;
    for (const PartitionStatus& partition : partitions) {
      if (days.period_ != Period::kHour) break;
      const size_t hour = std::stoul(partition.partition.substr(date.size() + 1));
      day.hours[hour] = true;
      day.filled[hour] = partition.objects > 0;
    }
    days.days_.emplace(DayNumber(date), std::move(day));
  }
  days.Flag();
  return days;
}

std::vector<DayStatus> Days::TouchedBy(std::span<const PartitionStatus> partitions) const {
  std::vector<DayStatus> touched;
  if (period_ == Period::kAll) return touched;
  for (const PartitionStatus& partition : partitions) {
    const std::string date = DateOf(partition.partition);
    if (!touched.empty() && touched.back().date == date) continue;
    const auto found = days_.find(DayNumber(date));
    touched.push_back(found == days_.end() ? DayStatus{.date = date} : found->second.status);
  }
  return touched;
}

std::string Days::CompleteThrough(const Coverage& coverage) const {
  if (days_.empty() || coverage.behind()) return "";
  std::string through;
  int64_t next = coverage.start().empty() ? days_.begin()->first : DayNumber(coverage.start());
  for (auto entry = days_.lower_bound(next); entry != days_.end(); ++entry) {
    const auto& [number, day] = *entry;
    // Dates that the ledger does not have may lie in a long empty stretch.
    const bool follows =
        number == next || (coverage.Listed(coverage.start()) && coverage.Listed(day.before));
    if (!follows || !day.covered || !IsClosed(day.status.state)) break;
    through = day.status.date;
    next = number + 1;
  }
  return through;
}

std::vector<int64_t> Days::Around(int64_t number, int64_t step, int64_t reach) const {
  std::vector<int64_t> records;
  for (int64_t steps = -reach; steps <= reach; ++steps) {
    const auto found = days_.find(number + steps * step);
    if (steps != 0 && found != days_.end() && found->second.comparable) {
      records.push_back(found->second.status.records);
    }
  }
  return records;
}

bool Days::UsuallyEmpty(int64_t number) const {
  if (period_ == Period::kMonth || period_ == Period::kWeek) return false;
  const std::vector<int64_t> weekday = Around(number, kWeek, kWeeksCompared);
  // In a long outage the weekday is always empty too, but then so is the rest of the week.
  return !weekday.empty() && AllZero(weekday) && !AllZero(Around(number, 1, kWeek / 2));
}

int64_t Days::UsualRecords(int64_t number) const {
  std::vector<int64_t> neighbours = Around(number, 1, kWeek);
  std::erase(neighbours, 0);
  if (neighbours.size() < kFewestNeighbours) return 0;
  const int64_t usual = LowerMedian(std::move(neighbours));
  if (period_ == Period::kMonth || period_ == Period::kWeek) return usual;
  std::vector<int64_t> weekday = Around(number, kWeek, kWeeksCompared);
  if (weekday.empty()) {
    const bool weekend = number % kWeek >= 5;
    return weekend ? 0 : usual;
  }
  std::erase(weekday, 0);
  return weekday.empty() ? 0 : std::min(usual, LowerMedian(std::move(weekday)));
}

std::optional<Days::Hours> Days::SteadyHours(int64_t number, int64_t step, int64_t reach) const {
  std::vector<Hours> others;
  for (int64_t steps = -reach; steps <= reach; ++steps) {
    const auto found = days_.find(number + steps * step);
    if (steps != 0 && found != days_.end() && IsClosed(found->second.status.state) &&
        found->second.hours.all() && found->second.filled.any()) {
      others.push_back(found->second.filled);
    }
  }
  if (others.empty()) return std::nullopt;
  const auto in_most = [&](auto holds) {
    return 2 * std::ranges::count_if(others, holds) >= std::ssize(others);
  };
  Hours usual;
  for (size_t hour = 0; hour < usual.size(); ++hour) {
    usual[hour] = in_most([&](Hours filled) { return filled.test(hour); });
  }
  // In a feed that comes at odd hours, few days have all the hours that are common.
  return in_most([&](Hours filled) { return (filled & usual) == usual; }) ? usual : Hours();
}

std::vector<std::string> Days::MissingHours(int64_t number, const Day& day) const {
  Hours owed = SteadyHours(number, 1, kWeek).value_or(Hours());
  if (const std::optional<Hours> weekday = SteadyHours(number, kWeek, kWeeksCompared)) {
    owed &= *weekday;
  } else if (number % kWeek >= 5 && !owed.all()) {
    owed.reset();  // A weekend may keep other hours.
  }
  // A daily file that comes in another hour is not missing.
  if (day.filled.count() >= owed.count()) return {};
  std::vector<std::string> missing;
  for (size_t hour = 0; hour < owed.size(); ++hour) {
    if (owed[hour] && day.hours[hour] && !day.filled[hour]) {
      missing.push_back(fmt::format("{}T{:02}", day.status.date, hour));
    }
  }
  return missing;
}

void Days::Flag() {
  // Nothing is missing before the data begins, and it may begin at any time of its first day.
  for (auto& [number, day] : days_) {
    day.comparable = false;
    if (day.status.records > 0) break;
  }
  for (auto& [number, day] : days_) {
    if (!day.comparable) continue;
    DayStatus& status = day.status;
    if (status.records == 0) {
      if (!UsuallyEmpty(number)) status.flag = DayFlag::kEmpty;
    } else if (const int64_t usual = UsualRecords(number);
               usual >= kFewestUsualRecords && 2 * status.records < usual) {
      status.flag = DayFlag::kLow;
      status.usual_records = usual;
    } else if (status.missing_hours = MissingHours(number, day); !status.missing_hours.empty()) {
      status.flag = DayFlag::kGaps;
    }
  }
}

absl::StatusOr<std::vector<std::string>> DoubtsAbout(const Coverage& coverage,
                                                     const LedgerView& view,
                                                     const PartitionRange& range) {
  const Layout& layout = coverage.layout();
  const absl::Duration reach = std::max(LengthOf(layout.period()) * (kWeek + 1),
                                        absl::Hours(24 * (kWeek * kWeeksCompared + 2)));
  PARTINGEST_ASSIGN_OR_RETURN(const auto known,
                              view.Partitions({.first = layout.At(range.first.begin - reach).label,
                                               .last = layout.At(range.last.end + reach).label}));
  const std::vector<PartitionStatus> shown = coverage.Deciding(range, known);
  PARTINGEST_ASSIGN_OR_RETURN(const Days days, Days::Of(coverage, known, shown));
  return ExplainFlags(days.TouchedBy(shown));
}

}  // namespace partingest
