// Changes to stored rows, which mean writing their files anew. A deletion vector would leave
// an erased value in the store.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "lake/row_reader.h"
#include "lake/staged_files.h"
#include "lake/widen.h"
#include "operations.h"
#include "partingest/sink_rules.h"

namespace partingest::delta {
namespace {

using lake::DayWriter;
using lake::StagedFiles;

// Keeps each file's replacement from one try of a transaction to the next.
class Rewrites {
 public:
  // Writes a file's rows to `out`, and returns how many it changed or left out. With none, it
  // stays.
  using Rewrite = absl::FunctionRef<absl::StatusOr<int64_t>(const DataFile&, DayWriter& out)>;

  Rewrites(Table& table, const TableSpec& spec) : table_(table), spec_(spec) {}

  // For Table::Transact. `schema` is that of the new files.
  absl::StatusOr<Actions> Prepare(const FileFilter& filter,
                                  const std::shared_ptr<const TableSchema>& schema,
                                  Rewrite rewrite) {
    absl::StatusOr<Actions> actions = TryPrepare(filter, schema, rewrite);
    if (!actions.ok()) Discard();
    return actions;
  }

  // In the last actions.
  int64_t rows() const { return rows_; }

  void Discard() {
    for (auto& [key, done] : std::exchange(done_, {})) done.out->Discard();
  }

 private:
  struct Done {
    int64_t rows = 0;
    std::unique_ptr<StagedFiles> out;
  };

  absl::StatusOr<Actions> TryPrepare(const FileFilter& filter,
                                     const std::shared_ptr<const TableSchema>& schema,
                                     Rewrite rewrite) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string epoch, table_.Epoch());
    if (std::exchange(epoch_, epoch) != epoch) Discard();
    PARTINGEST_ASSIGN_OR_RETURN(const lake::Files files, table_.log().Files(filter));
    Actions actions;
    rows_ = 0;
    for (const lake::FilePtr& stored : files) {
      const DataFile& file = DataFile::Of(stored);
      Done& done = done_[file.Identity()];
      if (done.out == nullptr) {
        done.out = std::make_unique<StagedFiles>(table_.WorkspaceOf(spec_, schema),
                                                 lake::CommitFileBytes(spec_.memory));
        DayWriter writer(*done.out, file.day);
        PARTINGEST_ASSIGN_OR_RETURN(done.rows, rewrite(file, writer));
        PARTINGEST_RETURN_IF_ERROR(writer.EndFile());
        PARTINGEST_RETURN_IF_ERROR(done.out->Await());
      }
      if (done.rows == 0) continue;
      rows_ += done.rows;
      actions.push_back(file.RemoveAction(true, table_.Now()));
      for (const lake::FilePtr& added : done.out->files()) {
        actions.push_back(DataFile::Of(added).AddAction(true));
      }
    }
    if (actions.empty() || !schema->append_only) return actions;
    return absl::FailedPreconditionError(
        "the Delta table sets delta.appendOnly, and this must change rows; unset it");
  }

  Table& table_;
  const TableSpec& spec_;
  std::string epoch_;
  std::map<std::string, Done> done_;
  int64_t rows_ = 0;
};

}  // namespace

// A day at a time, since no row ever moves to another.
absl::StatusOr<int64_t> RemoveRows(Table& table, const TableSpec& spec, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects) {
  FileFilter filter = FileFilter::Of(query, table.options().days_by_arrival);
  std::set<Day> days;
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&] {
    PARTINGEST_RETURN_IF_ERROR(table.log().Refresh());
    PARTINGEST_RETURN_IF_ERROR(table.WritableSchema().status());
    return table.log().ForEachFile(filter, [&](const DataFile& file) {
      days.insert(file.day);
      return absl::OkStatus();
    });
  }));
  int64_t removed = 0;
  for (const Day day : days) {
    filter.days = {day};
    Rewrites rewrites(table, spec);
    PARTINGEST_RETURN_IF_ERROR(table.Transact("DELETE", [&]() -> absl::StatusOr<Actions> {
      PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.WritableSchema());
      PARTINGEST_RETURN_IF_ERROR(schema->CheckFits(spec, table.options()));
      return rewrites.Prepare(
          filter, schema, [&](const DataFile& file, DayWriter& out) -> absl::StatusOr<int64_t> {
            PARTINGEST_ASSIGN_OR_RETURN(
                const std::vector<bool> rows,
                lake::SelectRows(table.WorkspaceOf(spec, schema), query, file, selects));
            const int64_t count = std::count(rows.begin(), rows.end(), true);
            if (count < std::ssize(rows)) PARTINGEST_RETURN_IF_ERROR(out.Copy(file, rows));
            return count;
          });
    }));
    removed += rewrites.rows();
    if (rewrites.rows() > 0) PARTINGEST_RETURN_IF_ERROR(table.CheckpointIfDue());
  }
  return removed;
}

// One commit takes every file's place, so readers see the old type or the new.
absl::StatusOr<std::vector<Column>> WidenColumns(Table& table, const TableSpec& spec,
                                                 const Widening& how) {
  std::vector<Column> before;
  Rewrites rewrites(table, spec);
  PARTINGEST_RETURN_IF_ERROR(table.Transact("CHANGE COLUMN", [&]() -> absl::StatusOr<Actions> {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.WritableSchema());
    const std::vector<Column> earlier = std::exchange(before, {});
    std::vector<Column> after;
    for (size_t i = 0; i < spec.columns.size(); ++i) {
      const Column& column = spec.columns[i];
      const std::optional<size_t> place = schema->Find(column.name);
      if (!place || schema->columns[*place].type == column.type) continue;
      const ColumnType& from = schema->columns[*place].type;
      PARTINGEST_RETURN_IF_ERROR(CheckWidening(spec, i, from));
      before.push_back({column.name, from});
      after.push_back(column);
    }
    if (before != earlier) rewrites.Discard();
    if (before.empty()) return Actions();
    const Json retype = RetypeAction(after, table.log().metadata());
    PARTINGEST_ASSIGN_OR_RETURN(
        TableSchema wider, TableSchema::Parse(table.log().protocol(), Member(retype, "metaData")));
    PARTINGEST_RETURN_IF_ERROR(wider.CheckFits(spec, table.options()));
    const auto widen = [&](const DataFile& file, DayWriter& out) -> absl::StatusOr<int64_t> {
      PARTINGEST_ASSIGN_OR_RETURN(
          const int64_t rows, lake::CopyWidened(table.WorkspaceOf(spec, schema), how, file, out));
      // Even a file of no rows has the old type.
      return std::max<int64_t>(rows, 1);
    };
    PARTINGEST_ASSIGN_OR_RETURN(
        Actions actions,
        rewrites.Prepare({}, std::make_shared<const TableSchema>(std::move(wider)), widen));
    actions.insert(actions.begin(), retype);
    return actions;
  }));
  return before;
}

absl::Status PurgeRemoved(Table& table, const TableSpec& spec) {
  PARTINGEST_RETURN_IF_ERROR(FoldVectors(table, spec));
  PARTINGEST_RETURN_IF_ERROR(table.Transact("PURGE", [&]() -> absl::StatusOr<Actions> {
    PARTINGEST_RETURN_IF_ERROR(table.WritableSchema().status());
    return Actions(1, TxnAction(kPurgeAppId, table.log().version() + 1, table.Now()));
  }));
  return table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.log().Refresh());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.WritableSchema());
    return table.log().WriteCheckpoint(table.Now() - schema->file_retention);
  });
}

}  // namespace partingest::delta
