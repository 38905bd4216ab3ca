#pragma once

// What every exactly-once sink has in common. examples/text_file_sink.h shows them in use.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "partingest/schema.h"
#include "partingest/sink.h"

namespace partingest {

// The mark that a sink stores, atomically, with the rows of a commit.
constexpr int64_t MarkOfCommit(int64_t commit) { return 2 * commit; }

// For Sink::Commit, given the mark as it stands. True: apply the change. False: it was applied
// before, so succeed. kAborted: it was fenced off, or a later one has landed.
inline absl::StatusOr<bool> ShouldApply(const Change& change, int64_t mark) {
  if (mark <= MarkOfCommit(change.commit)) return mark < MarkOfCommit(change.commit);
  return absl::AbortedError("commit " + std::to_string(change.commit) + " of partition " +
                            std::string(change.partition) + " was fenced off");
}

// For Sink::Fence, given the mark as it stands: the mark to store and return.
constexpr int64_t MarkAfterFence(int64_t mark, int64_t commit) {
  return mark < MarkOfCommit(commit) ? MarkOfCommit(commit) + 1 : mark;
}

// For Sink::Commit, once ShouldApply says so and atomically with the rows, given how many notes the
// table has.
inline absl::Status CheckNotesAreKnown(const Change& change, int64_t notes) {
  if (notes <= change.notes) return absl::OkStatus();
  return absl::AbortedError(
      "the table has an erasure, a retraction or a column that this commit does not know of");
}

// For Sink::WidenColumns, given the type that the table has for a column of `table`.
// kFailedPrecondition unless the declared type is a wider one.
absl::Status CheckWidening(const TableSpec& table, size_t column, const ColumnType& from);

// Converts the stored values of a column that CheckWidening has passed.
class ValueWidener {
 public:
  ValueWidener(Column declared, const ColumnType& from, const Widening& how);

  // Text lasts until the next call. kFailedPrecondition if a digit would be lost.
  absl::StatusOr<Value> Widen(const Value& value);

 private:
  Column column_;
  ColumnType from_;
  bool may_round_;
  absl::TimeZone zone_;
  std::string text_;
};

struct SystemColumn {
  std::string_view name;
  ColumnType::Kind kind;
};

// The columns that a table has besides the declared ones, which never start with '_'. They hold the
// members of Row with the same names; `_row` holds Row::number.
inline constexpr std::array<SystemColumn, 10> kSystemColumns = {{
    {"_id", ColumnType::kString},
    {"_time", ColumnType::kTimestamp},
    {"_source", ColumnType::kString},
    {"_partition", ColumnType::kString},
    {"_key", ColumnType::kString},
    {"_version", ColumnType::kString},
    {"_row", ColumnType::kInt64},
    {"_rest", ColumnType::kJson},
    {"_rank_time", ColumnType::kTimestamp},
    {"_commit", ColumnType::kInt64},
}};

}  // namespace partingest
