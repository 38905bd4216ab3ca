#include "services/status/coverage.h"

#include <algorithm>

#include "model/layout/ranges.h"
#include "state/sweep_map.h"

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
          .changed_at = summary.changed_at,
          .objects_vanished = summary.vanished};
}

}  // namespace

std::vector<PartitionStatus> Coverage::StatusOfEach(std::span<const Partition> partitions,
                                                    std::span<const PartitionFacts> known) const {
  std::vector<PartitionStatus> statuses;
  statuses.reserve(partitions.size());
  for (const Partition& partition : partitions) {
    const auto found = std::ranges::partition_point(
        known, [&](const PartitionFacts& facts) { return facts.record.label < partition.label; });
    const bool seen = found != known.end() && found->record.label == partition.label;
    statuses.push_back(seen ? StatusFrom(*found) : PartitionStatus{.partition = partition.label});
    if (!seen && Listed(partition.label)) statuses.back().state = PartitionState::kEmpty;
    statuses.back().listed_at =
        seen ? ListedAt(partition, *found) : LastSwept(sweep_, partition.begin);
    if (!seen && !Listed(partition.label)) statuses.back().listed_at.reset();
    // No run has judged it under the present source.min_objects yet.
    if (seen && found->finished() && Holds(partition.label) &&
        !found->summary.shortfall_dismissed && found->summary.all_objects() < min_objects_) {
      statuses.back().state = PartitionState::kFailed;
    }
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
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(source));
  Coverage coverage(layout);
  coverage.min_objects_ = source.min_objects;
  const LedgerView view(ledger, options.name);
  PARTINGEST_ASSIGN_OR_RETURN(const Note schedule, view.ReadNote<ScheduleNote>());
  PARTINGEST_ASSIGN_OR_RETURN(const Note sweep, view.ReadNote<SweepNote>());
  coverage.schedule_ = schedule.document;
  coverage.sweep_ = sweep.document;
  if (source.start.empty()) {
    coverage.behind_ = schedule.document.behind;
    if (!coverage.behind_) coverage.start_ = schedule.document.start;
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

std::optional<absl::Time> Coverage::ListedAt(const Partition& partition,
                                             const PartitionFacts& facts) const {
  if (!facts.finished()) return facts.summary.listed_at;
  return std::max(facts.summary.listed_at, LastSwept(sweep_, partition.begin));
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
