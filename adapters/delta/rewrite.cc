// Changes to stored rows, which mean writing their files anew.

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "file_reader.h"
#include "operations.h"
#include "partingest/sink_rules.h"
#include "staged_files.h"

namespace partingest::delta {
namespace {

// Keeps each file's replacement from one try of a transaction to the next.
class Rewrites {
 public:
  // Writes a file's rows to `out`, and returns how many it changed or left out. With none, it
  // stays.
  using Rewrite = absl::FunctionRef<absl::StatusOr<int64_t>(const DataFile&, StagedFiles& out)>;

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
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<DataFile> files, table_.log().Files(filter));
    Actions actions;
    rows_ = 0;
    for (const DataFile& file : files) {
      Done& done = done_[file.key];
      if (done.out == nullptr) {
        done.out = std::make_unique<StagedFiles>(table_, schema, CommitFileBytes(spec_.memory));
        PARTINGEST_ASSIGN_OR_RETURN(done.rows, rewrite(file, *done.out));
        PARTINGEST_RETURN_IF_ERROR(done.out->Flush());
      }
      if (done.rows == 0) continue;
      rows_ += done.rows;
      actions.push_back(file.RemoveAction(true, table_.Now()));
      for (const DataFile& added : done.out->files()) actions.push_back(added.AddAction(true));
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

// Gives one column's cells their wider type, a chunk at a time.
class WiderCells {
 public:
  WiderCells(size_t place, const Column& declared, const ColumnType& from, const Widening& how)
      : place_(place), from_(from), widener_(declared, from, how) {}

  // The new cells last until the next call.
  absl::Status Widen(size_t size, std::vector<Cells>& chunk) {
    valid_.assign(size, 0);
    words_.resize(size);
    bytes_.clear();
    for (size_t row = 0; row < size; ++row) {
      PARTINGEST_ASSIGN_OR_RETURN(const Value value,
                                  widener_.Widen(chunk[place_].value(row, from_)));
      valid_[row] = std::holds_alternative<std::monostate>(value) ? 0 : 1;
      if (const auto* text = std::get_if<std::string_view>(&value)) bytes_.append(*text);
      words_[row] = std::ssize(bytes_);
      if (const auto* integer = std::get_if<int64_t>(&value)) words_[row] = *integer;
      if (const auto* real = std::get_if<double>(&value))
        words_[row] = std::bit_cast<int64_t>(*real);
    }
    chunk[place_] = Cells::Of({valid_.data(), words_.data(), bytes_.data()});
    return absl::OkStatus();
  }

 private:
  size_t place_;
  ColumnType from_;
  ValueWidener widener_;
  std::vector<uint8_t> valid_;
  std::vector<int64_t> words_;
  std::string bytes_;
};

absl::StatusOr<int64_t> CopyWidened(Table& table, const TableSpec& spec, const TableSchema& schema,
                                    const DataFile& file, std::span<WiderCells> columns,
                                    StagedFiles& out) {
  PARTINGEST_ASSIGN_OR_RETURN(FileReader reader,
                              FileReader::Open(table.store(), file, schema, spec.memory / 8));
  std::vector<uint32_t> rows;
  PARTINGEST_RETURN_IF_ERROR(
      reader.Scan(reader.AllColumns(), [&](size_t /*first*/, size_t size, Chunk chunk) {
        PARTINGEST_RETURN_IF_ERROR(CheckStop(spec.stop));
        std::vector<Cells> cells(chunk.begin(), chunk.end());
        for (WiderCells& column : columns) PARTINGEST_RETURN_IF_ERROR(column.Widen(size, cells));
        rows.resize(size);
        std::iota(rows.begin(), rows.end(), 0);
        return out.Add(file.day, cells, rows);
      }));
  // Even a file of no rows has the old type.
  return std::max<int64_t>(static_cast<int64_t>(reader.rows()), 1);
}

}  // namespace

// A day at a time, since no row ever moves to another.
absl::StatusOr<int64_t> RemoveRows(Table& table, const TableSpec& spec, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects) {
  FileFilter filter = FilterOf(query);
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
      PARTINGEST_RETURN_IF_ERROR(schema->CheckFits(spec));
      return rewrites.Prepare(
          filter, schema, [&](const DataFile& file, StagedFiles& out) -> absl::StatusOr<int64_t> {
            PARTINGEST_ASSIGN_OR_RETURN(const std::vector<bool> rows,
                                        SelectRows(table, *schema, spec, query, file, selects));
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
    std::vector<WiderCells> columns;
    for (size_t i = 0; i < spec.columns.size(); ++i) {
      const Column& column = spec.columns[i];
      const std::optional<size_t> place = schema->Find(column.name);
      if (!place || schema->columns[*place].type == column.type) continue;
      const ColumnType& from = schema->columns[*place].type;
      PARTINGEST_RETURN_IF_ERROR(CheckWidening(spec, i, from));
      before.push_back({column.name, from});
      after.push_back(column);
      columns.emplace_back(*place, column, from, how);
    }
    if (before != earlier) rewrites.Discard();
    if (before.empty()) return Actions();
    const Json retype = RetypeAction(after, table.log().metadata());
    PARTINGEST_ASSIGN_OR_RETURN(
        TableSchema wider, TableSchema::Parse(table.log().protocol(), Member(retype, "metaData")));
    PARTINGEST_RETURN_IF_ERROR(wider.CheckFits(spec));
    PARTINGEST_ASSIGN_OR_RETURN(
        Actions actions, rewrites.Prepare({}, std::make_shared<const TableSchema>(std::move(wider)),
                                          [&](const DataFile& file, StagedFiles& out) {
                                            return CopyWidened(table, spec, *schema, file, columns,
                                                               out);
                                          }));
    actions.insert(actions.begin(), retype);
    return actions;
  }));
  return before;
}

absl::Status PurgeRemoved(Table& table) {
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
