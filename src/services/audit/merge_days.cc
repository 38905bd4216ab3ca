#include "services/audit/merge_days.h"

#include <string>
#include <vector>

#include "base/iso_week.h"
#include "base/stop.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// A sink may answer each query by reading its whole table.
constexpr size_t kMostDaySpans = 8;

// Both included.
struct DaySpan {
  internal::Day first = 0;
  internal::Day last = 0;
};

std::vector<DaySpan> SpansOfDays(const std::set<internal::Day>& days) {
  // Wider and wider gaps are read too, until few spans are left.
  for (int64_t gap = 1;; gap *= 2) {
    std::vector<DaySpan> spans;
    for (const internal::Day day : days) {
      if (spans.empty() || day > spans.back().last + gap) spans.push_back({day, day});
      spans.back().last = day;
    }
    if (spans.size() <= kMostDaySpans) return spans;
  }
}

std::string LabelOfWeek(absl::CivilDay day) {
  const IsoWeek week = IsoWeek::Of(day);
  return fmt::format("{:04}-W{:02}", week.year, week.week);
}

}  // namespace

internal::Day MergeDays::DayOf(const Row& row) const {
  return row.time && !by_arrival_ ? internal::DayOfMicros(absl::ToUnixMicros(*row.time))
                                  : internal::DayOfLabel(row.partition);
}

absl::Status MergeDays::Read(const Inspection& inspection,
                             absl::FunctionRef<absl::Status(const Row&)> visit) const {
  const auto read = [&](const RowQuery& query, const auto& selects) {
    return inspection.ReadTable(query, [&](const Row& row) {
      const internal::Day day = DayOf(row);
      return days_.contains(day) && selects(row, day) ? visit(row) : CheckStop(inspection.stop());
    });
  };
  if (days_.contains(internal::kNoDay)) return read({}, [](const Row&, auto) { return true; });

  for (const DaySpan& span : SpansOfDays(days_)) {
    const absl::CivilDay first = absl::CivilDay(1970, 1, 1) + span.first;
    const absl::CivilDay last = absl::CivilDay(1970, 1, 1) + span.last;
    const auto read_span = [&](const RowQuery& query, bool weeks) {
      return read(query, [&](const Row& row, internal::Day day) {
        return day >= span.first && day <= span.last &&
               (!by_arrival_ || IsoWeek::Parse(row.partition).has_value() == weeks);
      });
    };
    if (!by_arrival_) {
      const absl::TimeZone utc = absl::UTCTimeZone();
      PARTINGEST_RETURN_IF_ERROR(read_span(
          {.first_time = absl::FromCivil(first, utc), .end_time = absl::FromCivil(last + 1, utc)},
          /*weeks=*/false));
      continue;
    }
    // Another pipeline may have another period. A month's label sorts just before those of its
    // first day, and an hour's just after its day's, but the labels of weeks sort apart.
    const std::string from = first.day() == 1 ? absl::FormatCivilTime(absl::CivilMonth(first))
                                              : absl::FormatCivilTime(first);
    PARTINGEST_RETURN_IF_ERROR(
        read_span({.first_partition = from, .last_partition = absl::FormatCivilTime(last) + "~"},
                  /*weeks=*/false));
    if (IsoWeek::MondayOf(last) < first) continue;
    PARTINGEST_RETURN_IF_ERROR(
        read_span({.first_partition = LabelOfWeek(first), .last_partition = LabelOfWeek(last)},
                  /*weeks=*/true));
  }
  return absl::OkStatus();
}

}  // namespace partingest
