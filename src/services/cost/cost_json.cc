#include "base/json_output.h"
#include "partingest/cost.h"

namespace partingest {
namespace {

JsonOutput WorkloadJson(const Workload& workload) {
  JsonOutput json;
  json["objects"] = workload.objects;
  json["history_seconds"] = SecondsJson(workload.history);
  json["objects_per_period"] = workload.objects_per_period;
  json["period"] = ToString(workload.period);
  json["partitioned"] = workload.partitioned;
  json["prefixes"] = workload.prefixes;
  json["folder_requests"] = workload.folder_requests;
  json["start_requests"] = workload.start_requests;
  json["lateness_seconds"] = SecondsJson(workload.lateness);
  json["retention_seconds"] = SecondsJson(workload.retention.value_or(absl::InfiniteDuration()));
  json["sweep"] = workload.sweep;
  json["sweep_every_seconds"] =
      SecondsJson(workload.sweep_every.value_or(absl::InfiniteDuration()));
  json["sorts_by_time"] = workload.sorts_by_time;
  json["requests"] = workload.requests;
  json["memory"] = workload.memory;
  json["interval_seconds"] = SecondsJson(workload.interval);
  json["audit_interval_seconds"] = SecondsJson(workload.audit_interval);
  json["latency_seconds"] = SecondsJson(workload.latency);
  json["page_size"] = workload.page_size;
  json["seeks"] = workload.seeks;
  json["doubts"] = workload.doubts;
  return json;
}

JsonOutput PricesJson(const Prices& prices) {
  JsonOutput json;
  json["provider"] = prices.provider;
  json["date"] = prices.date;
  json["list_per_thousand"] = prices.list_per_thousand;
  json["stat_per_thousand"] = prices.stat_per_thousand;
  json["inventory_per_million"] = prices.inventory_per_million;
  json["queue_per_million"] = prices.queue_per_million;
  return json;
}

JsonOutput UsageJson(const Usage& usage) {
  JsonOutput json;
  json["list_requests"] = usage.list_requests;
  json["stat_requests"] = usage.stat_requests;
  json["queue_requests"] = usage.queue_requests;
  json["keys"] = usage.keys;
  json["time_seconds"] = SecondsJson(usage.time);
  json["dollars"] = usage.dollars;
  return json;
}

JsonOutput DiscoveryJson(const DiscoveryCost& cost) {
  JsonOutput json;
  json["interval_seconds"] = SecondsJson(cost.interval);
  json["run"] = UsageJson(cost.run);
  json["month"] = UsageJson(cost.month);
  json["memory"] = cost.memory;
  json["cycle_seconds"] = SecondsJson(cost.cycle);
  json["sweep_needed"] = cost.sweep_needed;
  return json;
}

}  // namespace

std::string ToJson(const CostForecast& forecast) {
  JsonOutput json;
  json["workload"] = WorkloadJson(forecast.workload);
  json["prices"] = PricesJson(forecast.prices);
  for (const CostPrediction& prediction : forecast.predictions) {
    JsonOutput& entry = json["predictions"].emplace_back();
    entry["years"] = prediction.years;
    entry["objects"] = prediction.objects;
    entry["flat"] = DiscoveryJson(prediction.flat);
    entry["partitioned"] = DiscoveryJson(prediction.partitioned);
    entry["inventory"] = DiscoveryJson(prediction.inventory);
    entry["queue"] = DiscoveryJson(prediction.queue);
  }
  return Dump(json);
}

}  // namespace partingest
