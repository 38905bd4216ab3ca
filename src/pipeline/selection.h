#pragma once

// Which partitions each kind of run covers.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/partition_task.h"
#include "pipeline/scan.h"

namespace partingest {

absl::Status RoutineRun(RunContext& context, Worker& worker);
absl::Status RangeRun(RunContext& context, Worker& worker, const PartitionRange& range);
absl::Status KeysRun(RunContext& context, Worker& worker, std::span<const std::string> keys);
absl::Status ReplayRun(RunContext& context, Worker& worker);
// Fills in all of `found` but its report.
absl::Status ReconcileRun(RunContext& context, Worker& worker,
                          const std::optional<PartitionRange>& range, Reconciliation& found);

absl::StatusOr<Partition> PartitionLabelled(const Layout& layout, const std::string& label);

// kInvalidArgument names the end that is wrong.
absl::StatusOr<PartitionRange> ResolveRange(const Layout& layout, const DateRange& range);

// Empty if `first` comes after `last`.
std::vector<Partition> PartitionsBetween(const Layout& layout, const Partition& first,
                                         const Partition& last);

// source.start and source.end, where they are set.
struct SourceBounds {
  static absl::StatusOr<SourceBounds> Of(const PipelineParts& parts);

  bool Holds(const Partition& partition) const {
    return (!start || partition >= *start) && (!end || partition <= *end);
  }

  std::optional<Partition> start;
  std::optional<Partition> end;
};

// The scan that a dated layout needs when no prefix narrows it to one partition; otherwise null.
absl::StatusOr<std::unique_ptr<Scan>> ScanIfNeeded(RunContext& context);

// A task that lists the partition, or replays `scan` if there is one.
PartitionTask WholeTask(const Partition& partition, const Scan* scan);

}  // namespace partingest
