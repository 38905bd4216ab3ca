#include "services/status/coverage.h"

#include <algorithm>

#include "model/layout/ranges.h"

namespace partingest {
namespace {

PartitionStatus StatusFrom(const PartitionFacts& facts) {
  const PartitionSummary& summary = facts.summary;
  return {.partition = facts.record.label,
          .state = facts.state(),
          .revision = facts.record.revision,
          .objects = summary.objects,
          .bytes = summary.bytes,
          .records = summary.records,
          .records_rejected = summary.rejects,
          .records_misplaced = summary.misplaced,
          .objects_failed = summary.failed,
          .objects_late = summary.late,
          .listed_at = summary.listed_at,
          .changed_at = summary.changed_at};
}

}  // namespace

std::vector<PartitionStatus> StatusOfEach(std::span<const Partition> partitions,
                                          std::span<const PartitionFacts> known) {
  std::vector<PartitionStatus> statuses;
  statuses.reserve(partitions.size());
  for (const Partition& partition : partitions) {
    const auto found = std::ranges::partition_point(
        known, [&](const PartitionFacts& facts) { return facts.record.label < partition.label; });
    const bool seen = found != known.end() && found->record.label == partition.label;
    statuses.push_back(seen ? StatusFrom(*found) : PartitionStatus{.partition = partition.label});
  }
  return statuses;
}

PartitionState CombinedState(std::span<const PartitionStatus> partitions) {
  using enum PartitionState;
  const auto count = [&](PartitionState state) {
    return std::ranges::count(partitions, state, &PartitionStatus::state);
  };
  if (count(kFailed) > 0) return kFailed;
  if (count(kUnseen) == std::ssize(partitions)) return kUnseen;
  if (count(kUnseen) + count(kOpen) > 0) return kOpen;
  return count(kComplete) > 0 ? kComplete : kEmpty;
}

absl::StatusOr<Coverage> Coverage::Read(const PipelineOptions& options, Ledger& ledger) {
  const SourceOptions& source = options.source;
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, Layout::Parse(source.layout, source.timezone));
  Coverage coverage(layout);
  if (source.start.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const Note schedule,
                                LedgerView(ledger, options.name).ReadNote<ScheduleNote>());
    coverage.start_ = schedule.document.start;
  } else {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange start, layout.Resolve(source.start));
    coverage.start_ = start.first.label;
  }
  if (!source.end.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange end, layout.Resolve(source.end));
    coverage.end_ = end.last.label;
  }
  return coverage;
}

std::vector<PartitionStatus> Coverage::Deciding(const PartitionRange& range,
                                                std::span<const PartitionFacts> known) const {
  std::vector<PartitionStatus> partitions =
      StatusOfEach(PartitionsBetween(layout_, range.first, range.last), known);
  if (!Overlaps(range)) return partitions;
  std::erase_if(partitions, [&](const PartitionStatus& partition) {
    return partition.state == PartitionState::kUnseen && !Holds(partition.partition);
  });
  return partitions;
}

}  // namespace partingest
