#include "engine/load/pass.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "engine/commit/evolve.h"
#include "fmt/format.h"

namespace partingest {

Pass::Pass(const Setup& setup)
    : setup_(setup),
      context_(setup.session.context),
      writer_(setup.writer),
      summary_(writer_.facts().summary),
      known_before_(summary_.objects + summary_.failed),
      queue_(setup.session.reader, writer_.spec(), setup.partition, setup.order),
      resting_(setup.backs_off && summary_.retry_at > context_.began()) {
  summary_.overdue = false;
}

absl::StatusOr<std::vector<Candidate>> Pass::JudgeListed(std::span<const ObjectInfo> page) {
  if (!context_.options().source.manifest.empty()) {
    for (const ObjectInfo& object : page) {
      const std::optional<KeyMatch> match = context_.spec().layout.Match(object.key);
      if (match) folders_.insert(object.key.substr(0, match->length));
    }
  }
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<Candidate> candidates,
                              Judge(context_, setup_.partition, page, setup_.reprocess));
  uploads_ += std::ssize(page) - std::ssize(candidates);
  for (Candidate& candidate : candidates) {
    listed_known_ += candidate.counts_as_known() ? 1 : 0;
    if (resting_ && candidate.verdict == Candidate::kRetry &&
        candidate.known->state == ObjectState::kUnreadable) {
      candidate.verdict = Candidate::kStillFailed;
    }
  }
  return candidates;
}

absl::Status Pass::Read(Candidate&& candidate) {
  queue_.Push(candidate.object, /*replaces=*/candidate.verdict == Candidate::kChanged);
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
  PARTINGEST_RETURN_IF_ERROR(NoteFields(candidate, result));
  RefuseIfUseless(candidate, result);
  ObjectRecord record = RecordOf(context_, candidate, result, summary_.had_closed);
  unreadable_ = unreadable_ || record.state == ObjectState::kUnreadable;
  WarnOf(candidate, record);
  for (const std::string& warning : result.counts.warnings) {
    context_.log().WarnOnce(record.key, warning);
  }
  setup_.session.columns.Add(result.filled);
  return Take(candidate, std::move(record), std::move(result));
}

absl::Status Pass::NoteFields(const Candidate& candidate, const ReadResult& result) {
  if (result.counts.fields == nullptr) return absl::OkStatus();
  const internal::Day day =
      context_.spec().layout.period() == Period::kAll
          ? internal::DayOfMicros(absl::ToUnixMicros(candidate.object.modified))
          : internal::DayOfLabel(setup_.partition.label);
  // Objects take turns between decoders, each with a copy of its own.
  const auto& [last, last_day] = last_fields_;
  if (last == nullptr || day != last_day || *last != *result.counts.fields) {
    last_fields_ = {result.counts.fields, day};
    PARTINGEST_RETURN_IF_ERROR(setup_.session.fields.Add(*result.counts.fields, day));
  }
  if (!context_.options().records.evolve) return absl::OkStatus();
  return Evolve(setup_.session, writer_.spec(), result.counts);
}

void Pass::WarnOf(const Candidate& candidate, const ObjectRecord& record) {
  RunLog& log = context_.log();
  if (IsFailure(record.state)) {
    log.Write(LogEvent::kWarning, "object_failed",
              {{"key", record.key}, {"reason", record.reason}});
  } else if (record.state == ObjectState::kLoaded && record.records == 0 &&
             candidate.may_have_rows() && context_.spec().table.mode == Mode::kAppend) {
    log.Warn(fmt::format("{} is now empty, so its rows are removed", record.key));
  }
  const std::string_view ending = context_.spec().filter.DoubtfulEnding(record.key);
  if (!ending.empty()) {
    log.Warn(fmt::format(
        R"(files that end in "{0}" are read as data. If they are unfinished uploads they will load )"
        R"(twice: add "*{0}" to source.exclude. If they are data, add it to source.include)",
        ending));
  }
}

void Pass::Tally(const Candidate& candidate, const ObjectRecord& record, const ReadResult& result) {
  summary_.Count(record, 1);
  standing_.objects_failed += IsFailure(record.state) ? 1 : 0;
  standing_.objects_skipped += record.state == ObjectState::kDismissed ? 1 : 0;
  unflushed_.objects_ingested += record.state == ObjectState::kLoaded ? 1 : 0;
  unflushed_.records_read += record.records;
  unflushed_.records_rejected += record.rejects;
  unflushed_.records_misplaced += record.misplaced;
  unflushed_.records_filtered += result.counts.filtered;
  unflushed_.records_erased += result.counts.erased;
  unflushed_.values_rescued += result.counts.rescued;
  AddUndeclaredFields(result.counts.undeclared_fields, unflushed_);
  if (!candidate.known && record.late) {
    ++summary_.late;
    AddToReport({.objects_late = 1, .late = {record.key}}, unflushed_);
  } else if (candidate.verdict == Candidate::kChanged) {
    AddToReport({.objects_changed = 1, .changed = {record.key}}, unflushed_);
  }
}

// The longer a fault has stood, the longer routine runs leave it alone.
void Pass::NoteFaults(const ListingResult& listed) {
  constexpr absl::Duration kLongestRest = absl::Hours(6);
  // What was complete stays so: nothing says that it has changed.
  if (!listed.fault.ok() && !summary_.closed) summary_.unlisted = internal::Message(listed.fault);
  if (listed.whole) summary_.unlisted.clear();
  if (resting_) return;
  if (unreadable_ || !summary_.unlisted.empty()) {
    const absl::Time now = context_.began();
    summary_.fault_since = std::min(summary_.fault_since.value_or(now), now);
    summary_.retry_at = now + std::min((now - *summary_.fault_since) / 8, kLongestRest);
  } else if (listed.whole) {
    summary_.fault_since = summary_.retry_at = std::nullopt;
  }
}

void Pass::Conclude(const ListingResult& listed) {
  standing_.objects_ignored = listed.ignored + uploads_;
  NoteFaults(listed);
  if (moved_ || cut_short_ || !listed.fault.ok()) return;
  if (listed.whole) {
    summary_.vanished = VanishedOf(context_, setup_.partition, known_before_ - listed_known_);
  }
  const SourceOptions& source = context_.options().source;
  const absl::Time deadline = setup_.partition.end + source.lateness;
  if (listed.whole && ClosedTooSoon(context_, setup_.partition, summary_))
    summary_.closed = summary_.had_closed = false;
  if (listed.whole) summary_.listed_at = context_.began();
  if (listed.whole && setup_.stamp != nullptr) summary_.backfill = *setup_.stamp;
  if (!source.manifest.empty() && (listed.whole || listed.met_manifest)) {
    ending_ = Ending{.listed = listed, .folders = std::move(folders_)};
  }
  if (!listed.whole || context_.spec().layout.period() == Period::kAll) return;

  // By when the run began, not ended: an object can arrive behind a listing that is under way.
  bool closes = context_.began() >= deadline;
  const bool overdue = closes;
  if (!source.marker.empty() && summary_.all_objects() > 0) {
    // A prefix with nothing in it may be a producer that has not begun, and a period that is
    // restated gets a marker each time: there the clock decides.
    const bool early = listed.every_prefix_marked && source.latest == Latest::kAll;
    closes = (closes || early) && ClosedByMarkers(listed);
  }
  summary_.overdue = overdue && !saw_markers_;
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
