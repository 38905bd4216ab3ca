#include "partingest/inspect.h"

#include <algorithm>

#include "model/layout/ranges.h"
#include "partingest/layout.h"
#include "services/status/coverage.h"
#include "services/status/days.h"
#include "state/history.h"
#include "state/ledger_view.h"
#include "state/sweep_map.h"

namespace partingest {
namespace {

// The query's partitions. An end that it leaves open is the ledger's.
absl::StatusOr<std::vector<Partition>> PartitionsAskedFor(
    const Layout& layout, const StatusQuery& query, const std::vector<PartitionFacts>& known) {
  if (!query.from.empty() && !query.to.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto range, ResolveRange(layout, {query.from, query.to}));
    return PartitionsBetween(layout, range.first, range.last);
  }
  const std::string& given = query.from.empty() ? query.to : query.from;
  if (known.empty() && given.empty()) return std::vector<Partition>();
  const bool open_from = query.from.empty() && !known.empty();
  const bool open_to = query.to.empty() && !known.empty();
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange from,
                              layout.Resolve(open_from ? known.front().record.label : given));
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange to,
                              layout.Resolve(open_to ? known.back().record.label : given));
  std::vector<Partition> partitions;
  if (from.first > to.last) return partitions;
  partitions.push_back(from.first);
  const auto go_to = [&](const Partition& next) {
    if (next.begin - partitions.back().end > kLongestUsualGap) partitions.push_back(next);
    while (partitions.back() < next) partitions.push_back(layout.Next(partitions.back()));
  };
  for (const PartitionFacts& facts : known) {
    if (facts.record.label >= to.last.label) break;
    PARTINGEST_ASSIGN_OR_RETURN(const Partition next,
                                PartitionLabelled(layout, facts.record.label));
    go_to(next);
  }
  go_to(to.last);
  return partitions;
}

// Every partition's record, but for the inside of a very long run of empty ones, which a ledger can
// have from a folder with a wrong date.
absl::StatusOr<std::vector<PartitionFacts>> ReadKnown(const LedgerView& view) {
  constexpr size_t kMostEmptyKept = 20'000;
  std::vector<PartitionFacts> known;
  size_t empty = 0;
  PARTINGEST_RETURN_IF_ERROR(view.ForEachPartition({}, [&](PartitionFacts& facts) {
    empty = facts.state() == PartitionState::kEmpty ? empty + 1 : 0;
    if (empty >= kMostEmptyKept)
      known.resize(known.size() - (empty == kMostEmptyKept ? empty - 2 : 1));
    known.push_back(std::move(facts));
    return absl::OkStatus();
  }));
  return known;
}

void PredictWaits(const Coverage& coverage, const SourceOptions& source, PipelineStatus& status) {
  const std::optional<SweepModel> model =
      ModelOf(coverage.sweep(), source, coverage.layout().period());
  if (!model || model->interval < kShortestSchedule) return;
  status.sweep_needed = model->PagesNeeded();
  for (absl::Duration age = std::max(model->youngest, model->period); age < 2 * model->oldest;
       age *= 2) {
    const absl::Duration shown = std::min(age, model->oldest);
    if (model->oldest > model->youngest)
      status.sweep_waits.push_back({shown, model->WaitAt(shown)});
  }
}

void FindOldestCheck(const Coverage& coverage, const std::vector<PartitionFacts>& known,
                     std::optional<absl::Time> expiry, Freshness& freshness) {
  const std::string first_kept = expiry ? coverage.layout().At(*expiry).label : "";
  for (const PartitionFacts& facts : known) {
    const std::string& label = facts.record.label;
    const absl::StatusOr<Partition> partition = PartitionLabelled(coverage.layout(), label);
    const std::optional<absl::Time> listed_at =
        partition.ok() ? coverage.ListedAt(*partition, facts) : std::nullopt;
    if (!facts.finished() || !listed_at || !coverage.Holds(label) || label < first_kept) continue;
    if (!freshness.oldest_check || *listed_at < *freshness.oldest_check) {
      freshness.oldest_check = listed_at;
      freshness.oldest_check_partition = label;
    }
  }
}

Freshness FreshnessOf(const Coverage& coverage, const std::vector<PartitionFacts>& known,
                      const RunTotalsByKind& runs, std::optional<absl::Time> expiry) {
  Freshness freshness;
  for (const auto& [kind, totals] : runs) {
    freshness.last_success = std::max(freshness.last_success, totals.last_success);
  }
  for (const PartitionFacts& facts : known) {
    freshness.last_commit = std::max(freshness.last_commit, facts.summary.changed_at);
    if (facts.state() == PartitionState::kComplete) freshness.newest_complete = facts.record.label;
  }
  FindOldestCheck(coverage, known, expiry, freshness);
  // A full scan checks every partition, and leaves no trace in those that have not changed.
  if (const auto routine = runs.find("run");
      freshness.oldest_check && coverage.layout().NeedsFullScan() && routine != runs.end()) {
    freshness.oldest_check = std::max(freshness.oldest_check, routine->second.last_success);
  }
  return freshness;
}

}  // namespace

absl::StatusOr<PipelineStatus> ReadStatus(const PipelineOptions& options, Ledger& ledger,
                                          const StatusQuery& query) {
  PARTINGEST_ASSIGN_OR_RETURN(const Coverage coverage, Coverage::Read(options, ledger));
  // First, so that `revision` is never ahead of what the partitions show.
  const LedgerView view(ledger, options.name);
  PipelineStatus status;
  PARTINGEST_ASSIGN_OR_RETURN(status.revision, view.LatestRevision());
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionFacts> known, ReadKnown(view));
  PARTINGEST_ASSIGN_OR_RETURN(const auto partitions,
                              PartitionsAskedFor(coverage.layout(), query, known));
  status.partitions = coverage.StatusOfEach(partitions, known);
  std::optional<absl::Time> expiry;
  if (query.now && options.source.retention) expiry = *query.now - *options.source.retention;
  for (size_t i = 0; i < partitions.size(); ++i) {
    if (partitions[i].end < expiry) status.partitions[i].objects_vanished = 0;
  }
  if (query.changed_since) {
    std::erase_if(status.partitions, [&](const PartitionStatus& partition) {
      return partition.revision <= *query.changed_since;
    });
  }

  PARTINGEST_ASSIGN_OR_RETURN(const Days days, Days::Of(coverage, known, status.partitions));
  status.days = days.TouchedBy(status.partitions);
  PARTINGEST_ASSIGN_OR_RETURN(const RunTotalsByKind runs, ReadRunTotals(ledger, options.name));
  status.freshness = FreshnessOf(coverage, known, runs, expiry);
  status.freshness.complete_through = days.CompleteThrough(coverage);
  PredictWaits(coverage, options.source, status);
  return status;
}

absl::Status ForEachReject(const PipelineOptions& options, Ledger& ledger,
                           absl::FunctionRef<absl::Status(const Reject&)> visit) {
  const LedgerView view(ledger, options.name);
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionFacts> partitions, view.Partitions({}));
  for (const PartitionFacts& facts : partitions) {
    if (facts.summary.rejects == 0) continue;
    PARTINGEST_RETURN_IF_ERROR(view.ForEachReject(facts.record.label, visit));
  }
  return absl::OkStatus();
}

absl::Status ForEachFailure(const PipelineOptions& options, Ledger& ledger,
                            absl::FunctionRef<absl::Status(const Failure&)> visit) {
  const LedgerView view(ledger, options.name);
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionFacts> partitions,
                              view.Partitions({.unfinished = true}));
  for (const PartitionFacts& facts : partitions) {
    PARTINGEST_RETURN_IF_ERROR(view.ForEachFailure(facts, visit));
  }
  return absl::OkStatus();
}

}  // namespace partingest
