#pragma once

// What the sweep achieves and costs once it has settled. Runs, `status`, `cost` and `init` all ask
// here.

#include <cstdint>
#include <optional>

#include "absl/time/time.h"

namespace partingest {

inline constexpr int64_t kUsualPageSize = 1000;
// One listing of the sweep covers at most this many partitions with objects, each a look at the
// ledger.
inline constexpr int kMostPartitionsSwept = 250;
// Where ranges cannot be listed, a whole day, month or year is if it has at most this many pages.
inline constexpr int kMostPagesInAUnit = 4;

// The list requests that sweeping one period takes, on average. It has `keys` in all of its
// `roots`.
double SweepPagesPerPeriod(double keys, double roots, double page_size, bool lists_ranges);

// The sweep lists whatever has waited longest for its age. So every partition waits the same share
// of its age, and that share grows only with the logarithm of history.
struct SweepModel {
  // How long a file can wait that arrives `age` after its period.
  absl::Duration WaitAt(absl::Duration age) const;
  // The least `sweep` that keeps that within a quarter of the age, or to the next run.
  int64_t PagesNeeded() const;
  // What a run spends on average, `every` included.
  double PagesSpent() const;
  // What `every` adds to a run.
  double PagesForEvery() const;

  double pages_per_period = 1;
  absl::Duration period;
  // The ages that are swept.
  absl::Duration youngest;
  absl::Duration oldest;
  // Between runs, and the settings `sweep` and `sweep_every`.
  absl::Duration interval;
  double pages = 0;
  std::optional<absl::Duration> every;
};

}  // namespace partingest
