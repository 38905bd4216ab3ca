#include "engine/load/sharing.h"

#include "base/fingerprint.h"

namespace partingest {
namespace {

uint64_t ListingTerms(const RunContext& context) {
  return Fingerprint()
      .Add(std::to_string(context.spec().scope))
      .Add(context.run().force ? "force" : "")
      .value();
}

uint64_t ReprocessTerms(const RunContext& context) {
  return Fingerprint()
      .Add(std::to_string(ListingTerms(context)))
      .Add(std::to_string(context.spec().settings))
      .Add(context.options().records.order_by)
      .Add(std::to_string(static_cast<int>(context.reprocess())))
      .value();
}

}  // namespace

Sharing::Sharing(const RunContext& context)
    : context_(context),
      listing_terms_(ListingTerms(context)),
      reprocess_terms_(ReprocessTerms(context)) {}

absl::StatusOr<Sharing> Sharing::Join(const RunContext& context, const PartitionRange& range) {
  const LedgerView view = context.view();
  Sharing sharing(context);
  PARTINGEST_ASSIGN_OR_RETURN(Note note, view.ReadNote<BackfillNote>());
  // After a reset the count must begin above the rounds that a surviving worker can still stamp.
  if (note.stored.empty()) note.document.round = absl::ToUnixMicros(context.clock().Now());
  sharing.round_ = ++note.document.round;
  // Whoever wins a race for the note has begun this very round, which serves as well.
  PARTINGEST_RETURN_IF_ERROR(view.WriteNote(note).status());
  if (context.reprocess() == Reprocess::kNone) return sharing;
  PARTINGEST_ASSIGN_OR_RETURN(
      const auto known, view.Partitions({.first = range.first.label, .last = range.last.label}));
  for (const PartitionFacts& facts : known) {
    sharing.reprocessed_[facts.record.label] = facts.summary.backfill.reprocessed;
  }
  return sharing;
}

// It is enough that the other's reading ended after this backfill began: it gave the same rows.
Reprocess Sharing::ReprocessLeft(const PartitionFacts& facts) const {
  const BackfillStamp& stamp = facts.summary.backfill;
  const auto before = reprocessed_.find(facts.record.label);
  const bool since = stamp.reprocessed > (before == reprocessed_.end() ? 0 : before->second);
  return since && stamp.reprocess_terms == reprocess_terms_ ? Reprocess::kNone
                                                            : context_.reprocess();
}

bool Sharing::Done(const Partition& partition, const PartitionFacts& facts) const {
  const PartitionSummary& summary = facts.summary;
  if (summary.backfill.round < round_ || summary.backfill.listing_terms != listing_terms_ ||
      ReprocessLeft(facts) != Reprocess::kNone) {
    return false;
  }
  // Every worker tries and reports failures itself; and manifests are compared after the stamp.
  const SourceOptions& source = context_.options().source;
  if (facts.record.pending_commit != 0 || facts.state() == PartitionState::kFailed ||
      !source.manifest.empty()) {
    return false;
  }
  // One more listing may close it.
  return summary.closed ||
         (source.marker.empty() && context_.began() < partition.end + source.lateness);
}

absl::StatusOr<Sharing::Turn> Sharing::Begin(const PartitionFacts& facts, bool scanned) const {
  Turn turn{.reprocess = ReprocessLeft(facts), .stamp = facts.summary.backfill};
  turn.stamp.listing_terms = listing_terms_;
  turn.stamp.round = round_;
  // A run expands wildcards, or scans, only once: such a listing is as old as the run.
  if (!scanned && !context_.source().prefixes().listed_folders()) {
    PARTINGEST_ASSIGN_OR_RETURN(const Note note, context_.view().ReadNote<BackfillNote>());
    turn.stamp.round = note.document.round;
  }
  if (turn.reprocess != Reprocess::kNone) {
    turn.stamp.reprocess_terms = reprocess_terms_;
    ++turn.stamp.reprocessed;
  }
  return turn;
}

}  // namespace partingest
