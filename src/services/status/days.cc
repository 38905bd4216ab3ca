#include "services/status/days.h"

#include <algorithm>

#include "absl/time/civil_time.h"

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
  }
  return day;
}

}  // namespace

std::string_view ToString(DayFlag flag) {
  if (flag == DayFlag::kNone) return "none";
  return flag == DayFlag::kEmpty ? "empty" : "low";
}

int64_t DayNumber(std::string_view label) {
  absl::CivilDay day;
  absl::ParseLenientCivilTime(internal::ToAbsl(label), &day);
  const bool month = std::ranges::count(label, '-') == 1;
  return month ? day.year() * 12 + day.month() - 1 : day - absl::CivilDay(1, 1, 1);
}

absl::StatusOr<Days> Days::Of(const Coverage& coverage, std::span<const PartitionFacts> known) {
  Days days;
  days.period_ = coverage.layout().period();
  if (days.period_ == Period::kAll) return days;
  days.start_ = coverage.start();
  std::string date;
  for (const PartitionFacts& facts : known) {
    // "all" is left from a layout that had no date.
    if (DateOf(facts.record.label) == date || facts.record.label == "all") continue;
    date = DateOf(facts.record.label);
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, coverage.layout().Resolve(date));
    const std::vector<PartitionStatus> partitions = coverage.Deciding(range, known);
    Day day{.status = AddUp(date, partitions), .covered = coverage.Overlaps(range)};
    day.comparable = IsClosed(day.status.state) &&
                     partitions.front().partition == range.first.label &&
                     partitions.back().partition == range.last.label;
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

std::string Days::CompleteThrough() const {
  if (days_.empty()) return "";
  std::string through;
  int64_t number = start_.empty() ? days_.begin()->first : DayNumber(start_);
  for (auto day = days_.find(number); day != days_.end(); day = days_.find(++number)) {
    if (!day->second.covered || !IsClosed(day->second.status.state)) break;
    through = day->second.status.date;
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
  if (period_ == Period::kMonth) return false;
  const std::vector<int64_t> weekday = Around(number, kWeek, kWeeksCompared);
  // In a long outage the weekday is always empty too, but then so is the rest of the week.
  return !weekday.empty() && AllZero(weekday) && !AllZero(Around(number, 1, kWeek / 2));
}

int64_t Days::UsualRecords(int64_t number) const {
  std::vector<int64_t> neighbours = Around(number, 1, kWeek);
  std::erase(neighbours, 0);
  if (neighbours.size() < kFewestNeighbours) return 0;
  const int64_t usual = LowerMedian(std::move(neighbours));
  if (period_ == Period::kMonth) return usual;
  std::vector<int64_t> weekday = Around(number, kWeek, kWeeksCompared);
  if (weekday.empty()) {
    const bool weekend = number % kWeek >= 5;
    return weekend ? 0 : usual;
  }
  std::erase(weekday, 0);
  return weekday.empty() ? 0 : std::min(usual, LowerMedian(std::move(weekday)));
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
    }
  }
}

}  // namespace partingest
