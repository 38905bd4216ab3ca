// The arithmetic of the cost model. Each function follows one part of a real run, which it names.

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "base/count_text.h"
#include "base/status.h"
#include "fmt/format.h"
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

  struct SweepCost {
    // In the average run, and made one after another.
    double requests = 0;
    double keys = 0;
    // Zero if there is no sweep.
    double runs_per_cycle = 0;
  };

  // Sweeper: a cycle begins by finding the start, out of that run's budget, and ends with a run.
  SweepCost Sweep(const Holdings& held, double open, absl::Duration interval) const {
    if (workload_.sweep == 0) return {};
    const auto budget = static_cast<double>(workload_.sweep);
    const auto start = static_cast<double>(workload_.start_requests);
    const double first = start > 0 ? std::max(1.0, budget - start - folder_requests_) : budget;
    const double per_prefix = held.periods > 0 ? held.objects / held.periods / prefixes_ : 0;
    const double per_partition = prefixes_ * Pages(per_prefix);
    const double closed = std::max(0.0, held.periods - 0.5 - open);
    const auto runs_for = [&](double partitions) {
      return 1 + std::ceil(std::max(0.0, partitions * per_partition - first) / budget);
    };
    // It takes in those that close meanwhile, up to the one after the period that it began in.
    const double closing = std::min((runs_for(closed) - 1) * Periods(interval), open + 2);
    const double partitions = std::round(closed + closing);
    const double runs = runs_for(partitions);
    // The search lists folders of dates, and at last one page of objects.
    const double start_keys = start > 0 ? (start - 1) * std::min(std::ceil(held.periods), page_) +
                                              std::min(per_prefix, page_)
                                        : 0;
    return {.requests = (partitions * per_partition + start) / runs,
            .keys = (partitions * prefixes_ * per_prefix + start_keys) / runs,
            .runs_per_cycle = runs};
  }

  // Routine: the next partition, which is empty; the present one; and those that have ended, until
  // the first run after their lateness. Then the sweep.
  DiscoveryCost PartitionedAt(const Holdings& held, absl::Duration interval) const {
    const double open =
        std::min(Periods(workload_.lateness + interval), std::max(0.0, held.periods - 0.5));
    const double per_prefix = workload_.objects_per_period / prefixes_;
    const PrefixListing full = Listing(per_prefix);
    const PrefixListing filling = ListingWhileFilling(per_prefix);
    const double window = prefixes_ * (1 + filling.requests + open * full.requests);
    const SweepCost sweep = Sweep(held, open, interval);
    const double folders = folder_requests_ > 0 ? prefixes_ : 0;
    const double keys = prefixes_ * (filling.keys + open * full.keys) + folders + sweep.keys;

    // ForEachTask begins with a few partitions at once, and adds one for each that ends.
    const double waves = std::max(1.0, std::log2(1 + (open + 2) / 3));
    const double rounds =
        folder_requests_ + std::max(waves * full.rounds, window / requests_) + sweep.requests;
    const double width = std::min(requests_, (open + 1) * prefixes_ * full.width);
    return Priced({.run = {.list_requests = folder_requests_ + window + sweep.requests,
                           .keys = keys,
                           .time = TimeOf(rounds, keys)},
                   .memory = BytesOfPages(width + 1, keys),
                   .cycle = sweep.runs_per_cycle > 0 ? sweep.runs_per_cycle * interval
                                                     : absl::InfiniteDuration()},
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
    return absl::InvalidArgumentError("period must be an hour, a day or a month");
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

absl::Duration LengthInCostModel(Period period) {
  if (period == Period::kHour) return absl::Hours(1);
  return period == Period::kMonth ? kCostMonth : absl::Hours(24);
}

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
