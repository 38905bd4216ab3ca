#include "base/json_output.h"
#include "model/report_counts.h"
#include "partingest/monitor.h"
#include "state/history.h"

namespace partingest {

std::string ToJson(const RunHistory& history) {
  JsonOutput runs = JsonOutput::array();
  for (const RunRecord& run : history.runs) {
    JsonOutput report = {{"elapsed_seconds", SecondsJson(run.report.elapsed)}};
    for (const auto& [name, count] : kReportCounts) report[name] = run.report.*count;
    runs.push_back({{"number", run.number},
                    {"kind", run.kind},
                    {"started", TimeJson(run.started)},
                    {"outcome", ToString(run.outcome)},
                    {"error", run.error.empty() ? JsonOutput(nullptr) : JsonOutput(run.error)},
                    {"report", report}});
  }
  return Dump({{"runs", runs}});
}

std::string ToJson(const Lateness& lateness) {
  JsonOutput histogram = JsonOutput::array();
  for (const Lateness::Bucket& bucket : lateness.histogram) {
    histogram.push_back(
        {{"up_to_seconds", SecondsJson(bucket.up_to)}, {"objects", bucket.objects}});
  }
  const auto measured = [&](const JsonOutput& value) {
    return lateness.objects > 0 ? value : JsonOutput(nullptr);
  };
  const double share = static_cast<double>(lateness.objects_caught) /
                       static_cast<double>(std::max<int64_t>(lateness.objects, 1));
  return Dump({{"objects", lateness.objects},
               {"window_seconds", SecondsJson(lateness.window)},
               {"objects_caught", lateness.objects_caught},
               {"share_caught", measured(share)},
               {"median_seconds", measured(SecondsJson(lateness.median))},
               {"p99_seconds", measured(SecondsJson(lateness.p99))},
               {"maximum_seconds", measured(SecondsJson(lateness.maximum))},
               {"suggested_window_seconds", measured(SecondsJson(lateness.suggested_window))},
               {"histogram", histogram}});
}

std::string ToJson(const WaitResult& result) {
  JsonOutput partitions = JsonOutput::array();
  for (const PartitionStatus& partition : result.partitions) {
    partitions.push_back({{"partition", partition.partition},
                          {"state", ToString(partition.state)},
                          {"revision", partition.revision},
                          {"objects", partition.objects}});
  }
  return Dump({{"complete", result.complete},
               {"reason", result.complete ? JsonOutput(nullptr) : JsonOutput(result.reason)},
               {"partitions", partitions},
               {"warnings", result.warnings}});
}

std::string ToJson(const MetricsSnapshot& snapshot) {
  JsonOutput metrics = JsonOutput::array();
  for (const Metric& metric : snapshot.metrics) {
    metrics.push_back({{"name", metric.name},
                       {"help", metric.help},
                       {"type", metric.type == Metric::kCounter ? "counter" : "gauge"},
                       {"labels", metric.labels},
                       {"value", metric.value}});
  }
  return Dump({{"metrics", metrics}});
}

}  // namespace partingest
