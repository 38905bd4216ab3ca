#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/schedule/listed_times.h"
#include "engine/schedule/partition_lister.h"

namespace partingest {

// Loads the closed partitions that no routine run has listed: those since the last run, after an
// outage, and those back to the start, on a first run. It lists them as ranges, so a long empty
// stretch costs no request and no ledger row for each period.
class CatchUp {
 public:
  // All outlive it. It widens `schedule` and `listed` as it goes.
  CatchUp(RunContext& context, Worker& worker, PartitionLister& lister, ScheduleNote& schedule,
          ListedTimes& listed);

  // `window` has been dealt with up to `reached`.
  absl::Status Run(const PartitionRange& window, const Partition& reached);

  // If it went back to the start: since when there has been no gap of a year in the data.
  std::optional<absl::Time> steady_since() const { return steady_since_; }

 private:
  struct Loaded {
    // The earliest partition with data.
    std::optional<Partition> first_found;
    // Every partition has been dealt with, or the ledger now has it as unfinished.
    bool settled = true;
  };

  absl::Status Forward(const PartitionRange& window, const Partition& reached);
  absl::Status Backward();
  // How much time one scan should cover.
  absl::Duration Stride() const;
  // With `from_first_found`, what lies before the earliest data is no part of the pipeline's range.
  absl::StatusOr<Loaded> Load(const PartitionRange& range, bool from_first_found);
  void AddEmpty(const PartitionRange& gap, const Scan& scan, std::set<Partition>& partitions) const;
  void NoteGaps(const std::vector<Partition>& found, const Partition& next, const Scan& scan);

  RunContext& context_;
  Worker& worker_;
  PartitionLister& lister_;
  const Layout& layout_;
  ScheduleNote& schedule_;
  ListedTimes& listed_;
  std::optional<double> keys_per_period_;
  std::optional<absl::Time> steady_since_;
};

// Moves the start back to a partition that has turned up before it, with a warning that names `key`
// if it lies far back.
void ExtendStart(RunContext& context, ScheduleNote& schedule, const Partition& partition,
                 const std::string& key);

}  // namespace partingest
