#pragma once

// How a known set of partitions is listed: small neighbours together, and large ones each by
// itself.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/load/partition_task.h"
#include "engine/schedule/scan.h"

namespace partingest {

// One scan holds about this many keys at most, so that loading begins soon.
inline constexpr double kKeysInAScan = 1'000'000;

class PartitionLister {
 public:
  // `context` outlives it. For a layout that needs it, this lists all history at once.
  static absl::StatusOr<PartitionLister> Begin(RunContext& context);

  // That listing of all history; otherwise null.
  const Scan* full_scan() const { return full_scan_.get(); }

  // About how many keys a period has, by the last scan or else by the ledger. Nothing if neither
  // says.
  std::optional<double> keys_per_period() const { return keys_; }
  void LearnFrom(std::span<const PartitionFacts> known);

  // A task for each of `partitions`, which are in order. They last until the next call.
  absl::StatusOr<std::vector<PartitionTask>> TasksFor(std::span<const Partition> partitions);

  // How many of `partitions`, from the first, one call of TasksFor should take. The next such call
  // must be for some of them.
  absl::StatusOr<size_t> ShareOf(std::span<const Partition> partitions);

  // Worker::Do, and then the second listing of those that markers and manifests want one of.
  absl::Status Do(Worker& worker, std::vector<PartitionTask> tasks,
                  std::vector<TaskOutcome>& outcomes);

 private:
  explicit PartitionLister(RunContext& context) : context_(&context) {}

  // The keys of a period, by one page from the start of a range.
  absl::StatusOr<double> KeysByALook(const PartitionRange& range);

  RunContext* context_;
  std::unique_ptr<Scan> full_scan_;
  std::unique_ptr<Scan> scan_;
  // That page, if it was the whole range, until TasksFor takes it.
  std::unique_ptr<Scan> look_;
  std::optional<double> keys_;
};

}  // namespace partingest
