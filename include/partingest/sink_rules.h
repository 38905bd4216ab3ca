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

// Call this in Sink::Commit, with the current mark. True means apply the change. False means that
// it was applied before, so succeed without writing. kAborted means that it was fenced off, or that
// a later commit has landed.
inline absl::StatusOr<bool> ShouldApply(const Change& change, int64_t mark) {
  if (mark <= MarkOfCommit(change.commit)) return mark < MarkOfCommit(change.commit);
  return absl::AbortedError("commit " + std::to_string(change.commit) + " of partition " +
                            std::string(change.partition) + " was fenced off");
}

// Call this in Sink::Fence, with the current mark. Store the result, and return it.
constexpr int64_t MarkAfterFence(int64_t mark, int64_t commit) {
  return mark < MarkOfCommit(commit) ? MarkOfCommit(commit) + 1 : mark;
}

// Call this in Sink::Commit after ShouldApply has returned true, in the same transaction as the
// rows. `notes` is how many notes the table has.
inline absl::Status CheckNotesAreKnown(const Change& change, int64_t notes) {
  if (notes <= change.notes) return absl::OkStatus();
  return absl::AbortedError(
      "the table has an erasure, a retraction or a column that this commit does not know of");
}

// Call this in Sink::WidenColumns, with the type that a column has now. Returns kFailedPrecondition
// unless the type that `table` declares for it is wider.
absl::Status CheckWidening(const TableSpec& table, size_t column, const ColumnType& from);

// Converts the stored values of a column that CheckWidening has passed.
class ValueWidener {
 public:
  ValueWidener(Column declared, const ColumnType& from, const Widening& how);

  // Returns the converted value, whose text is valid until the next call. Returns
  // kFailedPrecondition if a digit would be lost.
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
