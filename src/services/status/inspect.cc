#include "partingest/inspect.h"

#include <algorithm>

#include "model/layout/ranges.h"
#include "partingest/layout.h"
#include "services/status/coverage.h"
#include "services/status/days.h"
#include "state/history.h"
#include "state/ledger_view.h"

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
  return PartitionsBetween(layout, from.first, to.last);
}

void FindOldestCheck(const Coverage& coverage, const std::vector<PartitionFacts>& known,
                     std::optional<absl::Time> expiry, Freshness& freshness) {
  const std::string first_kept = expiry ? coverage.layout().At(*expiry).label : "";
  for (const PartitionFacts& facts : known) {
    const std::string& label = facts.record.label;
    const std::optional<absl::Time>& listed_at = facts.summary.listed_at;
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
  // One read, so that `revision` is never ahead of what the partitions show.
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionFacts> known,
                              LedgerView(ledger, options.name).Partitions({}));
  PipelineStatus status;
  for (const PartitionFacts& facts : known) {
    status.revision = std::max(status.revision, facts.record.revision);
  }
  PARTINGEST_ASSIGN_OR_RETURN(const auto partitions,
                              PartitionsAskedFor(coverage.layout(), query, known));
  status.partitions = StatusOfEach(partitions, known);
  if (query.changed_since) {
    std::erase_if(status.partitions, [&](const PartitionStatus& partition) {
      return partition.revision <= *query.changed_since;
    });
  }

  PARTINGEST_ASSIGN_OR_RETURN(const Days days, Days::Of(coverage, known));
  status.days = days.TouchedBy(status.partitions);
  PARTINGEST_ASSIGN_OR_RETURN(const RunTotalsByKind runs, ReadRunTotals(ledger, options.name));
  std::optional<absl::Time> expiry;
  if (query.now && options.source.retention) expiry = *query.now - *options.source.retention;
  status.freshness = FreshnessOf(coverage, known, runs, expiry);
  status.freshness.complete_through = days.CompleteThrough();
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
