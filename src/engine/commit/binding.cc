#include "engine/commit/binding.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/sink_rules.h"

namespace partingest {
namespace {

// A restored table lacks the latest commits. Several are checked because partitions can settle in
// another order than they committed; any other partition is checked before its next commit.
constexpr size_t kLatestCommitsChecked = 16;

// What the pipeline's settings would bind, on top of the columns that are bound already.
BindingNote Wanted(const PipelineSpec& spec, const BindingNote& bound) {
  BindingNote wanted{.table = spec.table.name,
                     .id = spec.options.records.id,
                     .mode = std::string(ToString(spec.table.mode)),
                     .period = std::string(ToString(spec.layout.period())),
                     .columns = bound.columns,
                     .had_rows = bound.had_rows};
  for (const Column& column : spec.table.columns) {
    wanted.columns[absl::AsciiStrToLower(column.name)] = ToString(column.type);
  }
  return wanted;
}

absl::Status CheckSettings(const BindingNote& bound, const BindingNote& wanted) {
  const auto changed = [&](std::string_view setting, std::string_view was, std::string_view is,
                           std::string_view gentler = "") {
    return absl::FailedPreconditionError(fmt::format(
        R"({} is "{}", but the table "{}" was loaded with "{}". Change it back; or {}{} {})",
        setting, is, bound.table, was, gentler, kNewTableAdvice, kResetAdvice));
  };
  if (bound.id != wanted.id) {
    return changed("records.id", fmt::to_string(fmt::join(bound.id, ", ")),
                   fmt::to_string(fmt::join(wanted.id, ", ")));
  }
  if (bound.mode != wanted.mode) return changed("sink.mode", bound.mode, wanted.mode);
  if (bound.period != wanted.period) {
    return changed("the period of source.layout", bound.period, wanted.period);
  }
  for (const auto& [name, type] : bound.columns) {
    if (const std::string& now = wanted.columns.at(name); now != type) {
      const TableSpec alone{.columns = {{name, ParseColumnType(now).value_or(ColumnType())}}};
      const bool widens =
          CheckWidening(alone, 0, ParseColumnType(type).value_or(ColumnType())).ok();
      return changed(fmt::format(R"(the type of the column "{}")", name), type, now,
                     widens ? "run `partingest migrate` to widen it in place; or "
                            : R"(give the column a new name and keep its "from"; or )");
    }
  }
  return absl::OkStatus();
}

// Opens the table that the ledger is bound to, and no other.
absl::StatusOr<std::string> OpenBoundTable(const RunContext& context, const SinkCalls& sink,
                                           const BindingNote& bound) {
  PARTINGEST_RETURN_IF_ERROR(CheckSettings(bound, Wanted(context.spec(), bound)));
  absl::StatusOr<std::string> identity = sink.Open(/*create=*/false);
  if (identity.ok() ? *identity == bound.identity : !absl::IsNotFound(identity.status())) {
    return identity;
  }
  return absl::FailedPreconditionError(fmt::format(
      R"(the ledger says that the pipeline "{}" has loaded a table "{}", but the sink's table "{}" )"
      R"({}. Point the sink back at the loaded table; or {})",
      context.options().name, bound.table, context.spec().table.name,
      identity.ok() ? "is another one" : "is missing", kResetAdvice));
}

absl::Status CheckLatestCommits(const RunContext& context, const SinkCalls& sink) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const auto latest,
      context.ledger().ListPartitions(context.options().name,
                                      {.revised_after = 0, .limit = kLatestCommitsChecked}));
  for (const PartitionRecord& partition : latest) {
    PARTINGEST_RETURN_IF_ERROR(ReadMark(context, sink, partition).status());
  }
  return absl::OkStatus();
}

absl::Status WarnOfLostRetractions(const RunContext& context) {
  return context.view().ForEachPartition({}, [&](const PartitionFacts& facts) {
    if (facts.summary.dismissed == 0) return absl::OkStatus();
    return context.view().ForEachObject(
        facts.record.label, ObjectQuery::kAll, [&](const ObjectRecord& record) {
          if (record.reason == kRetractedReason) {
            context.log().Write(LogEvent::kWarning, "retraction_lost", {{"key", record.key}});
          }
          return absl::OkStatus();
        });
  });
}

}  // namespace

std::vector<std::string> RetiredColumns(const PipelineSpec& spec, const BindingNote& bound) {
  const BindingNote declared = Wanted(spec, {});
  std::vector<std::string> retired;
  for (const auto& [name, type] : bound.columns) {
    if (!declared.columns.contains(name)) retired.push_back(name);
  }
  return retired;
}

absl::StatusOr<bool> MayHaveLoadedRows(const RunContext& context, const BindingNote& bound) {
  if (bound.had_rows) return true;
  bool loaded = false;
  PARTINGEST_RETURN_IF_ERROR(context.view().ForEachPartition({}, [&](const PartitionFacts& facts) {
    loaded = loaded || facts.summary.had_rows || facts.record.pending_commit != 0;
    return absl::OkStatus();
  }));
  return loaded;
}

absl::StatusOr<bool> BindTable(const RunContext& context, const SinkCalls& sink) {
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(Note note, context.view().ReadNote<BindingNote>());
    const bool bound = !note.stored.empty();
    const absl::StatusOr<std::string> identity =
        bound ? OpenBoundTable(context, sink, note.document) : sink.Open(/*create=*/true);
    if (bound && absl::IsFailedPrecondition(identity.status())) {
      // A first try with a wrong id loads nothing, and its mend should need no ceremony.
      PARTINGEST_ASSIGN_OR_RETURN(const bool loaded, MayHaveLoadedRows(context, note.document));
      if (!loaded) {
        PARTINGEST_RETURN_IF_ERROR(RebindTable(context, sink));
        continue;
      }
    }
    PARTINGEST_RETURN_IF_ERROR(identity.status());
    note.document = Wanted(context.spec(), note.document);
    note.document.identity = *identity;
    PARTINGEST_ASSIGN_OR_RETURN(const bool written, context.view().WriteNote(note));
    if (!written) continue;
    if (identity->empty()) return false;
    PARTINGEST_RETURN_IF_ERROR(CheckLatestCommits(context, sink));
    return true;
  }
}

absl::Status CheckSettingsAreBound(const RunContext& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const Note note, context.view().ReadNote<BindingNote>());
  if (note.stored.empty()) return absl::OkStatus();
  return CheckSettings(note.document, Wanted(context.spec(), note.document));
}

// The table goes first. If the ledger then misses the change, runs are refused until this is
// repeated.
absl::StatusOr<std::vector<Column>> WidenTable(const RunContext& context, const SinkCalls& sink) {
  const PipelineSpec& spec = context.spec();
  PARTINGEST_ASSIGN_OR_RETURN(Note note, context.view().ReadNote<BindingNote>());
  const bool bound = !note.stored.empty();
  note.document.columns.clear();
  if (bound) PARTINGEST_RETURN_IF_ERROR(CheckSettings(note.document, Wanted(spec, note.document)));
  absl::StatusOr<std::vector<Column>> widened = sink.WidenColumns(
      {.timezone = spec.options.source.timezone, .may_round = context.run().force});
  if (!bound && absl::IsNotFound(widened.status())) return std::vector<Column>();
  if (!bound || !widened.ok()) return widened;
  PARTINGEST_RETURN_IF_ERROR(context.view().UpdateNote<BindingNote>(
      [&](BindingNote& binding) { binding.columns = Wanted(spec, binding).columns; }));
  return widened;
}

absl::Status RebindTable(const RunContext& context, const SinkCalls& sink) {
  PARTINGEST_ASSIGN_OR_RETURN(const Note note, context.view().ReadNote<BindingNote>());
  const BindingNote& bound = note.document;
  // First, so that a refusal by the sink loses nothing.
  PARTINGEST_ASSIGN_OR_RETURN(const std::string identity, sink.Open(/*create=*/true));
  PARTINGEST_ASSIGN_OR_RETURN(const bool loaded, MayHaveLoadedRows(context, bound));
  const bool keeps_rows = loaded && !identity.empty() && identity == bound.identity;
  // Those rows would come again under other ids or partitions.
  if (keeps_rows) PARTINGEST_RETURN_IF_ERROR(CheckSettings(bound, Wanted(context.spec(), bound)));

  PARTINGEST_ASSIGN_OR_RETURN(const Note terms, context.view().ReadNote<TermsNote>());
  BindingNote kept{.had_rows = keeps_rows};
  for (const std::string& name :
       keeps_rows ? RetiredColumns(context.spec(), bound) : std::vector<std::string>()) {
    kept.columns[name] = bound.columns.at(name);
  }
  if (!kept.columns.empty()) {
    context.log().Write(
        LogEvent::kWarning, "columns_will_be_blanked",
        {{"columns", fmt::to_string(fmt::join(RetiredColumns(context.spec(), bound), ", "))}});
  }

  const bool same_table = identity == bound.identity;
  if (!same_table) PARTINGEST_RETURN_IF_ERROR(WarnOfLostRetractions(context));
  PARTINGEST_ASSIGN_OR_RETURN(const Note rules, context.view().ReadNote<RulesNote>());

  PARTINGEST_RETURN_IF_ERROR(context.ledger().Forget(context.options().name));
  if (rules.document.applied > 0) {
    Note<RulesNote> erased{.document = {.applied = same_table ? rules.document.applied : 1}};
    PARTINGEST_RETURN_IF_ERROR(context.view().WriteNote(erased).status());
  }
  if (keeps_rows && !terms.stored.empty()) {
    Note<TermsNote> same{.document = terms.document};
    same.document.table_ahead = true;
    PARTINGEST_RETURN_IF_ERROR(context.view().WriteNote(same).status());
  }
  Note<BindingNote> fresh{.document = Wanted(context.spec(), kept)};
  fresh.document.identity = identity;
  return context.view().WriteNote(fresh).status();
}

absl::StatusOr<int64_t> ReadMark(const RunContext& context, const SinkCalls& sink,
                                 const PartitionRecord& partition) {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark, sink.Mark(partition.label));
  if (mark >= MarkOfCommit(partition.settled_commit)) return mark;
  return absl::FailedPreconditionError(fmt::format(
      R"(the table "{}" lacks commit {} of partition {}, which the ledger has: it looks restored )"
      R"(from an older backup. Restore a newer one; or {})",
      context.spec().table.name, partition.settled_commit, partition.label, kResetAdvice));
}

}  // namespace partingest
