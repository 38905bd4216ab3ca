#pragma once

// What it costs to find new objects, by each way of discovering them, now and as history grows.
// Reading the objects costs the same every way, and is left out.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/layout.h"
#include "partingest/options.h"
#include "partingest/pipeline.h"

namespace partingest {

// A producer that delivers evenly, and the pipeline that follows it. A month is 30 days.
struct Workload {
  // What the store holds, and how long that took to arrive. Zero: as long as at today's rate.
  int64_t objects = 0;
  absl::Duration history;
  // The period is a partition's, or would be if the keys had a date. Never kAll.
  double objects_per_period = 0;
  Period period = Period::kDay;
  // Whether they have one that narrows a listing. It decides what runs beside a queue.
  bool partitioned = false;

  // How many prefixes a partition is listed as, and the list requests that find them in each run.
  int64_t prefixes = 1;
  int64_t folder_requests = 0;
  // Has no effect: the sweep looks for an earlier start within its own pages.
  int64_t start_requests = 2;

  // As in SourceOptions and Limits. The store is taken to drop what is past `retention`.
  absl::Duration lateness = SourceOptions().lateness;
  std::optional<absl::Duration> retention;
  int64_t sweep = SourceOptions().sweep;
  int64_t requests = Limits().requests;
  size_t memory = Limits().memory;

  // From start to start: of routine runs; and of inventories, or of the routine runs beside a
  // queue.
  absl::Duration interval = absl::Hours(1);
  absl::Duration audit_interval = absl::Hours(24);

  // The store: the time of one request, the keys in a page, and whether a long prefix can be listed
  // as many ranges at once.
  absl::Duration latency = absl::Milliseconds(30);
  int64_t page_size = 1000;
  bool seeks = true;

  // Sentences on what MeasureWorkload could not be sure of, by the member's name.
  std::map<std::string, std::string> doubts;

  std::optional<absl::Duration> sweep_every;
  // See LayoutPolicy::SortsByTime.
  bool sorts_by_time = true;
};

// A pipeline's workload, from its settings, its ledger and a sample of its store. It reads each
// partition's record and at most 1,000 objects' records, reads no object and writes nothing. It
// makes at most 24 list requests, besides those that find the layout's folders. Uses `run.now`,
// `run.stop` and `run.rate`. With no object anywhere, `objects_per_period` stays zero.
absl::StatusOr<Workload> MeasureWorkload(const Pipeline& pipeline, const RunOptions& run = {});

// In US dollars.
struct Prices {
  // Whose they are, and when they were noted.
  std::string provider;
  std::string date;
  double list_per_thousand = 0;
  double stat_per_thousand = 0;
  double inventory_per_million = 0;
  double queue_per_million = 0;
};

// A period's length in the model. Not for kAll.
absl::Duration LengthInCostModel(Period period);

// The list prices of "s3" or "gcs" when this version was made. Else kInvalidArgument.
absl::StatusOr<Prices> BundledPrices(std::string_view provider);

// Averages, so not whole numbers.
struct Usage {
  double list_requests = 0;
  double stat_requests = 0;
  double queue_requests = 0;
  // Listed, read from an inventory, or named by events.
  double keys = 0;
  absl::Duration time;
  double dollars = 0;
};

struct DiscoveryCost {
  // From the start of one run to the next: the workload's, or a run's time if that is longer.
  absl::Duration interval;
  // With a queue, a run is a routine run and the events until the next.
  Usage run;
  Usage month;
  // The most bytes that keys take up at once.
  int64_t memory = 0;
  // How long the oldest history waits for its next check. Infinite if nothing checks it.
  absl::Duration cycle;
  // Only of partitioned runs: see PipelineStatus::sweep_needed.
  int64_t sweep_needed = 0;
};

struct CostPrediction {
  // From now.
  int years = 0;
  int64_t objects = 0;
  // Routine runs with no date in the keys, and with one; ReconcileInventory; Watch with a queue.
  DiscoveryCost flat;
  DiscoveryCost partitioned;
  DiscoveryCost inventory;
  DiscoveryCost queue;
};

struct CostForecast {
  // With `history` filled in.
  Workload workload;
  Prices prices;
  // For now and each of the next five years.
  std::vector<CostPrediction> predictions;
};

// Pure. kInvalidArgument names the member that is out of range.
absl::StatusOr<CostForecast> PredictCost(Workload workload, Prices prices);

// One JSON object whose fields have the members' names. A duration's ends in `_seconds`, and is
// null if it is infinite.
std::string ToJson(const CostForecast& forecast);

// A forecast in words and cells, for a program that lays it out itself.
struct CostTable {
  std::string title;
  // The first column names the rows, and the others hold figures.
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
};

struct CostSheet {
  // Sentences.
  std::vector<std::string> findings;
  std::vector<CostTable> tables;
  std::vector<std::string> assumptions;
};

CostSheet DescribeCost(const CostForecast& forecast);

// One self-contained HTML page with no script: charts, tables and assumptions. Of the pipeline it
// shows only `title` and the workload, so it can go to the producer.
std::string RenderCostPage(const CostForecast& forecast, std::string_view title);

}  // namespace partingest
