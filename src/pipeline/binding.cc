#include "pipeline/binding.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest {
namespace {

// A restored table lacks the latest commits. Several are checked because partitions can settle in
// another order than they committed; any other partition is checked before its next commit.
constexpr size_t kLatestCommitsChecked = 16;

constexpr std::string_view kResetAdvice =
    "run `partingest reset --force` (Pipeline::Reset) and the next run reads everything again, "
    "adding no duplicates";

// What the pipeline's settings would bind, on top of the columns that are bound already.
BindingNote Wanted(const PipelineParts& parts, const BindingNote& bound) {
  BindingNote wanted{.table = parts.table.name,
                     .id = parts.options.records.id,
                     .mode = std::string(ToString(parts.table.mode)),
                     .period = std::string(ToString(parts.layout.period())),
                     .columns = bound.columns,
                     .had_rows = bound.had_rows};
  for (const Column& column : parts.table.columns) {
    wanted.columns[absl::AsciiStrToLower(column.name)] = ToString(column.type);
  }
  return wanted;
}

absl::Status CheckSettings(const BindingNote& bound, const BindingNote& wanted) {
  const auto changed = [&](std::string_view setting, std::string_view was, std::string_view is,
                           std::string_view gentler = "") {
    return absl::FailedPreconditionError(fmt::format(
        R"({} is "{}", but the table "{}" was loaded with "{}". Change it back; or {}drop the table )"
        R"(or name a new one in sink.table (for Delta Lake, sink.url), then {})",
        setting, is, bound.table, was, gentler, kResetAdvice));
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
      return changed(fmt::format(R"(the type of the column "{}")", name), type, now,
                     R"(give the column a new name and keep its "from"; or )");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> OpenTable(const PipelineParts& parts, bool create) {
  const std::scoped_lock lock(parts.sink_mutex);
  return parts.sink->Open(parts.table, create);
}

// Opens the table that the ledger is bound to, and no other.
absl::StatusOr<std::string> OpenBoundTable(const PipelineParts& parts, const BindingNote& bound) {
  PARTINGEST_RETURN_IF_ERROR(CheckSettings(bound, Wanted(parts, bound)));
  absl::StatusOr<std::string> identity = OpenTable(parts, /*create=*/false);
  if (identity.ok() ? *identity == bound.identity : !absl::IsNotFound(identity.status())) {
    return identity;
  }
  return absl::FailedPreconditionError(fmt::format(
      R"(the ledger says that the pipeline "{}" has loaded a table "{}", but the sink's table "{}" )"
      R"({}. Point the sink back at the loaded table; or {})",
      parts.options.name, bound.table, parts.table.name,
      identity.ok() ? "is another one" : "is missing", kResetAdvice));
}

absl::StatusOr<bool> MayHaveLoadedRows(const PipelineParts& parts, const BindingNote& bound) {
  if (bound.had_rows) return true;
  PARTINGEST_ASSIGN_OR_RETURN(const auto partitions, parts.view().Partitions({}));
  return std::ranges::any_of(partitions, [](const PartitionFacts& partition) {
    return partition.summary.had_rows || partition.record.pending_commit != 0;
  });
}

absl::Status CheckLatestCommits(const PipelineParts& parts) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const auto latest,
      parts.ledger->ListPartitions(parts.options.name,
                                   {.revised_after = 0, .limit = kLatestCommitsChecked}));
  for (const PartitionRecord& partition : latest) {
    PARTINGEST_RETURN_IF_ERROR(ReadMark(parts, partition).status());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> BindTable(const PipelineParts& parts) {
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(Note note, parts.view().ReadNote<BindingNote>());
    const bool bound = !note.stored.empty();
    const absl::StatusOr<std::string> identity =
        bound ? OpenBoundTable(parts, note.document) : OpenTable(parts, /*create=*/true);
    if (bound && absl::IsFailedPrecondition(identity.status())) {
      // A first try with a wrong id loads nothing, and its mend should need no ceremony.
      PARTINGEST_ASSIGN_OR_RETURN(const bool loaded, MayHaveLoadedRows(parts, note.document));
      if (!loaded) {
        PARTINGEST_RETURN_IF_ERROR(RebindTable(parts));
        continue;
      }
    }
    PARTINGEST_RETURN_IF_ERROR(identity.status());
    note.document = Wanted(parts, note.document);
    note.document.identity = *identity;
    PARTINGEST_ASSIGN_OR_RETURN(const bool written, parts.view().WriteNote(note));
    if (!written) continue;
    if (identity->empty()) return false;
    PARTINGEST_RETURN_IF_ERROR(CheckLatestCommits(parts));
    return true;
  }
}

absl::Status CheckSettingsAreBound(const PipelineParts& parts) {
  PARTINGEST_ASSIGN_OR_RETURN(const Note note, parts.view().ReadNote<BindingNote>());
  if (note.stored.empty()) return absl::OkStatus();
  return CheckSettings(note.document, Wanted(parts, note.document));
}

absl::Status RebindTable(const PipelineParts& parts) {
  PARTINGEST_ASSIGN_OR_RETURN(const Note note, parts.view().ReadNote<BindingNote>());
  const BindingNote& bound = note.document;
  // First, so that a refusal by the sink loses nothing.
  PARTINGEST_ASSIGN_OR_RETURN(const std::string identity, OpenTable(parts, /*create=*/true));
  PARTINGEST_ASSIGN_OR_RETURN(const bool loaded, MayHaveLoadedRows(parts, bound));
  const bool keeps_rows = loaded && !identity.empty() && identity == bound.identity;
  // Those rows would come again under other ids or partitions.
  if (keeps_rows) PARTINGEST_RETURN_IF_ERROR(CheckSettings(bound, Wanted(parts, bound)));

  PARTINGEST_RETURN_IF_ERROR(parts.ledger->Forget(parts.options.name));
  Note<BindingNote> fresh{.document = Wanted(parts, {.had_rows = keeps_rows})};
  fresh.document.identity = identity;
  return parts.view().WriteNote(fresh).status();
}

absl::StatusOr<int64_t> ReadMark(const PipelineParts& parts, const PartitionRecord& partition) {
  const std::scoped_lock lock(parts.sink_mutex);
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark,
                              parts.sink->Mark(parts.table, parts.options.name, partition.label));
  if (mark >= 2 * partition.settled_commit) return mark;
  return absl::FailedPreconditionError(fmt::format(
      R"(the table "{}" lacks commit {} of partition {}, which the ledger has: it looks restored )"
      R"(from an older backup. Restore a newer one; or {})",
      parts.table.name, partition.settled_commit, partition.label, kResetAdvice));
}

}  // namespace partingest
