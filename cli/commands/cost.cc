#include "partingest/cost.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/count_text.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/output_file.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/cost.h"

namespace partingest::cli {
namespace {

// Any two of the count, the history and the rate give the third. A measured one makes up the two.
absl::Status OverrideVolume(const Arguments& arguments, Workload& workload) {
  const absl::Duration measured_period = LengthInCostModel(workload.period);
  for (const Period period : {Period::kHour, Period::kDay, Period::kWeek, Period::kMonth}) {
    if (arguments.Text("--period") == ToString(period)) workload.period = period;
  }
  const absl::Duration period = LengthInCostModel(workload.period);
  const std::optional<int64_t> objects = arguments.Integer("--objects");
  const std::optional<absl::Duration> history = arguments.Duration("--history");
  const std::optional<double> rate = arguments.Number("--objects-per-period");
  const int given = int{objects.has_value()} + int{history.has_value()} + int{rate.has_value()};
  if (given < 2 && !rate && workload.objects_per_period == 0 && arguments.Has("PIPELINE")) {
    return absl::InvalidArgumentError(
        "found no object in the ledger or in a sample of the store: give two of --objects, "
        "--history and --objects-per-period");
  }
  if (given < 2 && !arguments.Has("PIPELINE")) {
    return absl::InvalidArgumentError(
        "give a pipeline file, or two of --objects, --history and --objects-per-period");
  }
  if (history == absl::ZeroDuration() && !rate) {
    return absl::InvalidArgumentError("--history must be above zero");
  }

  workload.objects_per_period *= absl::FDivDuration(period, measured_period);
  if (objects && history) {
    workload.objects_per_period =
        static_cast<double>(*objects) / absl::FDivDuration(*history, period);
  }
  workload.objects_per_period = rate.value_or(workload.objects_per_period);
  if (objects || history) {
    workload.history = history.value_or(absl::ZeroDuration());
    const double arrived =
        workload.objects_per_period * absl::FDivDuration(workload.history, period);
    workload.objects = objects.value_or(std::llround(std::min(arrived, 1e18)));
  }
  if (given >= 2) workload.doubts.erase("objects");
  if (given >= 2 || rate) workload.doubts.erase("objects_per_period");
  return absl::OkStatus();
}

void OverrideSettings(const Arguments& arguments, Workload& workload) {
  for (const auto& [flag, count] : {std::pair{"--sweep", &workload.sweep},
                                    {"--requests", &workload.requests},
                                    {"--page-size", &workload.page_size}}) {
    *count = arguments.Integer(flag).value_or(*count);
  }
  for (const auto& [flag, span] : {std::pair{"--lateness", &workload.lateness},
                                   {"--interval", &workload.interval},
                                   {"--audit-interval", &workload.audit_interval},
                                   {"--latency", &workload.latency}}) {
    *span = arguments.Duration(flag).value_or(*span);
  }
  if (arguments.Has("--retention")) workload.retention = arguments.Duration("--retention");
  if (arguments.Has("--sweep-every")) workload.sweep_every = arguments.Duration("--sweep-every");
  if (arguments.Has("--interval")) workload.doubts.erase("interval");
  if (arguments.Has("--lateness")) workload.doubts.erase("lateness");
  if (arguments.Has("--layout")) workload.partitioned = arguments.Text("--layout") != "flat";
  if (const std::optional<int64_t> prefixes = arguments.Integer("--prefixes")) {
    // As for one wildcard folder before the date.
    workload.prefixes = *prefixes;
    workload.folder_requests =
        *prefixes > 1 ? 1 + (*prefixes - 1) / std::max<int64_t>(workload.page_size, 1) : 0;
  }
}

absl::StatusOr<Prices> PricesFrom(const Arguments& arguments, std::string_view source_url) {
  std::string provider = arguments.Text("--provider");
  if (provider.empty()) provider = source_url.starts_with("gs://") ? "gcs" : "s3";
  PARTINGEST_ASSIGN_OR_RETURN(Prices prices, BundledPrices(provider));
  int given = 0;
  for (const auto& [flag, price] : {std::pair{"--list-price", &prices.list_per_thousand},
                                    {"--stat-price", &prices.stat_per_thousand},
                                    {"--inventory-price", &prices.inventory_per_million},
                                    {"--queue-price", &prices.queue_per_million}}) {
    given += arguments.Has(flag) ? 1 : 0;
    *price = arguments.Number(flag).value_or(*price);
  }
  if (given > 0) prices.provider = given == 4 ? "as given" : "as given, else " + prices.provider;
  if (arguments.Has("--prices-date")) prices.date = arguments.Text("--prices-date");
  return prices;
}

std::string CostTableText(const CostTable& table) {
  std::vector<std::string> titles = table.headings;
  std::vector<Table::Heading> headings;
  for (std::string& title : titles) {
    absl::AsciiStrToUpper(&title);
    headings.push_back({title, headings.empty() ? Table::kLeft : Table::kRight});
  }
  Table text(headings);
  for (const std::vector<std::string>& row : table.rows) text.AddRow(row);
  return fmt::format("\n{}\n{}", table.title, text.ToString());
}

std::string CostChartText(const std::vector<CostPrediction>& predictions) {
  constexpr double kLongestBar = 48;
  double most = 1;
  for (const CostPrediction& then : predictions) {
    most = std::max({most, then.flat.run.list_requests, then.partitioned.run.list_requests});
  }
  Table chart({{}, {}, {"", Table::kRight}, {}});
  const auto add = [&](const std::string& when, const char* name, double requests) {
    const auto length = static_cast<size_t>(std::ceil(requests / most * kLongestBar));
    chart.AddRow({when, name, FormatAverage(requests), std::string(length, '#')});
  };
  for (const CostPrediction& then : predictions) {
    add(FormatYears(then.years), "flat", then.flat.run.list_requests);
    add("", "partitioned", then.partitioned.run.list_requests);
  }
  return "\nList requests in a run\n" + chart.ToString();
}

std::string CostText(const CostForecast& forecast) {
  const CostSheet sheet = DescribeCost(forecast);
  std::string text;
  for (const std::string& finding : sheet.findings) text += finding + '\n';
  text += CostChartText(forecast.predictions);
  for (const CostTable& table : sheet.tables) text += CostTableText(table);
  text += "\nAssumptions\n";
  for (const std::string& line : sheet.assumptions) text += "- " + Printable(line) + '\n';
  return text;
}

absl::StatusOr<ExitCode> ShowCost(Context& context) {
  const Arguments& arguments = context.arguments();
  Workload workload;
  PipelineOptions options{.name = "Listing cost"};
  if (arguments.Has("PIPELINE")) {
    PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
    PARTINGEST_ASSIGN_OR_RETURN(workload, MeasureWorkload(pipeline, context.run_options()));
    options = pipeline.options();
  }
  PARTINGEST_RETURN_IF_ERROR(OverrideVolume(arguments, workload));
  OverrideSettings(arguments, workload);
  PARTINGEST_ASSIGN_OR_RETURN(const Prices prices, PricesFrom(arguments, options.source.url));
  PARTINGEST_ASSIGN_OR_RETURN(const CostForecast forecast, PredictCost(workload, prices));
  if (arguments.Has("--output")) {
    PARTINGEST_RETURN_IF_ERROR(
        ReplaceFile(arguments.Text("--output"), RenderCostPage(forecast, options.name)));
  }
  context.console().Print(context.json() ? ToJson(forecast) + '\n' : CostText(forecast));
  return ExitCode::kDone;
}

}  // namespace

Command CostCommand() {
  return {
      .name = "cost",
      .summary = "Predict what finding new objects costs, now and as history grows",
      .details =
          "Compares flat keys, partitioned keys, an inventory and a queue. Give two of --objects, "
          "--history and --objects-per-period, or a pipeline file: its settings, its ledger and a "
          "few list requests then replace the defaults, and options override them. Prices are in "
          "US dollars; check them against your own bill.",
      .options =
          {
              {"PIPELINE", Option::kText, "", "The pipeline file (default: none)"},
              {"--objects", Option::kCount, "N", "Objects in the store now"},
              {"--history", Option::kDuration, "DURATION", "How long they took to arrive"},
              {"--objects-per-period", Option::kNumber, "N", "How many arrive in each period"},
              {"--period", Option::kChoice, "hour|day|week|month",
               "A partition's span (default: day)"},
              {"--layout", Option::kChoice, "flat|partitioned",
               "What the runs beside a queue list (default: flat)"},
              {"--prefixes", Option::kCount, "N",
               "Wildcard folders before the date, such as regions (default: 1)"},
              {"--lateness", Option::kDuration, "DURATION", "As source.lateness (default: 3d)"},
              {"--retention", Option::kDuration, "DURATION",
               "How long the store keeps objects (default: for ever)"},
              {"--sweep", Option::kCount, "N", "As source.sweep (default: 8)"},
              {"--sweep-every", Option::kDuration, "DURATION",
               "As source.sweep_every (default: none)"},
              {"--interval", Option::kDuration, "DURATION", "Between runs (default: 1h)"},
              {"--audit-interval", Option::kDuration, "DURATION",
               "Between inventories, and between the runs beside a queue (default: 1d)"},
              {"--latency", Option::kDuration, "DURATION", "Of one request (default: 30ms)"},
              {"--page-size", Option::kCount, "N", "Keys in a page (default: 1000)"},
              {"--requests", Option::kCount, "N", "As limits.requests (default: 64)"},
              {"--provider", Option::kChoice, "s3|gcs",
               "Whose prices (default: gcs for a gs:// source, else s3)"},
              {"--list-price", Option::kNumber, "USD", "For 1,000 list requests"},
              {"--stat-price", Option::kNumber, "USD", "For 1,000 lookups of a key"},
              {"--inventory-price", Option::kNumber, "USD", "For a million keys in an inventory"},
              {"--queue-price", Option::kNumber, "USD", "For a million queue requests"},
              {"--prices-date", Option::kText, "TEXT", "The date to show with the prices"},
              {"--output", Option::kText, "FILE", "Also write an HTML page with charts there"},
          },
      .examples = {"cost --objects 5000000 --history 730d --interval 5m",
                   "cost pipeline.json --output cost.html"},
      .run = ShowCost,
  };
}

}  // namespace partingest::cli
