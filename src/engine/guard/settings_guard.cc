#include "engine/guard/settings_guard.h"

#include <string>

#include "engine/commit/binding.h"
#include "engine/guard/key_guard.h"
#include "engine/guard/merge_guard.h"
#include "engine/load/candidate.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest {
namespace {

// Under the settings that each partition was last listed and read with, for a ledger that has rows
// but no terms yet. Nothing if it has no rows.
absl::StatusOr<std::optional<TermsNote>> TermsFromEntries(const RunContext& context) {
  const PipelineSpec& spec = context.spec();
  TermsNote terms{.keys = spec.key_terms};
  PartitionRecord latest;
  PARTINGEST_RETURN_IF_ERROR(context.view().ForEachPartition({}, [&](const PartitionFacts& facts) {
    if (!facts.summary.had_rows) return absl::OkStatus();
    if (facts.summary.scope != spec.scope) terms.keys = 0;
    if (facts.record.revision >= latest.revision) latest = facts.record;
    return absl::OkStatus();
  }));
  if (latest.label.empty()) return std::nullopt;
  PARTINGEST_RETURN_IF_ERROR(context.view().ForEachObject(latest.label, ObjectQuery::kAll,
                                                          [&](const ObjectRecord& object) {
                                                            if (object.settings == spec.settings)
                                                              terms.merge = spec.merge_terms;
                                                            return absl::OkStatus();
                                                          }));
  PARTINGEST_ASSIGN_OR_RETURN(const Note binding, context.view().ReadNote<BindingNote>());
  terms.table_ahead = binding.document.had_rows;
  return terms;
}

absl::StatusOr<TermsNote> FirstTerms(RunContext& context, const SinkCalls& sink, bool marks) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto from_entries, TermsFromEntries(context));
  if (from_entries) return *from_entries;
  if (marks) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool has_own_rows, CheckTableIsOurs(context, sink));
    if (has_own_rows) return TermsNote{.table_ahead = true};
  }
  return TermsNote{.keys = context.spec().key_terms, .merge = context.spec().merge_terms};
}

// Whether the range may have rows that were not read with the present settings.
absl::StatusOr<bool> HasEarlierRows(const RunContext& context,
                                    const std::optional<PartitionRange>& range) {
  PartitionQuery query;
  if (range) query = {.first = range->first.label, .last = range->last.label};
  bool found = false;
  PARTINGEST_RETURN_IF_ERROR(
      context.view().ForEachPartition(query, [&](const PartitionFacts& facts) {
        found = found || facts.record.pending_commit != 0;
        if (found || !facts.summary.had_rows) return absl::OkStatus();
        return context.view().ForEachObject(
            facts.record.label, ObjectQuery::kAll, [&](const ObjectRecord& record) {
              // A failure is recorded with the settings that it had, and leaves the old rows.
              const bool fresh = record.state == ObjectState::kLoaded &&
                                 record.settings == context.spec().settings;
              found = found || (!fresh && Candidate{.known = record}.may_have_rows() &&
                                record.reason != kRetractedReason);
              return absl::OkStatus();
            });
      }));
  return found;
}

absl::Status CheckRetiredColumns(const RunContext& context,
                                 const std::optional<PartitionRange>& range) {
  if (context.reprocess() == Reprocess::kNone || context.run().force) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const Note binding, context.view().ReadNote<BindingNote>());
  const std::vector<std::string> retired = RetiredColumns(context.spec(), binding.document);
  if (retired.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const bool earlier, HasEarlierRows(context, range));
  if (!earlier && !binding.document.had_rows) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      R"(reading objects again would set "{}" to null in their rows, because records.columns no )"
      "longer declares it. Declare it again; or, to give up its values, add --force",
      fmt::join(retired, R"(", ")")));
}

}  // namespace

absl::Status GuardSettings(RunContext& context, const SinkCalls& sink, bool marks,
                           const std::optional<PartitionRange>& range) {
  const PipelineSpec& spec = context.spec();
  PARTINGEST_RETURN_IF_ERROR(CheckRetiredColumns(context, range));
  PARTINGEST_ASSIGN_OR_RETURN(Note note, context.view().ReadNote<TermsNote>());
  TermsNote& terms = note.document;
  if (note.stored.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(terms, FirstTerms(context, sink, marks));
  }
  if (terms.keys != spec.key_terms) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool saw_all,
                                CheckKeysStay(context, sink, terms.table_ahead));
    if (saw_all) terms.keys = spec.key_terms;
  }
  if (marks && spec.table.mode == Mode::kMerge) {
    if (terms.merge != spec.merge_terms) {
      PARTINGEST_ASSIGN_OR_RETURN(const bool saw_all, CheckSomeRowsStay(context, sink));
      terms.merge_sampled = !saw_all;
    }
    if (terms.merge_sampled && context.reprocess() != Reprocess::kNone) {
      PARTINGEST_RETURN_IF_ERROR(CheckRereadRowsStay(context, sink, range));
    }
  }
  terms.merge = spec.merge_terms;
  // If another worker has written the note, it has made the same checks.
  return context.view().WriteNote(note).status();
}

}  // namespace partingest
