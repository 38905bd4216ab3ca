#pragma once

// Predicts what it costs to find new objects, now and as history grows, for each way of finding
// them. Reading the objects costs the same whichever way they are found, so it is left out.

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

// The input of a prediction: a producer that delivers at an even rate, and the pipeline that loads
// its files. A month counts as 30 days.
struct Workload {
  // How many objects the store holds, and how long they took to arrive. A `history` of zero means
  // as long as they would take at today's rate.
  int64_t objects = 0;
  absl::Duration history;
  // How many objects arrive in each period. The period is that of a partition, or what it would be
  // if the keys had a date. It is never kAll.
  double objects_per_period = 0;
  Period period = Period::kDay;
  // Whether the keys have a date that narrows a listing. This decides what the routine runs beside
  // a queue must list.
  bool partitioned = false;

  // How many prefixes make up a partition, such as one for each account, and how many list requests
  // each run needs to find them.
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

  // The time from the start of one routine run to the start of the next. `audit_interval` is the
  // same for inventories, and for the routine runs beside a queue.
  absl::Duration interval = absl::Hours(1);
  absl::Duration audit_interval = absl::Hours(24);

  // The store: the time of one request, the keys in a page, and whether a long prefix can be listed
  // as many ranges at once.
  absl::Duration latency = absl::Milliseconds(30);
  int64_t page_size = 1000;
  bool seeks = true;

  // Sentences on what MeasureWorkload could not be sure of, keyed by the name of the member in
  // doubt.
  std::map<std::string, std::string> doubts;

  std::optional<absl::Duration> sweep_every;
  // See LayoutPolicy::SortsByTime.
  bool sorts_by_time = true;
};

// Works out a pipeline's workload from its settings, its ledger and a sample of its store. From the
// ledger it reads every partition's record and those of at most 1,000 objects. It makes at most 24
// list requests, besides those that find the layout's folders. It reads no object and writes
// nothing. It uses `run.now`, `run.stop` and `run.rate`. If it finds no object at all,
// `objects_per_period` stays zero.
absl::StatusOr<Workload> MeasureWorkload(const Pipeline& pipeline, const RunOptions& run = {});

// What requests cost, in US dollars.
struct Prices {
  // The provider that charges these prices, and when they were noted.
  std::string provider;
  std::string date;
  double list_per_thousand = 0;
  double stat_per_thousand = 0;
  double inventory_per_million = 0;
  double queue_per_million = 0;
};

// How long the model takes a period to be. Do not pass kAll.
absl::Duration LengthInCostModel(Period period);

// The list prices of "s3" or "gcs" when this version was made. Any other provider is
// kInvalidArgument.
absl::StatusOr<Prices> BundledPrices(std::string_view provider);

// What discovery uses in a run or a month. These are averages, so they need not be whole numbers.
struct Usage {
  double list_requests = 0;
  double stat_requests = 0;
  double queue_requests = 0;
  // The keys that were listed, read from an inventory, or named by events.
  double keys = 0;
  absl::Duration time;
  double dollars = 0;
};

struct DiscoveryCost {
  // The time from the start of one run to the next. It is the workload's interval, or the time that
  // a run takes if that is longer.
  absl::Duration interval;
  // With a queue, a run is a routine run and the events until the next.
  Usage run;
  Usage month;
  // The most bytes that keys take up at once.
  int64_t memory = 0;
  // How long the oldest history waits for its next check. Infinite if nothing checks it.
  absl::Duration cycle;
  // Set only for partitioned runs. See PipelineStatus::sweep_needed.
  int64_t sweep_needed = 0;
};

struct CostPrediction {
  // How many years from now this prediction is for.
  int years = 0;
  int64_t objects = 0;
  // The four ways to find objects: routine runs without a date in the keys, routine runs with one,
  // ReconcileInventory, and Watch with a queue.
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

// Does no I/O. If a member is out of range, returns kInvalidArgument and names it.
absl::StatusOr<CostForecast> PredictCost(Workload workload, Prices prices);

// One JSON object with a field for each member. The name of a duration's field ends in `_seconds`,
// and its value is null if the duration is infinite.
std::string ToJson(const CostForecast& forecast);

// One table of a forecast, already formatted as text, for a program that lays it out itself.
struct CostTable {
  std::string title;
  // The first column names the rows, and the others hold figures.
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
};

struct CostSheet {
  // The main results, as sentences.
  std::vector<std::string> findings;
  std::vector<CostTable> tables;
  std::vector<std::string> assumptions;
};

CostSheet DescribeCost(const CostForecast& forecast);

// One self-contained HTML page of charts, tables and assumptions, with no script. It shows nothing
// of the pipeline but `title` and the workload, so it is safe to send to the producer.
std::string RenderCostPage(const CostForecast& forecast, std::string_view title);

}  // namespace partingest
