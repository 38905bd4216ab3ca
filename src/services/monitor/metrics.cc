#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/span_text.h"
#include "base/status.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "model/layout/ranges.h"
#include "partingest/drift.h"
#include "partingest/layout.h"
#include "partingest/monitor.h"
#include "state/history.h"

namespace partingest {
namespace {

class MetricsBuilder {
 public:
  explicit MetricsBuilder(std::string pipeline) : pipeline_(std::move(pipeline)) {}

  // By Prometheus's convention, a name that ends in "_total" is a counter's.
  template <typename Number>
  void Add(std::string_view name, std::string_view help, Number value,
           std::map<std::string, std::string> labels = {}) {
    labels.emplace("pipeline", pipeline_);
    snapshot_.metrics.push_back(
        {.name = fmt::format("partingest_{}", name),
         .help = std::string(help),
         .type = name.ends_with("_total") ? Metric::kCounter : Metric::kGauge,
         .labels = std::move(labels),
         .value = static_cast<double>(value)});
  }

  void AddTime(std::string_view name, std::string_view help, std::optional<absl::Time> time) {
    if (time) Add(fmt::format("{}_timestamp_seconds", name), help, absl::ToUnixSeconds(*time));
  }

  MetricsSnapshot Finish() && { return std::move(snapshot_); }

 private:
  std::string pipeline_;
  MetricsSnapshot snapshot_;
};

void AddContentMetrics(const PipelineStatus& status, MetricsBuilder& out) {
  using enum PartitionState;
  for (const PartitionState state : {kUnseen, kOpen, kComplete, kEmpty, kFailed}) {
    out.Add("partitions", "Partitions in each state.",
            std::ranges::count(status.partitions, state, &PartitionStatus::state),
            {{"state", std::string(ToString(state))}});
  }
  const auto sum = [&](int64_t PartitionStatus::* count) {
    int64_t total = 0;
    for (const PartitionStatus& partition : status.partitions) total += partition.*count;
    return total;
  };
  out.Add("objects", "Objects loaded.", sum(&PartitionStatus::objects));
  out.Add("object_bytes", "Stored size of the objects loaded.", sum(&PartitionStatus::bytes));
  out.Add("records", "Records in the objects loaded.", sum(&PartitionStatus::records));
  out.Add("records_rejected", "Records kept out of the table.",
          sum(&PartitionStatus::records_rejected));
  out.Add("records_misplaced", "Records whose time lies outside their partition.",
          sum(&PartitionStatus::records_misplaced));
  out.Add("objects_failed", "Objects whose failure stands.", sum(&PartitionStatus::objects_failed));
  out.Add("objects_late_total", "Objects first found after their partition had closed.",
          sum(&PartitionStatus::objects_late));
  out.Add("objects_vanished", "Objects in the ledger that the store no longer lists.",
          sum(&PartitionStatus::objects_vanished));
  out.Add("revision", "The pipeline's greatest revision.", status.revision);
  for (const DayFlag flag : {DayFlag::kEmpty, DayFlag::kLow, DayFlag::kGaps}) {
    out.Add("flagged_days",
            "Closed days that are empty, lack hours or are far below their neighbours.",
            std::ranges::count(status.days, flag, &DayStatus::flag),
            {{"flag", std::string(ToString(flag))}});
  }
}

void AddFreshnessMetrics(const Freshness& freshness, const Layout& layout, MetricsBuilder& out) {
  const auto end_of = [&](const std::string& label) -> std::optional<absl::Time> {
    const absl::StatusOr<PartitionRange> range = layout.Resolve(label);
    if (!range.ok() || layout.period() == Period::kAll) return std::nullopt;
    return range->last.end;
  };
  // Never absent, so that a pipeline that has never succeeded is stale.
  out.AddTime("last_success", "Start of the latest run that ended without an error, or 0.",
              freshness.last_success.value_or(absl::UnixEpoch()));
  out.AddTime("last_commit", "When rows last changed.", freshness.last_commit);
  out.AddTime("newest_complete", "End of the newest complete partition.",
              end_of(freshness.newest_complete));
  out.AddTime("complete_through", "End of the date through which all is complete or empty.",
              end_of(freshness.complete_through));
  out.AddTime("oldest_check", "When the closed partition that was listed longest ago was listed.",
              freshness.oldest_check);
}

void AddRunMetrics(RunTotalsByKind totals, const RunHistory& history, MetricsBuilder& out) {
  // A counter must be seen at zero for its first rise to show.
  totals.try_emplace("run");
  for (auto& [kind, total] : totals) {
    for (const RunOutcome outcome : kRunOutcomes) {
      const std::string name(ToString(outcome));
      out.Add("runs_total", "Runs that have ended.", total.outcomes[name],
              {{"kind", kind}, {"outcome", name}});
    }
  }
  int64_t sink_warnings = 0;
  for (const auto& [kind, total] : totals) sink_warnings += total.sink_warnings;
  out.Add("sink_warnings_total", "Faults that the sink got past, such as failed checkpoints.",
          sink_warnings);
  std::map<std::string, const RunRecord*> latest;
  for (const RunRecord& run : history.runs) latest[run.kind] = &run;
  for (const auto& [kind, run] : latest) {
    const std::map<std::string, std::string> labels = {{"kind", kind}};
    out.Add("last_run_duration_seconds", "How long the latest run took.",
            absl::ToDoubleSeconds(run->report.elapsed), labels);
    out.Add("last_run_list_requests", "List requests of the latest run.", run->report.list_requests,
            labels);
    out.Add("last_run_objects_ingested", "Objects that the latest run loaded.",
            run->report.objects_ingested, labels);
  }
}

std::string SampleLine(const Metric& metric) {
  std::vector<std::string> labels;
  labels.reserve(metric.labels.size());
  for (const auto& [name, value] : metric.labels) {
    labels.push_back(
        fmt::format("{}=\"{}\"", name,
                    absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}})));
  }
  const std::string value = std::isinf(metric.value) ? "+Inf" : fmt::to_string(metric.value);
  return fmt::format("{}{{{}}} {}\n", metric.name, fmt::join(labels, ","), value);
}

}  // namespace

absl::StatusOr<MetricsSnapshot> ReadMetrics(const PipelineOptions& options, Ledger& ledger,
                                            absl::Time now) {
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(options.source));
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineStatus status,
                              ReadStatus(options, ledger, {.now = now}));
  PARTINGEST_ASSIGN_OR_RETURN(RunTotalsByKind totals, ReadRunTotals(ledger, options.name));
  PARTINGEST_ASSIGN_OR_RETURN(const RunHistory history, ReadHistory(options, ledger));
  MetricsBuilder out(options.name);
  out.AddTime("snapshot", "When these metrics were read.", now);
  out.Add("lateness_window_seconds", "The setting source.lateness.",
          absl::ToDoubleSeconds(options.source.lateness));
  AddContentMetrics(status, out);
  AddFreshnessMetrics(status.freshness, layout, out);
  for (const auto& [age, wait] : status.sweep_waits) {
    // The oldest age changes with every run, and would make a new series each time.
    const bool oldest = &age == &status.sweep_waits.back().age;
    out.Add("late_file_wait_seconds",
            "How long a file that comes this late can wait for the sweep.",
            absl::ToDoubleSeconds(wait), {{"age", oldest ? "oldest" : FormatSpan(age)}});
  }
  out.Add("sweep_pages_needed",
          "The source.sweep that finds a file within a quarter of its lateness.",
          status.sweep_needed);
  PARTINGEST_ASSIGN_OR_RETURN(const Drift drift, ReadDrift(options, ledger));
  for (const FieldDrift::Change change :
       {FieldDrift::kNew, FieldDrift::kGone, FieldDrift::kRetyped}) {
    out.Add("fields_drifted", "Fields that are new, gone or of another type.",
            std::ranges::count(drift.fields, change, &FieldDrift::change),
            {{"change", std::string(ToString(change))}});
  }
  AddRunMetrics(std::move(totals), history, out);
  return std::move(out).Finish();
}

std::string ToPrometheusText(const MetricsSnapshot& snapshot) {
  // The samples of one name must stand together, under one heading.
  std::map<std::string_view, std::string> families;
  for (const Metric& metric : snapshot.metrics) {
    std::string& family = families[metric.name];
    if (family.empty()) {
      family = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name,
                           absl::StrReplaceAll(metric.help, {{"\\", "\\\\"}, {"\n", "\\n"}}),
                           metric.type == Metric::kCounter ? "counter" : "gauge");
    }
    family += SampleLine(metric);
  }
  std::string text;
  for (const auto& [name, family] : families) text += family;
  return text;
}

}  // namespace partingest
