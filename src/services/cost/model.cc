// The arithmetic of the cost model. Each function follows one part of a real run, which it names.

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "base/count_text.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/ranges.h"
#include "model/sweep_model.h"
#include "partingest/cost.h"
#include "partingest/watch.h"
#include "source/listing/parallel_lister.h"

namespace partingest {
namespace {

constexpr int kYearsAhead = 5;
constexpr absl::Duration kCostMonth = absl::Hours(30 * 24);
constexpr absl::Duration kCostYear = absl::Hours(365 * 24);

// Round figures for what bench/cost_bench.cc counts: the share of pages that ranges add to a long
// listing, and the time to classify a key and look it up in the ledger.
constexpr double kRangeWaste = 0.12;
constexpr double kSecondsPerKey = 3e-6;
// An ObjectInfo, with a key and a version of usual lengths.
constexpr double kBytesPerKey = 250;

// SQS, as the adapter uses it.
constexpr double kMessagesPerRequest = 10;
constexpr absl::Duration kQueuePoll = absl::Seconds(2);

// What the store holds at some time.
struct Holdings {
  double objects = 0;
  double periods = 0;
};

// One prefix, listed from end to end.
struct PrefixListing {
  double requests = 0;
  double keys = 0;
  // Those that wait for each other, and those under way at once.
  double rounds = 0;
  double width = 1;
};

class CostModel {
 public:
  CostModel(const Workload& workload, const Prices& prices)
      : workload_(workload),
        prices_(prices),
        period_(LengthInCostModel(workload.period)),
        page_(static_cast<double>(workload.page_size)),
        prefixes_(static_cast<double>(workload.prefixes)),
        folder_requests_(static_cast<double>(workload.folder_requests)),
        requests_(static_cast<double>(workload.requests)) {}

  CostPrediction After(int years) const {
    const Holdings held = HoldingsAfter(years * kCostYear);
    return {.years = years,
            .objects = std::llround(held.objects),
            .flat = Flat(held, workload_.interval),
            .partitioned = Partitioned(held, workload_.interval),
            .inventory = ByInventory(held),
            .queue = ByQueue(held)};
  }

 private:
  double Periods(absl::Duration span) const { return absl::FDivDuration(span, period_); }
  double ObjectsIn(absl::Duration span) const {
    return workload_.objects_per_period * Periods(span);
  }
  // The margin keeps a rounding error from adding a page.
  double Pages(double keys) const { return std::max(1.0, std::ceil(keys / page_ - 1e-9)); }
  int64_t BytesOfPages(double pages, double keys) const {
    return std::llround(kBytesPerKey * std::min(pages * page_, keys));
  }
  absl::Duration TimeOf(double rounds, double keys) const {
    return rounds * workload_.latency + absl::Seconds(keys * kSecondsPerKey);
  }

  Holdings HoldingsAfter(absl::Duration span) const {
    const double past = Periods(workload_.history);
    double old = past;
    double fresh = Periods(span);
    if (workload_.retention) {
      // What is there now stays as it was counted.
      const double kept = Periods(*workload_.retention) + 0.5;
      fresh = std::min(fresh, kept);
      if (fresh > 0) old = std::min(old, kept - fresh);
    }
    const double old_objects = static_cast<double>(workload_.objects) * (past > 0 ? old / past : 1);
    return {.objects = old_objects + fresh * workload_.objects_per_period, .periods = old + fresh};
  }

  // ParallelLister: a page at a time at first, then as ranges whose number doubles each round.
  PrefixListing Listing(double keys) const {
    const double pages = Pages(keys);
    const double first = ParallelLister::kPagesBeforeSplitting;
    if (!workload_.seeks || workload_.requests == 1 || pages <= first) return {pages, keys, pages};
    // The first pages pay for as many cuts, which in a short prefix all fall beyond its end.
    const double waste = std::max(std::min(first, requests_ - 1), kRangeWaste * pages);
    const double width = std::clamp((pages - first) / 5, 1.0, requests_);
    return {.requests = pages + waste,
            .keys = keys + kRangeWaste * (pages - first) * page_,
            .rounds = first + (pages - first) * (1 + kRangeWaste) / width + std::log2(width),
            .width = width};
  }

  // The mean for a prefix that is filling up to `keys`.
  PrefixListing ListingWhileFilling(double keys) const {
    constexpr int kSteps = 100;
    const double full = keys / page_;
    const double whole = std::floor(full);
    PrefixListing mean{.requests = (whole + 1) * (full - whole / 2) / full};
    for (int step = 0; step < kSteps; ++step) {
      const double so_far = keys * (step + 0.5) / kSteps;
      const PrefixListing listing = Listing(so_far);
      mean.requests += (listing.requests - Pages(so_far)) / kSteps;
      mean.keys += listing.keys / kSteps;
    }
    return mean;
  }

  DiscoveryCost Priced(DiscoveryCost cost, absl::Duration interval) const {
    Usage& run = cost.run;
    run.dollars += run.list_requests * prices_.list_per_thousand / 1e3 +
                   run.stat_requests * prices_.stat_per_thousand / 1e3 +
                   run.queue_requests * prices_.queue_per_million / 1e6;
    cost.interval = interval;
    const double runs = absl::FDivDuration(kCostMonth, interval);
    cost.month = {.list_requests = runs * run.list_requests,
                  .stat_requests = runs * run.stat_requests,
                  .queue_requests = runs * run.queue_requests,
                  .keys = runs * run.keys,
                  .time = runs * run.time,
                  .dollars = runs * run.dollars};
    return cost;
  }

  // The one partition "all", which never closes.
  DiscoveryCost Flat(const Holdings& held, absl::Duration wanted) const {
    const PrefixListing listing = Listing(held.objects);
    const absl::Duration time = TimeOf(listing.rounds, held.objects);
    const absl::Duration interval = std::max(wanted, time);
    return Priced({.run = {.list_requests = listing.requests, .keys = listing.keys, .time = time},
                   .memory = BytesOfPages(listing.width + 1, held.objects),
                   .cycle = interval},
                  interval);
  }

  bool lists_ranges() const { return workload_.seeks && workload_.sorts_by_time; }

  // The window under one root, which holds `open` periods that have ended, one that is filling and
  // the empty one after it. PartitionLister lists small ones together.
  PrefixListing Window(double open, double per_period) const {
    const PrefixListing full = Listing(per_period);
    const PrefixListing filling = ListingWhileFilling(per_period);
    PrefixListing each{
        .requests = 1 + filling.requests + (open * full.requests),
        .keys = filling.keys + (open * full.keys),
        // ForEachTask begins with a few partitions at once, and adds one for each that ends.
        .rounds = std::max(1.0, std::log2(1 + ((open + 2) / 3))) * full.rounds,
        .width = (open + 1) * full.width};
    if (per_period >= kUsualPageSize) return each;
    if (lists_ranges()) {
      // The mean as the present period fills.
      constexpr int kSteps = 24;
      PrefixListing mean{.width = 0};
      for (int step = 0; step < kSteps; ++step) {
        const PrefixListing one = Listing((open + ((step + 0.5) / kSteps)) * per_period);
        mean = {mean.requests + (one.requests / kSteps), mean.keys + (one.keys / kSteps),
                one.rounds, one.width};
      }
      return mean;
    }
    if (workload_.period != Period::kHour) return each;
    // Whole days: half of the oldest is not wanted, and the present one is half full.
    const double days = (open / 24) + 0.5;
    const double keys = 24 * per_period;
    const double requests = ((days - 0.5) * Pages(keys)) + ListingWhileFilling(keys).requests;
    return {.requests = std::min(each.requests, requests),
            .keys = days * keys,
            .rounds = Pages(keys),
            .width = days + 1};
  }

  // Routine: the window, and then the sweep, one request after another.
  DiscoveryCost PartitionedAt(const Holdings& held, absl::Duration interval) const {
    const double open =
        std::min(Periods(workload_.lateness + interval), std::max(0.0, held.periods - 0.5));
    const PrefixListing window = Window(open, workload_.objects_per_period / prefixes_);
    const double old_period = held.periods > 0 ? held.objects / held.periods : 0;
    const SweepModel sweep{
        .pages_per_period = SweepPagesPerPeriod(old_period, prefixes_, page_, lists_ranges()),
        .period = period_,
        .youngest = workload_.lateness,
        .oldest = held.periods * period_,
        .interval = interval,
        .pages = static_cast<double>(workload_.sweep),
        .every = workload_.sweep_every};
    const double swept = sweep.PagesSpent();
    const double folders = folder_requests_ > 0 ? prefixes_ : 0;
    const double keys =
        (prefixes_ * window.keys) + folders + (swept * old_period / sweep.pages_per_period);
    const double requests = prefixes_ * window.requests;
    const double rounds = std::ceil(folder_requests_ / requests_) +
                          std::max(window.rounds, requests / requests_) + swept;
    return Priced({.run = {.list_requests = folder_requests_ + requests + swept,
                           .keys = keys,
                           .time = TimeOf(rounds, keys)},
                   .memory = BytesOfPages(std::min(requests_, prefixes_ * window.width) + 1, keys),
                   .cycle = sweep.WaitAt(sweep.oldest),
                   .sweep_needed = sweep.PagesNeeded()},
                  interval);
  }

  DiscoveryCost Partitioned(const Holdings& held, absl::Duration wanted) const {
    const DiscoveryCost cost = PartitionedAt(held, wanted);
    return cost.run.time > wanted ? PartitionedAt(held, cost.run.time) : cost;
  }

  // InventoryReconciler: every key is sorted and looked up in the ledger. A new one is checked in
  // the store, and again under its partition's lease.
  DiscoveryCost ByInventory(const Holdings& held) const {
    const absl::Duration interval = workload_.audit_interval;
    const double stats = 2 * ObjectsIn(interval);
    const double sorting = static_cast<double>(workload_.memory) * 3 / 16;
    return Priced({.run = {.stat_requests = stats,
                           .keys = held.objects,
                           .time = TimeOf(stats / requests_, held.objects),
                           .dollars = held.objects * prices_.inventory_per_million / 1e6},
                   .memory = std::llround(std::min(sorting, held.objects * kBytesPerKey)),
                   .cycle = interval},
                  interval);
  }

  // EventConsumer: a batch is what arrived during the last one's four requests. It is received
  // until an answer is empty, looked up key by key, and deleted. Each event was sent, too.
  DiscoveryCost ByQueue(const Holdings& held) const {
    DiscoveryCost cost = workload_.partitioned ? Partitioned(held, workload_.audit_interval)
                                               : Flat(held, workload_.audit_interval);
    const double events = ObjectsIn(cost.interval);
    const double batch = std::clamp(ObjectsIn(4 * workload_.latency), 1.0,
                                    static_cast<double>(WatchOptions().max_messages));
    const double batches = events / batch;
    const double per_batch = 2 * std::ceil(batch / kMessagesPerRequest) + 1;
    // Only a poll that no event cuts short is an idle one.
    const double gap = absl::FDivDuration(cost.interval, kQueuePoll) / batches;
    cost.run.stat_requests = events;
    cost.run.queue_requests = events + batches * (per_batch + std::floor(gap + 1e-9));
    cost.run.keys += events;
    cost.run.time += TimeOf(batches * (per_batch + std::ceil(batch / requests_)), events);
    cost.run.dollars = 0;
    return Priced(cost, cost.interval);
  }

  const Workload& workload_;
  const Prices& prices_;
  const absl::Duration period_;
  const double page_;
  const double prefixes_;
  const double folder_requests_;
  const double requests_;
};

// The upper bounds are far beyond any real workload, and keep the arithmetic finite.
absl::Status CheckCostInputs(const Workload& workload, const Prices& prices) {
  struct Bounded {
    std::string_view name;
    double value;
    double least;
    double most;
    std::string_view unit;
  };
  const auto count = [](std::string_view name, int64_t value, double least, double most) {
    return Bounded{name, static_cast<double>(value), least, most};
  };
  const auto span = [](std::string_view name, absl::Duration value, double least) {
    return Bounded{name, absl::ToDoubleSeconds(value), least, 4e9, " seconds"};
  };
  if (workload.period == Period::kAll) {
    return absl::InvalidArgumentError("period must be an hour, a day, a week or a month");
  }
  for (const Bounded& given : std::initializer_list<Bounded>{
           {"objects_per_period", workload.objects_per_period, 1e-6, 1e9},
           count("objects", workload.objects, 0, 1e12),
           span("history", workload.history, 0),
           count("prefixes", workload.prefixes, 1, 1e6),
           count("folder_requests", workload.folder_requests, 0, 1e9),
           count("start_requests", workload.start_requests, 0, 1e9),
           span("lateness", workload.lateness, 0),
           span("retention", workload.retention.value_or(absl::Hours(1)), 0),
           span("sweep_every", workload.sweep_every.value_or(absl::Hours(1)), 1),
           count("sweep", workload.sweep, 0, 1e10),
           count("requests", workload.requests, 1, 1e6),
           span("interval", workload.interval, 1),
           span("audit_interval", workload.audit_interval, 1),
           {"latency", absl::ToDoubleSeconds(workload.latency), 0, 600, " seconds"},
           count("page_size", workload.page_size, 1, 1e6),
           {"list_per_thousand", prices.list_per_thousand, 0, 1e3},
           {"stat_per_thousand", prices.stat_per_thousand, 0, 1e3},
           {"inventory_per_million", prices.inventory_per_million, 0, 1e3},
           {"queue_per_million", prices.queue_per_million, 0, 1e3}}) {
    if (given.value >= given.least && given.value <= given.most) continue;
    return absl::InvalidArgumentError(fmt::format("{} must be between {} and {}{}, not {}",
                                                  given.name, given.least, given.most, given.unit,
                                                  given.value));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Duration LengthInCostModel(Period period) { return LengthOf(period); }

absl::StatusOr<Prices> BundledPrices(std::string_view provider) {
  // The two charge alike for requests. docs/cost.md gives the sources.
  Prices prices{.date = "2026-12",
                .list_per_thousand = 0.005,
                .stat_per_thousand = 0.0004,
                .inventory_per_million = 0.0025,
                .queue_per_million = 0.40};
  if (provider == "s3") {
    prices.provider = "Amazon S3 Standard and SQS, US East";
  } else if (provider == "gcs") {
    prices.provider = "Cloud Storage regional Standard, with Amazon's for inventory and queue";
  } else {
    return absl::InvalidArgumentError(
        fmt::format(R"(there are bundled prices for "s3" and "gcs", not for "{}")", provider));
  }
  return prices;
}

absl::StatusOr<CostForecast> PredictCost(Workload workload, Prices prices) {
  PARTINGEST_RETURN_IF_ERROR(CheckCostInputs(workload, prices));
  if (workload.history == absl::ZeroDuration()) {
    workload.history = LengthInCostModel(workload.period) *
                       (static_cast<double>(workload.objects) / workload.objects_per_period);
    if (workload.history > 1000 * kCostYear) {
      return absl::InvalidArgumentError(
          "objects would have taken over a thousand years to arrive at objects_per_period");
    }
  }
  CostForecast forecast{.workload = std::move(workload), .prices = std::move(prices)};
  const CostModel model(forecast.workload, forecast.prices);
  for (int years = 0; years <= kYearsAhead; ++years) {
    forecast.predictions.push_back(model.After(years));
  }
  return forecast;
}

}  // namespace partingest
