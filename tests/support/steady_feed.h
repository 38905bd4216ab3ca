#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/civil_time.h"
#include "fmt/format.h"
#include "partingest/cost.h"
#include "partingest/inspect.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "support/synthetic_store.h"

namespace partingest::testing {

struct FeedShape {
  // kHour or kDay, and the objects that each root gets in one.
  Period period = Period::kHour;
  int64_t per_period = 100;
  int64_t days = 30;
  // If given, the roots are this many accounts of so many regions.
  int64_t accounts = 0;
  int64_t regions = 0;
  bool seeks = true;
};

// What some routine runs came to.
struct FeedRuns {
  int64_t most_requests = 0;
  double mean_requests = 0;
  // The longest wait of a late file, as a share of its lateness, leaving out those that the very
  // next run found. And the same as a share of the wait that `status` predicts.
  double worst_share = 0;
  double worst_to_predicted = 0;
  int64_t late_files = 0;
  // Of those that were there before the first run.
  int64_t never_found = 0;
  std::vector<std::string> last_warnings;
};

// A producer that delivers evenly, and a pipeline with default settings on the fakes.
class SteadyFeed {
 public:
  explicit SteadyFeed(const FeedShape& shape)
      : shape_(shape), length_(LengthInCostModel(shape.period)) {
    options.source.layout = std::string(shape.accounts > 0 ? "{*}/{*}/" : "") +
                            "{YYYY}/{MM}/{DD}/" + (shape.period == Period::kHour ? "{HH}/" : "");
    for (int64_t root = 0; root < shape.accounts * shape.regions; ++root) {
      roots_.push_back(fmt::format("a{:04}/r{:02}/", root / shape.regions, root % shape.regions));
    }
    if (roots_.empty()) roots_.emplace_back();
    store->seeks = shape.seeks;
    Pass(absl::Hours(24 * shape.days) + absl::Minutes(30));
  }

  Pipeline Open() const {
    return Pipeline::Create(options, store, ledger_, sink_, {.clock = clock}).value();
  }
  Report Run() const { return Open().Run().value(); }
  PipelineStatus Status() const { return ReadStatus(options, *ledger_).value(); }

  // Moves the clock, and delivers what is due.
  void Pass(absl::Duration span) {
    clock->Advance(span);
    const int64_t each = (clock->Now() - origin_) * shape_.per_period / length_;
    while (std::ssize(folders_) * shape_.per_period <= each) {
      folders_.push_back(
          absl::FormatTime(shape_.period == Period::kHour ? "%Y/%m/%d/%H/" : "%Y/%m/%d/",
                           origin_ + (std::ssize(folders_) * length_), absl::UTCTimeZone()));
    }
    store->Reset(each * std::ssize(roots_), [this, each](int64_t place) {
      return roots_[place / each] + KeyOf(place % each);
    });
  }

  // Makes routine runs, with late files at the worst moments: one closed partition in `stride` gets
  // a file overwritten at once, and again just after each run that finds it. One that is still
  // waiting at the end counts with its wait so far.
  FeedRuns Follow(int runs, absl::Duration interval, int64_t stride) {
    FeedRuns result;
    std::map<std::string, LateFile> waiting;
    std::vector<std::pair<absl::Duration, absl::Duration>> waits;
    const absl::Time began = clock->Now();
    int64_t next = 0;
    for (int run = 0; run < runs; ++run) {
      for (; EndOf(next) + options.source.lateness <= clock->Now(); next += stride) {
        const std::string key = roots_.back() + KeyOf(next * shape_.per_period);
        store->Overwrite(key);
        waiting[key] = {EndOf(next), clock->Now()};
      }
      Pass(interval);
      const Report report = Run();
      result.most_requests = std::max(result.most_requests, report.list_requests);
      result.mean_requests += static_cast<double>(report.list_requests) / runs;
      result.last_warnings = report.warnings;
      for (const std::string& key : report.changed) {
        LateFile& file = waiting.at(key);
        waits.emplace_back(file.came - file.due, clock->Now() - file.came);
        store->Overwrite(key);
        file.came = clock->Now();
      }
    }
    result.late_files = std::ssize(waits);
    for (const auto& [key, file] : waiting) {
      waits.emplace_back(file.came - file.due, clock->Now() - file.came);
      result.never_found += file.came == began ? 1 : 0;
    }
    // Waits are in proportion to age, and the oldest one is the least rounded.
    const std::vector<SweepWait> said = Status().sweep_waits;
    const double predicted =
        said.empty() ? 0 : absl::FDivDuration(said.back().wait, said.back().age);
    for (const auto& [lateness, wait] : waits) {
      if (wait <= interval) continue;
      result.worst_share = std::max(result.worst_share, absl::FDivDuration(wait, lateness));
      result.worst_to_predicted =
          std::max(result.worst_to_predicted,
                   absl::FDivDuration(wait, absl::Ceil(predicted * lateness, interval)));
    }
    return result;
  }

  // What `cost` expects of a run, from what it measures itself.
  DiscoveryCost Predicted(absl::Duration interval) const {
    Workload workload = MeasureWorkload(Open()).value();
    workload.interval = interval;
    return PredictCost(workload, {}).value().predictions.front().partitioned;
  }

  PipelineOptions options{.name = "feed"};
  const std::shared_ptr<SyntheticStore> store = std::make_shared<SyntheticStore>();
  const std::shared_ptr<FakeClock> clock = std::make_shared<FakeClock>(Origin());

 private:
  struct LateFile {
    absl::Time due;
    absl::Time came;
  };

  static absl::Time Origin() {
    return absl::FromCivil(absl::CivilDay(2021, 3, 10), absl::UTCTimeZone());
  }
  absl::Time EndOf(int64_t period) const { return origin_ + ((period + 1) * length_); }
  std::string KeyOf(int64_t object) const {
    return folders_[object / shape_.per_period] +
           std::to_string(1'000'000 + (object % shape_.per_period));
  }

  const FeedShape shape_;
  const absl::Duration length_;
  const absl::Time origin_ = Origin();
  std::vector<std::string> roots_;
  std::vector<std::string> folders_;
  const std::shared_ptr<Ledger> ledger_ = std::make_shared<MemoryLedger>();
  const std::shared_ptr<Sink> sink_ = std::make_shared<MemorySink>();
};

}  // namespace partingest::testing
