#include "state/ledger_view.h"

#include "base/count_text.h"
#include "fmt/format.h"

namespace partingest {

absl::StatusOr<PartitionFacts> LedgerView::Partition(const std::string& label) const {
  PARTINGEST_ASSIGN_OR_RETURN(auto found, Partitions({.first = label, .last = label}));
  if (found.empty()) return PartitionFacts{.record = {.label = label}};
  return std::move(found.front());
}

absl::StatusOr<std::vector<PartitionFacts>> LedgerView::Partitions(
    const PartitionQuery& query) const {
  PARTINGEST_ASSIGN_OR_RETURN(auto records, ledger_.ListPartitions(pipeline_, query));
  std::vector<PartitionFacts> partitions(records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    PARTINGEST_RETURN_IF_ERROR(internal::Annotate(Decode(records[i].summary, partitions[i].summary),
                                                  "partition " + records[i].label));
    partitions[i].record = std::move(records[i]);
  }
  return partitions;
}

absl::Status LedgerView::ForEachPartition(
    PartitionQuery query, absl::FunctionRef<absl::Status(PartitionFacts&)> visit) const {
  query.limit = 1000;
  for (std::string done;; query.first = done) {
    PARTINGEST_ASSIGN_OR_RETURN(auto page, Partitions(query));
    for (PartitionFacts& facts : page) {
      if (std::exchange(done, facts.record.label) != facts.record.label) {
        PARTINGEST_RETURN_IF_ERROR(visit(facts));
      }
    }
    if (page.size() < query.limit) return absl::OkStatus();
  }
}

absl::StatusOr<int64_t> LedgerView::LatestRevision() const {
  PARTINGEST_ASSIGN_OR_RETURN(const auto latest,
                              ledger_.ListPartitions(pipeline_, {.revised_after = 0, .limit = 1}));
  return latest.empty() ? 0 : latest.front().revision;
}

absl::Status LedgerView::ForEachObject(
    const std::string& partition, ObjectQuery::Filter filter,
    absl::FunctionRef<absl::Status(const ObjectRecord&)> visit) const {
  ObjectQuery query{.partition = partition, .filter = filter};
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto page, ledger_.ListObjects(pipeline_, query));
    for (const ObjectRecord& record : page) PARTINGEST_RETURN_IF_ERROR(visit(record));
    if (page.size() < query.limit) return absl::OkStatus();
    query.after_key = page.back().key;
  }
}

absl::Status LedgerView::ForEachReject(const std::string& partition,
                                       absl::FunctionRef<absl::Status(const Reject&)> visit) const {
  RejectQuery query{.partition = partition};
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto page, ledger_.ListRejects(pipeline_, query));
    for (const Reject& reject : page) PARTINGEST_RETURN_IF_ERROR(visit(reject));
    if (page.size() < query.limit) return absl::OkStatus();
    query.after_key = page.back().key;
    query.after_row = page.back().row;
  }
}

absl::Status LedgerView::ForEachFailure(
    const PartitionFacts& partition, absl::FunctionRef<absl::Status(const Failure&)> visit) const {
  const std::string& label = partition.record.label;
  if (!partition.summary.refusal.empty()) {
    PARTINGEST_RETURN_IF_ERROR(visit({.partition = label, .reason = partition.summary.refusal}));
  }
  const PartitionSummary& summary = partition.summary;
  const std::string wait =
      summary.retry_at > summary.fault_since
          ? absl::FormatTime(
                " (routine runs try again from %Y-%m-%dT%H:%M:%SZ, and `run --date` at once)",
                *summary.retry_at, absl::UTCTimeZone())
          : "";
  if (!summary.unlisted.empty()) {
    PARTINGEST_RETURN_IF_ERROR(
        visit({.partition = label,
               .reason = "a part of it cannot be listed: " + summary.unlisted + wait}));
  }
  if (summary.falls_short()) {
    const std::string reason = fmt::format(
        "it closed with {}, and source.min_objects is {}; if no more will come, dismiss {}",
        FormatCount(summary.all_objects(), "object"), summary.min_objects, label);
    PARTINGEST_RETURN_IF_ERROR(visit({.partition = label, .reason = reason}));
  }
  const ManifestState& manifest = partition.summary.manifest;
  for (const ManifestMismatch& mismatch : manifest.mismatches) {
    PARTINGEST_RETURN_IF_ERROR(
        visit({.partition = label, .key = mismatch.key, .reason = mismatch.reason}));
  }
  if (manifest.more > 0 && !manifest.mismatches.empty()) {
    const std::string reason = std::to_string(manifest.more) +
                               " more entries disagree with the manifest; to accept all, dismiss " +
                               label;
    PARTINGEST_RETURN_IF_ERROR(visit({.partition = label, .reason = reason}));
  }
  if (partition.summary.failed == 0) return absl::OkStatus();
  return ForEachObject(label, ObjectQuery::kFailed, [&](const ObjectRecord& record) {
    return visit(
        {.partition = label,
         .key = record.key,
         .reason = record.reason + (record.state == ObjectState::kUnreadable ? wait : "")});
  });
}

}  // namespace partingest
