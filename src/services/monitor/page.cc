#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "base/count_text.h"
#include "base/iso_week.h"
#include "base/span_text.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/ranges.h"
#include "partingest/drift.h"
#include "partingest/layout.h"
#include "partingest/monitor.h"
#include "services/monitor/html.h"
#include "services/status/days.h"
#include "state/history.h"

namespace partingest {
namespace {

constexpr int64_t kWeeksOrMonthsShown = 53;
constexpr size_t kFailuresShown = 100;
constexpr size_t kFieldsShown = 100;
constexpr size_t kRunErrorsShown = 10;

constexpr std::string_view kCalendarLegend =
    R"(<p class="legend"><span><i class="complete"></i>complete</span>)"
    R"(<span><i class="complete">+</i>had late objects</span>)"
    R"(<span><i class="open"></i>open</span><span><i class="empty"></i>empty</span>)"
    R"(<span><i class="flagged">0</i>unusually empty</span>)"
    R"(<span><i class="flagged">!</i>far below its neighbours, or lacks hours</span>)"
    R"(<span><i class="failed">&#215;</i>failed</span>)"
    R"(<span><i class="unseen"></i>never listed</span></p>)";

std::string TableRow(std::string_view first, std::string_view second, std::string_view third) {
  return fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n", HtmlText(first),
                     HtmlText(second), HtmlText(third));
}

std::string UtcMinute(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", time, absl::UTCTimeZone());
}

std::string Headlines(const PipelineStatus& status, absl::Time now) {
  const auto tile = [](std::string_view name, std::string_view value) {
    return fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", name,
                       HtmlText(value.empty() ? "none" : value));
  };
  const auto age = [&](const std::optional<absl::Time>& time) {
    return time ? FormatSpan(std::max(now - *time, absl::ZeroDuration())) + " ago" : "";
  };
  const auto sum = [&](int64_t PartitionStatus::* count) {
    int64_t total = 0;
    for (const PartitionStatus& partition : status.partitions) total += partition.*count;
    return FormatCount(total);
  };
  const Freshness& freshness = status.freshness;
  return "<dl>" + tile("Complete through", freshness.complete_through) +
         tile("Last successful run", age(freshness.last_success)) +
         tile("Sweep's oldest check", age(freshness.oldest_check)) +
         tile("Records", sum(&PartitionStatus::records)) +
         tile("Rejected records", sum(&PartitionStatus::records_rejected)) +
         tile("Late objects", sum(&PartitionStatus::objects_late)) +
         tile("Vanished objects", sum(&PartitionStatus::objects_vanished)) + "</dl>\n";
}

std::string CalendarSection(std::span<const DayStatus> days, Period period) {
  if (days.empty()) {
    return PageSection("calendar", "Completeness",
                       period == Period::kAll ? "A layout with no date never closes."
                                              : "Nothing has been listed yet.");
  }
  // A week is drawn as its seven days.
  std::vector<DayStatus> cells;
  for (const DayStatus& day : days) {
    const std::optional<IsoWeek> week = IsoWeek::Parse(day.date);
    for (int i = 0; i < (week ? 7 : 1); ++i) {
      cells.push_back(day);
      if (week) cells.back().date = absl::FormatCivilTime(week->monday() + i);
    }
  }
  return PageSection("calendar", "Completeness",
                     fmt::format("{} to {}", days.front().date, days.back().date),
                     CalendarChart(cells, period == Period::kMonth).append(kCalendarLegend));
}

std::string VolumeSection(std::span<const DayStatus> days, Period period) {
  if (days.empty()) return "";
  std::vector<Bar> bars;
  bars.reserve(days.size());
  for (const DayStatus& day : days) {
    bars.push_back({.value = day.records,
                    .style = day.flag == DayFlag::kNone ? ToString(day.state) : "flagged",
                    .label = day.date,
                    .tooltip = DescribeDay(day)});
  }
  const std::string title =
      fmt::format("Records per {}", ToString(period == Period::kHour ? Period::kDay : period));
  return PageSection("volume", "Volume", title,
                     BarChart(bars, {.title = title, .width = kWideChart, .label_width = 84}));
}

std::string LatenessSection(const Lateness& lateness) {
  if (lateness.objects == 0) {
    return PageSection("lateness", "Lateness", "No object of a dated partition to measure.");
  }
  std::vector<Bar> bars;
  absl::Duration above;
  for (const Lateness::Bucket& bucket : lateness.histogram) {
    const bool last = bucket.up_to == absl::InfiniteDuration();
    const std::string label = last ? ">" + FormatSpan(above) : FormatSpan(bucket.up_to);
    bars.push_back({.value = bucket.objects,
                    .style = bucket.up_to <= lateness.window ? "complete" : "flagged",
                    .label = label,
                    .tooltip = fmt::format("{}{}: {}", last ? "" : "up to ", label,
                                           FormatCount(bucket.objects))});
    // An empty bucket is no warning.
    if (bucket.objects == 0) bars.back().style = "complete";
    above = bucket.up_to;
  }
  // Rounded down, so that 100% means all.
  const int64_t permille = lateness.objects_caught * 1000 / lateness.objects;
  const std::string summary = fmt::format(
      "Modified after the period's end: median {}, 99th percentile {}, most {}. The {} window "
      "catches {}.{}% of objects; {} would catch 99.9%.",
      FormatSpan(lateness.median), FormatSpan(lateness.p99), FormatSpan(lateness.maximum),
      FormatSpan(lateness.window), permille / 10, permille % 10,
      FormatSpan(lateness.suggested_window));
  return PageSection("lateness", "Lateness", summary,
                     BarChart(bars, {.title = "Objects by lateness",
                                     .width = kHalfChart,
                                     .label_width = 30,
                                     .show_values = true}));
}

std::string SweepSection(const PipelineStatus& status, int sweep) {
  if (status.sweep_waits.empty()) return "";
  std::string ages = "<tr><th>Comes late by</th>";
  std::string waits = "<tr><th>Can wait</th>";
  for (const auto& [age, wait] : status.sweep_waits) {
    ages += fmt::format("<td>{}</td>", FormatSpan(age));
    waits += fmt::format("<td>{}</td>", FormatSpan(wait));
  }
  return PageSection(
      "sweep", "How soon a late file is found",
      fmt::format("source.sweep is {}. Finding a file within a quarter of its lateness takes {}.",
                  sweep, status.sweep_needed),
      fmt::format("<table>{}</tr>{}</tr></table>", ages, waits));
}

std::string CostSection(RunHistory history) {
  std::erase_if(history.runs, [](const RunRecord& run) { return run.kind == kIngestKind; });
  if (history.runs.empty()) return PageSection("cost", "Listing cost", "No run is recorded yet.");
  std::vector<Bar> bars;
  bars.reserve(history.runs.size());
  for (const RunRecord& run : history.runs) {
    bars.push_back({.value = run.report.list_requests,
                    .style = run.outcome == RunOutcome::kError ? "failed" : "cost",
                    .label = fmt::format("#{}", run.number),
                    .tooltip = fmt::format("#{} {}, {}: {}; list requests {}, keys {}", run.number,
                                           run.kind, UtcMinute(run.started), ToString(run.outcome),
                                           FormatCount(run.report.list_requests),
                                           FormatCount(run.report.keys_listed))});
  }
  const RunRecord& latest = history.runs.back();
  const std::string summary = fmt::format(
      "List requests in each run since {}; a run that ended in an error is red. The latest made {} "
      "and saw {} keys.",
      UtcMinute(history.runs.front().started), FormatCount(latest.report.list_requests),
      FormatCount(latest.report.keys_listed));
  return PageSection(
      "cost", "Listing cost", summary,
      BarChart(bars, {.title = "List requests per run", .width = kHalfChart, .label_width = 56}));
}

absl::StatusOr<std::string> FailuresSection(const PipelineOptions& options, Ledger& ledger) {
  std::string rows;
  size_t found = 0;
  const absl::Status status = ForEachFailure(options, ledger, [&](const Failure& failure) {
    if (++found > kFailuresShown) return absl::CancelledError();
    rows += TableRow(failure.partition, failure.key.empty() ? "(the whole partition)" : failure.key,
                     failure.reason);
    return absl::OkStatus();
  });
  const bool more = found > kFailuresShown;
  if (!more) PARTINGEST_RETURN_IF_ERROR(status);
  if (found == 0) return PageSection("failures", "Failures", "None stands.");
  const std::string summary =
      more ? fmt::format("The first {}; partingest rejects lists them all.", kFailuresShown)
           : "These stand until the producer replaces them or a person dismisses them.";
  return PageSection(
      "failures", "Failures", summary,
      "<table><tr><th>Partition</th><th>Key</th><th>Reason</th></tr>\n" + rows + "</table>");
}

std::string DriftSection(const Drift& drift) {
  if (drift.fields.empty()) return "";
  std::string rows;
  for (const FieldDrift& field : drift.fields | std::views::take(kFieldsShown)) {
    rows += TableRow(field.date, ToString(field.change), field.field);
  }
  return PageSection(
      "drift", "Fields that changed",
      fmt::format("{} in all; partingest drift gives the columns to add.", drift.fields.size()),
      "<table><tr><th>Date</th><th>Change</th><th>Field</th></tr>\n" + rows + "</table>");
}

std::string RunErrorsSection(const RunHistory& history) {
  std::string rows;
  size_t shown = 0;
  for (const RunRecord& run : std::views::reverse(history.runs)) {
    if (run.outcome != RunOutcome::kError && run.report.sink_warnings == 0) continue;
    const std::string what = run.outcome == RunOutcome::kError
                                 ? run.error
                                 : FormatCount(run.report.sink_warnings, "warning") +
                                       " from the sink, which the run's log describes";
    rows += TableRow(UtcMinute(run.started), fmt::format("#{} {}", run.number, run.kind), what);
    if (++shown == kRunErrorsShown) break;
  }
  if (rows.empty()) return "";
  return PageSection(
      "errors", "Runs with errors", "The latest first.",
      "<table><tr><th>Started</th><th>Run</th><th>Error</th></tr>\n" + rows + "</table>");
}

}  // namespace

absl::StatusOr<std::string> RenderReportPage(const PipelineOptions& options, Ledger& ledger,
                                             absl::Time now) {
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(options.source));
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineStatus status,
                              ReadStatus(options, ledger, {.now = now}));
  const Period period = layout.period();
  const int64_t most_days =
      kWeeksOrMonthsShown * (period == Period::kMonth || period == Period::kWeek ? 1 : 7);
  std::span<const DayStatus> days = status.days;
  while (!days.empty() && DayNumber(days.back().date) - DayNumber(days.front().date) >= most_days)
    days = days.subspan(1);
  PARTINGEST_ASSIGN_OR_RETURN(
      const Lateness lateness,
      MeasureLateness(options, ledger, {.from = days.empty() ? "" : days.front().date}));
  PARTINGEST_ASSIGN_OR_RETURN(const RunHistory history, ReadHistory(options, ledger));
  PARTINGEST_ASSIGN_OR_RETURN(const std::string failures, FailuresSection(options, ledger));
  PARTINGEST_ASSIGN_OR_RETURN(const Drift drift, ReadDrift(options, ledger));
  return WholePage(options.name, "partingest report, as at " + UtcMinute(now),
                   Headlines(status, now) + "<main>\n" + CalendarSection(days, period) +
                       VolumeSection(days, period) + LatenessSection(lateness) +
                       CostSection(history) + SweepSection(status, options.source.sweep) +
                       failures + DriftSection(drift) + RunErrorsSection(history) + "</main>");
}

}  // namespace partingest
