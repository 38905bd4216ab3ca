#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "fmt/format.h"
#include "lake/prepared_changes.h"
#include "notes.h"
#include "operations.h"
#include "partingest/sink_rules.h"
#include "publish.h"

namespace partingest::delta {
namespace {

using Changes = std::vector<const Change*>;

// Those that the table does not have yet. An error if any of them must not be applied.
absl::StatusOr<Changes> Unapplied(Table& table, const TableSchema& schema, const Changes& changes) {
  const TableSpec& spec = changes.front()->table;
  PARTINGEST_RETURN_IF_ERROR(schema.CheckFits(spec, table.options()));
  if (std::ranges::count(schema.Places(spec), std::optional<size_t>()) > 0) {
    return absl::FailedPreconditionError("the Delta table lacks a declared column; open it again");
  }
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t notes, table.log().Txn(kNotesAppId));
  Changes unapplied;
  for (const Change* change : changes) {
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark,
                                table.log().Txn(MarkAppId(change->source, change->partition)));
    PARTINGEST_ASSIGN_OR_RETURN(const bool apply, ShouldApply(*change, mark));
    if (!apply) continue;
    PARTINGEST_RETURN_IF_ERROR(CheckNotesAreKnown(*change, notes));
    unapplied.push_back(change);
  }
  return unapplied;
}

CommitSummary Summarise(const lake::Edit& edit) {
  CommitSummary summary{.files = edit.added.size() + edit.rewritten.size(),
                        .added_bytes = lake::BytesOf(edit.added),
                        .rewritten_bytes = lake::BytesOf(edit.rewritten)};
  for (const lake::FilePtr& file : edit.added) summary.days.insert(file->day);
  return summary;
}

}  // namespace

// No label has a '/', so this is unambiguous.
std::string MarkAppId(std::string_view source, std::string_view partition) {
  return lake::ToStoredText(fmt::format("partingest/{}/{}", source, partition));
}

absl::StatusOr<CommitSummary> CommitChanges(Table& table, std::span<const Change> changes) {
  const TableSpec& spec = changes.front().table;
  Changes pending;
  for (const Change& change : changes) pending.push_back(&change);
  lake::ChangeRules rules{.days_by_arrival = table.options().days_by_arrival,
                          .marks_rows = table.options().deletion_vectors};
  // It starts again if some of the changes turn out to be applied, or the table to allow no
  // vectors.
  while (!pending.empty()) {
    std::optional<lake::PreparedChanges> prepared;
    PARTINGEST_RETURN_IF_ERROR(
        table.Unlocked([&] { return prepared.emplace(pending, rules).Survey(); }));
    const auto check = [&](const TableSchema& schema) -> absl::StatusOr<std::optional<Actions>> {
      PARTINGEST_ASSIGN_OR_RETURN(Changes unapplied, Unapplied(table, schema, pending));
      if (unapplied != pending || (rules.marks_rows && !schema.deletion_vectors)) {
        pending = std::move(unapplied);
        rules.marks_rows = rules.marks_rows && schema.deletion_vectors;
        return std::nullopt;
      }
      Actions marks;
      for (const Change* change : pending) {
        marks.push_back(TxnAction(MarkAppId(change->source, change->partition),
                                  MarkOfCommit(change->commit), table.Now()));
      }
      return marks;
    };
    PARTINGEST_ASSIGN_OR_RETURN(
        const bool landed,
        Publish(table, spec, *prepared,
                {.operation = spec.mode == Mode::kMerge ? "MERGE" : "WRITE", .check = check}));
    if (!landed) continue;
    return table.Unlocked([&] {
      CommitSummary summary = Summarise(prepared->Result());
      prepared.reset();
      return summary;
    });
  }
  return CommitSummary();
}

}  // namespace partingest::delta
