#include "model/sweep_model.h"

#include <algorithm>
#include <cmath>

namespace partingest {
namespace {

// A listing also takes in neighbours that could have waited. bench/discovery_bench.cc shows the
// predictions beside counted waits.
constexpr double kSweepOverlap = 1.25;
constexpr double kPromisedShare = 0.25;

// The pages a run that list each age once in `share` of it, and at most once a run.
double PagesAtShare(const SweepModel& model, double share) {
  const double young = absl::FDivDuration(std::max(model.youngest, model.period), model.period);
  const double old = std::max(young, absl::FDivDuration(model.oldest, model.period));
  const double every_run = absl::FDivDuration(model.interval, model.period) / share;
  const double split = std::clamp(every_run, young, old);
  return model.pages_per_period *
         (split - young + (kSweepOverlap * every_run * std::log(old / split)));
}

}  // namespace

double SweepPagesPerPeriod(double keys, double roots, double page_size, bool lists_ranges) {
  const double each = std::max(keys / roots, 1e-9);
  // A range needs room for one more key, to see that it has ended.
  const double periods = std::min<double>(std::floor((page_size - 1) / each),
                                          kMostPartitionsSwept / std::min(keys + 1e-9, 1.0));
  constexpr double kFewestInAUnit = 24.0 / kMostPagesInAUnit;
  if (periods < (lists_ranges ? 2 : kFewestInAUnit)) return roots * std::ceil(each / page_size);
  return roots / periods * (lists_ranges ? 1 : 1.2);
}

absl::Duration SweepModel::WaitAt(absl::Duration age) const {
  absl::Duration wait = absl::InfiniteDuration();
  if (pages > 0) {
    double low = 1e-9;
    double high = 1e9;
    for (int step = 0; step < 60; ++step) {
      const double share = std::sqrt(low * high);
      (PagesAtShare(*this, share) > pages ? low : high) = share;
    }
    wait = absl::Ceil(std::max(age, period) * high, interval);
  }
  return std::max(interval, std::min(wait, every.value_or(wait)));
}

int64_t SweepModel::PagesNeeded() const {
  // A wait is a whole number of runs, which matters where they are few.
  const double share =
      std::clamp(kPromisedShare - absl::FDivDuration(interval, std::max(youngest, period)),
                 0.5 * kPromisedShare, 0.8 * kPromisedShare);
  return static_cast<int64_t>(std::ceil(PagesAtShare(*this, share)));
}

double SweepModel::PagesForEvery() const {
  if (!every) return 0;
  return PagesAtShare(*this, 1e-9) * std::min(1.0, absl::FDivDuration(interval, *every));
}

double SweepModel::PagesSpent() const {
  return std::min(pages + PagesForEvery(), PagesAtShare(*this, 1e-9));
}

}  // namespace partingest
