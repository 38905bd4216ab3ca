#include "base/json_output.h"
#include "partingest/inspect.h"

namespace partingest {
namespace {

JsonOutput TextOrNull(std::string_view text) {
  return text.empty() ? JsonOutput(nullptr) : JsonOutput(text);
}

JsonOutput DaysJson(const std::vector<DayStatus>& days) {
  JsonOutput json = JsonOutput::array();
  for (const DayStatus& day : days) {
    json.push_back({{"date", day.date},
                    {"state", ToString(day.state)},
                    {"objects", day.objects},
                    {"bytes", day.bytes},
                    {"records", day.records},
                    {"objects_failed", day.objects_failed},
                    {"objects_late", day.objects_late},
                    {"flag", TextOrNull(day.flag == DayFlag::kNone ? "" : ToString(day.flag))},
                    {"usual_records", day.usual_records},
                    {"objects_vanished", day.objects_vanished},
                    {"missing_hours", day.missing_hours}});
  }
  return json;
}

JsonOutput FreshnessJson(const Freshness& freshness) {
  return {{"last_success", TimeJson(freshness.last_success)},
          {"last_commit", TimeJson(freshness.last_commit)},
          {"newest_complete", TextOrNull(freshness.newest_complete)},
          {"complete_through", TextOrNull(freshness.complete_through)},
          {"oldest_check_partition", TextOrNull(freshness.oldest_check_partition)},
          {"oldest_check", TimeJson(freshness.oldest_check)}};
}

}  // namespace

std::string ToJson(const PipelineStatus& status) {
  JsonOutput partitions = JsonOutput::array();
  for (const PartitionStatus& partition : status.partitions) {
    partitions.push_back({{"partition", partition.partition},
                          {"state", ToString(partition.state)},
                          {"revision", partition.revision},
                          {"objects", partition.objects},
                          {"bytes", partition.bytes},
                          {"records", partition.records},
                          {"records_rejected", partition.records_rejected},
                          {"records_misplaced", partition.records_misplaced},
                          {"objects_failed", partition.objects_failed},
                          {"objects_late", partition.objects_late},
                          {"objects_vanished", partition.objects_vanished},
                          {"listed_at", TimeJson(partition.listed_at)},
                          {"changed_at", TimeJson(partition.changed_at)}});
  }
  JsonOutput waits = JsonOutput::array();
  for (const auto& [age, wait] : status.sweep_waits) {
    waits.push_back({{"age_seconds", SecondsJson(age)}, {"wait_seconds", SecondsJson(wait)}});
  }
  return Dump({{"partitions", partitions},
               {"revision", status.revision},
               {"days", DaysJson(status.days)},
               {"freshness", FreshnessJson(status.freshness)},
               {"sweep_waits", waits},
               {"sweep_needed", status.sweep_needed}});
}

}  // namespace partingest
