#include "engine/load/pass.h"

#include "absl/cleanup/cleanup.h"

namespace partingest {

Pass::Pass(const Setup& setup)
    : setup_(setup),
      context_(setup.session.context),
      writer_(setup.writer),
      summary_(writer_.facts().summary),
      queue_(setup.session.reader, setup.partition, setup.order) {}

absl::StatusOr<std::vector<Candidate>> Pass::JudgeListed(std::span<const ObjectInfo> page) {
  if (!context_.options().source.manifest.empty()) {
    for (const ObjectInfo& object : page) {
      const std::optional<KeyMatch> match = context_.spec().layout.Match(object.key);
      if (match) folders_.insert(object.key.substr(0, match->length));
    }
  }
  return Judge(context_, setup_.partition, page, setup_.reprocess);
}

absl::Status Pass::Read(Candidate&& candidate) {
  queue_.Push(candidate.object);
  reading_.push_back(std::move(candidate));
  while (queue_.full()) PARTINGEST_RETURN_IF_ERROR(TakeOldest());
  return absl::OkStatus();
}

absl::Status Pass::FinishReads() {
  while (!queue_.empty()) PARTINGEST_RETURN_IF_ERROR(TakeOldest());
  return absl::OkStatus();
}

absl::Status Pass::TakeOldest() {
  const Candidate& candidate = reading_.front();
  const absl::Cleanup taken = [this] { reading_.pop_front(); };
  PARTINGEST_ASSIGN_OR_RETURN(ReadResult result, queue_.Pop());
  if (result.outcome == ReadResult::kMoved && !setup_.last) {
    moved_ = true;
    return absl::OkStatus();
  }
  ObjectRecord record = RecordOf(context_, candidate, result, summary_.had_closed);
  if (IsFailure(record.state)) {
    context_.log().Write(LogEvent::kWarning, "object_failed",
                         {{"key", record.key}, {"reason", record.reason}});
  }
  return Take(candidate, std::move(record), std::move(result));
}

void Pass::Tally(const Candidate& candidate, const ObjectRecord& record, const ReadResult& result) {
  summary_.Count(record, 1);
  standing_.objects_failed += IsFailure(record.state) ? 1 : 0;
  standing_.objects_skipped += record.state == ObjectState::kDismissed ? 1 : 0;
  unflushed_.objects_ingested += record.state == ObjectState::kLoaded ? 1 : 0;
  unflushed_.records_read += record.records;
  unflushed_.records_rejected += record.rejects;
  unflushed_.records_misplaced += record.misplaced;
  AddUndeclaredFields(result.counts.undeclared_fields, unflushed_);
  if (!candidate.known && record.late) {
    ++summary_.late;
    AddToReport({.objects_late = 1, .late = {record.key}}, unflushed_);
  } else if (candidate.verdict == Candidate::kChanged) {
    AddToReport({.objects_changed = 1, .changed = {record.key}}, unflushed_);
  }
}

void Pass::Conclude(const ListingResult& listed) {
  standing_.objects_ignored = listed.ignored;
  if (moved_ || cut_short_) return;
  if (listed.checked_at) summary_.listed_at = listed.checked_at;
  if (listed.whole && setup_.stamp != nullptr) summary_.backfill = *setup_.stamp;
  const SourceOptions& source = context_.options().source;
  if (!source.manifest.empty() && (listed.whole || listed.checked_at)) {
    ending_ = Ending{.listed = listed, .folders = std::move(folders_)};
  }
  if (!listed.whole || context_.spec().layout.period() == Period::kAll) return;

  // By when the run began, not ended: an object can arrive behind a listing that is under way.
  bool closes = context_.began() >= setup_.partition.end + source.lateness;
  if (!source.marker.empty() && summary_.objects + summary_.failed + summary_.dismissed > 0) {
    // A prefix with nothing in it may be a producer that has not begun: the clock decides.
    closes = (closes || listed.every_prefix_marked) && ClosedByMarkers(listed);
  }
  if (ending_) {
    ending_->may_close = closes || source.marker.empty();
    return;
  }
  if (closes) summary_.closed = summary_.had_closed = true;
  summary_.had_completed = summary_.had_completed || summary_.state() == PartitionState::kComplete;
}

bool Pass::ClosedByMarkers(const ListingResult& listed) {
  if (listed.markers == 0) return false;
  if (listed.markers == summary_.markers) return summary_.markers_seen_at <= listed.began;
  summary_.markers = listed.markers;
  summary_.markers_seen_at = context_.clock().Now();
  saw_markers_ = true;
  return false;
}

absl::Status Pass::Flush() {
  PARTINGEST_RETURN_IF_ERROR(writer_.Flush(summary_));
  summary_.changed_at = writer_.facts().summary.changed_at;
  AddToReport(std::exchange(unflushed_, {}), done_);
  return absl::OkStatus();
}

}  // namespace partingest
