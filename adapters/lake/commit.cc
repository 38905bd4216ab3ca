#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "fmt/format.h"
#include "operations.h"
#include "partingest/sink_rules.h"
#include "prepared_changes.h"
#include "publish.h"

namespace partingest::lake {
namespace {

using Changes = std::vector<const Change*>;

// Those that the table does not have yet. An error if any of them must not be applied.
absl::StatusOr<Changes> Unapplied(Table& table, const Definition& schema, const Changes& changes) {
  const TableSpec& spec = changes.front()->table;
  PARTINGEST_RETURN_IF_ERROR(schema.CheckFits(spec, table.settings()));
  if (std::ranges::count(schema.Places(spec), std::optional<size_t>()) > 0) {
    return table.AboutTable(Refusal("lacks a declared column; open it again"));
  }
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t notes, table.Counter(kNotesCounter));
  Changes unapplied;
  for (const Change* change : changes) {
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark,
                                table.Counter(MarkName(change->source, change->partition)));
    PARTINGEST_ASSIGN_OR_RETURN(const bool apply, ShouldApply(*change, mark));
    if (!apply) continue;
    PARTINGEST_RETURN_IF_ERROR(CheckNotesAreKnown(*change, notes));
    unapplied.push_back(change);
  }
  return unapplied;
}

CommitSummary Summarise(const Edit& edit) {
  CommitSummary summary{.files = edit.added.size() + edit.rewritten.size(),
                        .added_bytes = BytesOf(edit.added),
                        .rewritten_bytes = BytesOf(edit.rewritten)};
  for (const FilePtr& file : edit.added) summary.days.insert(file->day);
  return summary;
}

}  // namespace

// No label has a '/', so this is unambiguous.
std::string MarkName(std::string_view source, std::string_view partition) {
  return ToStoredText(fmt::format("partingest/{}/{}", source, partition));
}

absl::StatusOr<int64_t> ReadMark(Table& table, std::string_view source,
                                 std::string_view partition) {
  int64_t mark = 0;
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.Poll());
    PARTINGEST_ASSIGN_OR_RETURN(mark, table.Counter(MarkName(source, partition)));
    return absl::OkStatus();
  }));
  return mark;
}

absl::StatusOr<int64_t> FenceOff(Table& table, std::string_view source, std::string_view partition,
                                 int64_t commit) {
  const std::string name = MarkName(source, partition);
  int64_t mark = 0;
  PARTINGEST_RETURN_IF_ERROR(table.Transact([&]() -> absl::StatusOr<Attempt> {
    PARTINGEST_RETURN_IF_ERROR(table.Writable().status());
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t before, table.Counter(name));
    mark = MarkAfterFence(before, commit);
    if (mark == before) return Attempt();
    return table.Propose({.operation = "FENCE", .counters = {{name, mark}}});
  }));
  return mark;
}

absl::StatusOr<CommitSummary> CommitChanges(Table& table, std::span<const Change> changes) {
  const TableSpec& spec = changes.front().table;
  Changes pending;
  for (const Change& change : changes) pending.push_back(&change);
  ChangeRules rules{.days_by_arrival = table.settings().days_by_arrival,
                    .marks_rows = table.settings().marks_rows};
  // It starts again if some of the changes turn out to be applied, or the table to allow no
  // marked rows.
  while (!pending.empty()) {
    std::optional<PreparedChanges> prepared;
    PARTINGEST_RETURN_IF_ERROR(
        table.Unlocked([&] { return prepared.emplace(pending, rules).Survey(); }));
    const auto check = [&](const Definition& schema) -> absl::StatusOr<std::optional<Counters>> {
      PARTINGEST_ASSIGN_OR_RETURN(Changes unapplied, Unapplied(table, schema, pending));
      if (unapplied != pending || (rules.marks_rows && !schema.marks_rows)) {
        pending = std::move(unapplied);
        rules.marks_rows = rules.marks_rows && schema.marks_rows;
        return std::nullopt;
      }
      Counters marks;
      for (const Change* change : pending) {
        marks[MarkName(change->source, change->partition)] = MarkOfCommit(change->commit);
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

}  // namespace partingest::lake
