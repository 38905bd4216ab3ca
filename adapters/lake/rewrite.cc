// Changes to stored rows, which mean writing their files anew. Marking a row would leave
// an erased value in the store.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "operations.h"
#include "partingest/sink_rules.h"
#include "row_reader.h"
#include "staged_files.h"
#include "widen.h"

namespace partingest::lake {
namespace {

// Keeps each file's replacement from one try of a transaction to the next.
class Rewrites {
 public:
  // Writes a file's rows to `out`, and returns how many it changed or left out. With none, it
  // stays.
  using Rewrite = absl::FunctionRef<absl::StatusOr<int64_t>(const StoredFile&, DayWriter& out)>;

  Rewrites(Table& table, const TableSpec& spec) : table_(table), spec_(spec) {}

  // For Table::Transact, with the files added to `proposal`. `schema` is that of the new files.
  absl::StatusOr<Attempt> Prepare(Proposal proposal, const FileFilter& filter,
                                  const DefinitionPtr& schema, Rewrite rewrite) {
    absl::StatusOr<Attempt> attempt = TryPrepare(std::move(proposal), filter, schema, rewrite);
    if (!attempt.ok()) Discard();
    return attempt;
  }

  // In the last attempt.
  int64_t rows() const { return rows_; }

  void Discard() {
    for (auto& [key, done] : std::exchange(done_, {})) done.out->Discard();
  }

 private:
  struct Done {
    int64_t rows = 0;
    std::unique_ptr<StagedFiles> out;
  };

  absl::StatusOr<Attempt> TryPrepare(Proposal proposal, const FileFilter& filter,
                                     const DefinitionPtr& schema, Rewrite rewrite) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string epoch, table_.Epoch());
    if (schema_ && (epoch != epoch_ || !schema->SameColumns(*schema_))) Discard();
    epoch_ = epoch;
    schema_ = schema;
    PARTINGEST_ASSIGN_OR_RETURN(const Files files, table_.ListFiles(filter));
    rows_ = 0;
    for (const FilePtr& stored : files) {
      const StoredFile& file = *stored;
      Done& done = done_[file.Identity()];
      if (done.out == nullptr) {
        done.out = std::make_unique<StagedFiles>(table_.WorkspaceOf(spec_, schema),
                                                 CommitFileBytes(spec_.memory));
        DayWriter writer(*done.out, file.day);
        PARTINGEST_ASSIGN_OR_RETURN(done.rows, rewrite(file, writer));
        PARTINGEST_RETURN_IF_ERROR(writer.EndFile());
        PARTINGEST_RETURN_IF_ERROR(done.out->Await());
      }
      if (done.rows == 0) continue;
      rows_ += done.rows;
      proposal.removed.push_back(stored);
      proposal.added.insert(proposal.added.end(), done.out->files().begin(),
                            done.out->files().end());
    }
    return table_.Propose(std::move(proposal));
  }

  Table& table_;
  const TableSpec& spec_;
  std::string epoch_;
  DefinitionPtr schema_;
  std::map<std::string, Done> done_;
  int64_t rows_ = 0;
};

}  // namespace

// A day at a time, since no row ever moves to another.
absl::StatusOr<int64_t> RemoveRows(Table& table, const TableSpec& spec, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects) {
  FileFilter filter = FileFilter::Of(query, table.settings().days_by_arrival);
  std::set<Day> days;
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&] {
    PARTINGEST_RETURN_IF_ERROR(table.Refresh());
    PARTINGEST_RETURN_IF_ERROR(table.Writable().status());
    return table.ForEachFile(filter, [&](const StoredFile& file) {
      days.insert(file.day);
      return absl::OkStatus();
    });
  }));
  int64_t removed = 0;
  for (const Day day : days) {
    filter.days = {day};
    Rewrites rewrites(table, spec);
    PARTINGEST_RETURN_IF_ERROR(table.Transact([&]() -> absl::StatusOr<Attempt> {
      PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Writable());
      PARTINGEST_RETURN_IF_ERROR(schema->CheckFits(spec, table.settings()));
      return rewrites.Prepare(
          {.operation = "DELETE"}, filter, schema,
          [&](const StoredFile& file, DayWriter& out) -> absl::StatusOr<int64_t> {
            PARTINGEST_ASSIGN_OR_RETURN(
                const std::vector<bool> rows,
                SelectRows(table.WorkspaceOf(spec, schema), query, file, selects));
            const int64_t count = std::count(rows.begin(), rows.end(), true);
            if (count < std::ssize(rows)) PARTINGEST_RETURN_IF_ERROR(out.Copy(file, rows));
            return count;
          });
    }));
    removed += rewrites.rows();
    if (rewrites.rows() > 0) PARTINGEST_RETURN_IF_ERROR(table.Tidy());
  }
  return removed;
}

// One commit takes every file's place, so readers see the old type or the new.
absl::StatusOr<std::vector<Column>> WidenColumns(Table& table, const TableSpec& spec,
                                                 const Widening& how) {
  std::vector<Column> before;
  Rewrites rewrites(table, spec);
  PARTINGEST_RETURN_IF_ERROR(table.Transact([&]() -> absl::StatusOr<Attempt> {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Writable());
    before.clear();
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
    if (before.empty()) {
      rewrites.Discard();
      return Attempt();
    }
    PARTINGEST_ASSIGN_OR_RETURN(const DefinitionPtr wider, table.Retyped(after));
    PARTINGEST_RETURN_IF_ERROR(wider->CheckFits(spec, table.settings()));
    const auto widen = [&](const StoredFile& file, DayWriter& out) -> absl::StatusOr<int64_t> {
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t rows,
                                  CopyWidened(table.WorkspaceOf(spec, schema), how, file, out));
      // Even a file of no rows has the old type.
      return std::max<int64_t>(rows, 1);
    };
    return rewrites.Prepare({.operation = "CHANGE COLUMN", .retyped = after}, {}, wider, widen);
  }));
  return before;
}

}  // namespace partingest::lake
