#include "engine/load/candidates.h"

#include <algorithm>
#include <string_view>

#include "base/fingerprint.h"

namespace partingest {
namespace {

Candidate::Verdict VerdictOn(const Candidate& candidate, Reprocess reprocess, uint32_t settings) {
  if (!candidate.known) return Candidate::kNew;
  const ObjectRecord& known = *candidate.known;
  if (known.version != candidate.object.version) return Candidate::kChanged;
  switch (known.state) {
    case ObjectState::kUnreadable:
      return Candidate::kRetry;
    case ObjectState::kBadContent:
      return known.settings != settings || reprocess != Reprocess::kNone ? Candidate::kRetry
                                                                         : Candidate::kStillFailed;
    case ObjectState::kLoaded:
    case ObjectState::kDismissed:
      break;
  }
  const bool again =
      reprocess == Reprocess::kAll || (reprocess == Reprocess::kWithRejects && known.rejects > 0);
  return again ? Candidate::kReprocess : Candidate::kDone;
}

// Never below the key's previous one, so that a correction outranks what it corrects whatever its
// modified time; and frozen while the version or the bytes stay.
absl::Time RankTime(const Candidate& candidate, absl::Time modified, uint64_t digest) {
  if (!candidate.known) return modified;
  const ObjectRecord& known = *candidate.known;
  if (known.digest == digest ||
      (known.state == ObjectState::kLoaded && known.version == candidate.object.version)) {
    return known.rank_time;
  }
  return std::max(modified, known.rank_time);
}

}  // namespace

absl::StatusOr<std::vector<Candidate>> Judge(const RunContext& context, const Partition& partition,
                                             std::span<const ObjectInfo> page,
                                             Reprocess reprocess) {
  const PipelineSpec& spec = context.spec();
  PARTINGEST_RETURN_IF_ERROR(context.control().CheckStop());
  std::vector<std::string_view> keys;
  keys.reserve(page.size());
  for (const ObjectInfo& object : page) keys.push_back(object.key);
  PARTINGEST_ASSIGN_OR_RETURN(
      auto known, context.ledger().FindObjects(spec.options.name, partition.label, keys));
  std::vector<Candidate> candidates(page.size());
  for (size_t i = 0; i < page.size(); ++i) {
    candidates[i].object = page[i];
    candidates[i].known = std::move(known[i]);
    candidates[i].verdict = VerdictOn(candidates[i], reprocess, spec.settings);
  }
  // A name that an earlier setting admitted stays data, or its changes would be missed.
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return !candidate.known && spec.filter.IsUnfinishedUpload(candidate.object.key);
  });
  return candidates;
}

void RefuseIfUseless(const Candidate& candidate, ReadResult& result) {
  const DecodeCounts& counts = result.counts;
  if (result.outcome != ReadResult::kAccepted || counts.rejects == 0 ||
      counts.rejects < counts.records || !candidate.may_have_rows()) {
    return;
  }
  result = {.outcome = ReadResult::kBadContent,
            .reason = "it has no usable record, so the rows of its earlier version stay; " +
                      result.first_reject};
}

ObjectRecord RecordOf(const RunContext& context, const Candidate& candidate,
                      const ReadResult& result, bool had_closed) {
  const ObjectInfo& object = candidate.object;
  ObjectRecord record{.key = object.key,
                      .version = object.version,
                      .size = static_cast<int64_t>(object.size),
                      .modified = absl::FromUnixMicros(absl::ToUnixMicros(object.modified)),
                      .late = candidate.known ? candidate.known->late : had_closed,
                      .settings = context.spec().settings};
  if (result.outcome == ReadResult::kAccepted) {
    record.rank_time = RankTime(candidate, record.modified, result.digest);
    record.digest = result.digest;
    record.loaded_at = absl::FromUnixMicros(absl::ToUnixMicros(context.began()));
    record.records = result.counts.records;
    record.rejects = result.counts.rejects;
    record.misplaced = result.misplaced;
    return record;
  }
  // A version that gave no rows leaves the ranking as it was.
  if (candidate.known) {
    record.rank_time = candidate.known->rank_time;
    record.digest = candidate.known->digest;
    record.loaded_at = candidate.known->loaded_at;
  }
  const bool retracted = result.outcome == ReadResult::kRetracted;
  record.reason = retracted ? kRetractedReason : result.reason;
  if (candidate.dismissed() || retracted) {
    record.state = ObjectState::kDismissed;
  } else if (result.outcome == ReadResult::kBadContent) {
    record.state = ObjectState::kBadContent;
  } else {
    record.state = ObjectState::kUnreadable;
  }
  return record;
}

int64_t VanishedOf(const RunContext& context, const Partition& partition, int64_t lacking) {
  if (context.Expired(partition)) return 0;
  return std::max<int64_t>(lacking, 0);
}

bool ClosedTooSoon(const RunContext& context, const Partition& partition,
                   const PartitionSummary& summary) {
  const SourceOptions& source = context.options().source;
  const bool by_clock =
      (source.marker.empty() && source.manifest.empty()) || summary.all_objects() == 0;
  return summary.closed && by_clock && summary.listed_at < partition.end + source.lateness;
}

uint64_t AddToSet(uint64_t set, const ObjectInfo& object) {
  return set + Fingerprint().Add(object.key).Add(object.version).value();
}

void Survey::Add(const Candidate& candidate) {
  const auto size = static_cast<int64_t>(candidate.object.size);
  done += candidate.verdict == Candidate::kDone ? 1 : 0;
  still_failed += candidate.verdict == Candidate::kStillFailed ? 1 : 0;
  known += candidate.counts_as_known() ? 1 : 0;
  missing += candidate.missing() ? 1 : 0;
  if (candidate.wanted()) {
    ++wanted;
    wanted_bytes += size;
  }
  if (!candidate.dismissed()) {
    ++current;
    current_bytes += size;
    current_set = AddToSet(current_set, candidate.object);
  }
}

Rebuild RebuildDecision(const RunContext& context, const Partition& partition,
                        const PartitionSummary& summary, const Survey& survey,
                        Reprocess reprocess) {
  // Once the partition has been complete, objects that go are the producer's retention.
  const bool differs =
      (!summary.had_completed || survey.restated) && survey.current_set != summary.built_set;
  bool needed = survey.wanted > 0 || (survey.current > 0 && (differs || summary.in_doubt));
  if (survey.current > 0 && survey.current_set == summary.refused_set) {
    needed = context.run().force || (reprocess != Reprocess::kNone && survey.wanted > 0);
  }
  if (!needed) return Rebuild::kNotNeeded;
  if (context.Expired(partition) && summary.rows > 0) {
    return survey.missing > 0 ? Rebuild::kExpired : Rebuild::kNotNeeded;
  }
  return survey.still_failed > 0 ? Rebuild::kBlocked : Rebuild::kDue;
}

}  // namespace partingest
