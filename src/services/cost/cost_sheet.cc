#include <algorithm>
#include <cmath>

#include "base/count_text.h"
#include "base/span_text.h"
#include "fmt/format.h"
#include "partingest/cost.h"
#include "services/cost/discoveries.h"
#include "services/monitor/html.h"

namespace partingest {
namespace {

std::string FormatTaken(absl::Duration time) {
  if (time == absl::InfiniteDuration()) return "never";
  if (time >= absl::Seconds(10)) return FormatSpan(time);
  const double seconds = absl::ToDoubleSeconds(time);
  if (seconds >= 1) return fmt::format("{:.2g}s", seconds);
  return seconds >= 0.001 ? fmt::format("{:.0f}ms", seconds * 1e3) : "<1ms";
}

std::string FormatMebibytes(int64_t bytes) {
  return fmt::format("{:.1f} MiB", std::max(0.1, static_cast<double>(bytes) / (1 << 20)));
}

std::vector<std::string> UsageCells(std::string_view name, const Usage& usage) {
  return {std::string(name),
          FormatAverage(usage.list_requests),
          FormatAverage(usage.stat_requests + usage.queue_requests),
          FormatAverage(usage.keys),
          FormatTaken(usage.time),
          FormatDollars(usage.dollars)};
}

void AddPresentTables(const CostPrediction& now, CostSheet& sheet) {
  CostTable month{
      .title = "A month, now",
      .headings = {"Discovery", "List requests", "Other requests", "Keys", "Time", "Cost"}};
  CostTable run{.title = "A run, now", .headings = month.headings};
  run.headings.insert(run.headings.end(), {"Memory", "Every", "Checks all in"});
  for (const Discovery& discovery : kDiscoveries) {
    const DiscoveryCost& cost = now.*discovery.cost;
    std::vector<std::string>& row = run.rows.emplace_back(UsageCells(discovery.name, cost.run));
    row.insert(row.end(),
               {FormatMebibytes(cost.memory), FormatTaken(cost.interval), FormatTaken(cost.cycle)});
    month.rows.push_back(UsageCells(discovery.name, cost.month));
  }
  sheet.tables.push_back(std::move(run));
  sheet.tables.push_back(std::move(month));
}

void AddGrowthTables(const std::vector<CostPrediction>& predictions, CostSheet& sheet) {
  CostTable run{.title = "A run, as history grows",
                .headings = {"When", "Objects", "Flat lists", "Flat time", "Partitioned lists",
                             "Partitioned time", "Oldest waits"}};
  CostTable month{.title = "A month's cost, as history grows",
                  .headings = {"When", "Flat", "Partitioned", "Inventory", "Queue"}};
  for (const CostPrediction& then : predictions) {
    run.rows.push_back({FormatYears(then.years), FormatCount(then.objects),
                        FormatAverage(then.flat.run.list_requests), FormatTaken(then.flat.run.time),
                        FormatAverage(then.partitioned.run.list_requests),
                        FormatTaken(then.partitioned.run.time),
                        FormatTaken(then.partitioned.cycle)});
    std::vector<std::string>& row = month.rows.emplace_back(1, FormatYears(then.years));
    for (const Discovery& discovery : kDiscoveries) {
      row.push_back(FormatDollars((then.*discovery.cost).month.dollars));
    }
  }
  sheet.tables.push_back(std::move(run));
  sheet.tables.push_back(std::move(month));
}

std::vector<std::string> FindingsOf(const CostForecast& forecast) {
  std::vector<std::string> findings;
  for (const CostPrediction* then : {&forecast.predictions.front(), &forecast.predictions.back()}) {
    findings.push_back(fmt::format(
        "With {} objects {}, the list requests of a run are {} if delivery is flat and {} if it is "
        "partitioned by {}: {} against {} a month.",
        FormatCount(then->objects), FormatYears(then->years),
        FormatAverage(then->flat.run.list_requests),
        FormatAverage(then->partitioned.run.list_requests), ToString(forecast.workload.period),
        FormatDollars(then->flat.month.dollars), FormatDollars(then->partitioned.month.dollars)));
  }
  findings.emplace_back(
      "A flat prefix can never be called complete, since any run may find a file of any date in "
      "it. A "
      "partition closes, so a job can wait for a date, and a day that is missing shows.");
  if (const int64_t needed = forecast.predictions.front().partitioned.sweep_needed;
      needed > forecast.workload.sweep) {
    findings.push_back(
        fmt::format("To find a late file within a quarter of its lateness, the sweep needs {} "
                    "pages a run, and has {}.",
                    FormatCount(needed), forecast.workload.sweep));
  }
  const absl::Duration wanted = forecast.workload.interval;
  const auto overrun = std::ranges::find_if(forecast.predictions, [&](const CostPrediction& then) {
    return then.flat.interval > wanted;
  });
  if (overrun != forecast.predictions.end()) {
    findings.push_back(fmt::format("A flat run takes {} {}, and so cannot be made every {}.",
                                   FormatTaken(overrun->flat.run.time), FormatYears(overrun->years),
                                   FormatTaken(wanted)));
  }
  return findings;
}

std::vector<std::string> AssumptionsOf(const Workload& workload, const Prices& prices) {
  std::vector<std::string> assumptions = {
      fmt::format("Objects: {} from {} of history, and {} more each {}, kept {}.",
                  FormatCount(workload.objects), FormatSpan(workload.history),
                  FormatAverage(workload.objects_per_period), ToString(workload.period),
                  workload.retention ? "for " + FormatSpan(*workload.retention) : "for ever"),
      fmt::format(
          "Runs: every {}; lateness {}; sweep {}{}; prefixes in a partition {}.",
          FormatTaken(workload.interval), FormatSpan(workload.lateness), workload.sweep,
          workload.sweep_every ? ", and all every " + FormatSpan(*workload.sweep_every) : "",
          FormatCount(workload.prefixes)),
      fmt::format("Store: {} keys a page; {} a request; at most {} at once{}.",
                  FormatCount(workload.page_size), FormatTaken(workload.latency), workload.requests,
                  workload.seeks ? "" : ", but one for each prefix"),
      fmt::format("An inventory comes every {0}. Beside a queue, a {1} run every {0} finds what "
                  "lost events named.",
                  FormatTaken(workload.audit_interval),
                  workload.partitioned ? "partitioned" : "flat"),
      fmt::format("Prices ({}; {}): ${} for 1,000 list requests, ${} for 1,000 lookups, ${} for a "
                  "million keys in an inventory, ${} for a million queue requests.",
                  prices.provider, prices.date, prices.list_per_thousand, prices.stat_per_thousand,
                  prices.inventory_per_million, prices.queue_per_million),
      "Reading the objects costs the same every way, and is left out. A month is 30 days."};
  for (const auto& [member, doubt] : workload.doubts) assumptions.push_back(doubt);
  return assumptions;
}

}  // namespace

CostSheet DescribeCost(const CostForecast& forecast) {
  CostSheet sheet{.assumptions = AssumptionsOf(forecast.workload, forecast.prices)};
  if (forecast.predictions.empty()) return sheet;
  sheet.findings = FindingsOf(forecast);
  AddPresentTables(forecast.predictions.front(), sheet);
  AddGrowthTables(forecast.predictions, sheet);
  return sheet;
}

}  // namespace partingest
