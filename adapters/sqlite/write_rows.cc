#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "cells.h"
#include "common/id_order.h"
#include "common/sql_tables.h"
#include "fmt/format.h"
#include "rows.h"

namespace partingest::sqlite {
namespace {

constexpr size_t kMinCacheBytes = size_t{256} << 10;
constexpr size_t kOneChangeCacheBytes = size_t{2} << 20;

// The statements that write a row number their parameters as kSystemColumns, then the declared.
enum Parameter {
  kId = 1,
  kTime,
  kSource,
  kPartition,
  kKey,
  kVersion,
  kNumber,
  kRest,
  kRankTime,
  kCommit,
  kDeclared
};

std::string ColumnList(const TableSpec& table) {
  std::string list = SystemColumnList();
  for (const Column& column : table.columns) list += ", " + Quote(column.name);
  return list;
}

std::string ParameterList(const TableSpec& table) {
  std::string list = "?1";
  for (size_t i = 2; i < kDeclared + table.columns.size(); ++i) list += fmt::format(", ?{}", i);
  return list;
}

std::string_view SameIdSql(const TableSpec& table) {
  return table.mode == Mode::kMerge ? "_id = ?1" : "_id = ?1 AND _source = ?3 AND _partition = ?4";
}

std::string InsertSql(const TableSpec& table) {
  std::string sql = fmt::format("INSERT INTO {} ({}) VALUES ({})", Quote(table.name),
                                ColumnList(table), ParameterList(table));
  if (!internal::HasUniqueIds(table)) return sql;
  return sql + fmt::format(" ON CONFLICT ({}) DO NOTHING", internal::IndexedColumns(table));
}

std::string RivalSql(const TableSpec& table) {
  return fmt::format("SELECT _rank_time, _source, _key, _commit, _row, {} FROM {} WHERE {}",
                     table.order_by ? Quote(table.columns[*table.order_by].name) : "NULL",
                     Quote(table.name), SameIdSql(table));
}

// The winner replaces the whole row, so it clears the columns that only other pipelines declare.
std::string UpdateSql(const TableSpec& table, const StoredTable& stored) {
  std::string cleared;
  for (const StoredColumn& column : stored.columns) {
    const auto same = [&](const Column& own) { return SameName(own.name, column.name); };
    if (!column.type.empty() && std::ranges::none_of(table.columns, same)) {
      cleared += fmt::format(", {} = NULL", Quote(column.name));
    }
  }
  return fmt::format("UPDATE {} SET ({}) = ({}){} WHERE {}", Quote(table.name), ColumnList(table),
                     ParameterList(table), cleared, SameIdSql(table));
}

// Writes the rows of one change. Most ids are new, so it inserts first and ranks only on a clash.
class RowWriter {
 public:
  RowWriter(Connection& connection, const StoredTable& stored, const Change& change)
      : connection_(connection),
        change_(change),
        table_(change.table),
        insert_(connection, InsertSql(table_)),
        rival_(connection, RivalSql(table_)),
        update_(connection, UpdateSql(table_, stored)),
        scratch_(table_.columns.size() + 1),
        own_values_(table_.columns.size()),
        rival_values_(table_.columns.size()) {
    for (Statement* statement : {&insert_, &update_}) {
      statement->BindFrom(kSource, change.source, change.partition);
      statement->Bind(kCommit, change.commit);
    }
    if (table_.mode != Mode::kMerge) rival_.BindFrom(kSource, change.source, change.partition);
  }

  absl::Status Write(const Batch& batch, size_t row) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(table_.stop));
    BindRow(insert_, batch, row);
    PARTINGEST_RETURN_IF_ERROR(insert_.Run());
    if (sqlite3_changes(connection_.handle()) != 0) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(const bool loses, IsOutranked(batch, row));
    rival_.Reset();
    if (loses) return absl::OkStatus();
    BindRow(update_, batch, row);
    return update_.Run();
  }

 private:
  void BindRow(Statement& statement, const Batch& batch, size_t row) {
    const ChangedObject& object = change_.objects[batch.object];
    BindCell(statement, kId, batch.id, row, ColumnType::kString, scratch_.back());
    BindCell(statement, kTime, batch.time, row, ColumnType::kTimestamp, scratch_.back());
    BindCell(statement, kRest, batch.rest, row, ColumnType::kJson, scratch_.back());
    statement.BindFrom(kKey, object.key, object.version, batch.numbers[row]);
    statement.Bind(kRankTime, absl::ToUnixMicros(object.rank_time));
    for (size_t c = 0; c < table_.columns.size(); ++c) {
      BindCell(statement, kDeclared + static_cast<int>(c), batch.columns[c], row,
               table_.columns[c].type.kind, scratch_[c]);
    }
  }

  absl::StatusOr<bool> IsOutranked(const Batch& batch, size_t row) {
    rival_.Bind(kId, batch.id.text(row));
    PARTINGEST_ASSIGN_OR_RETURN(const bool exists, rival_.Step());
    if (!exists) return false;
    if (const std::optional<size_t> c = table_.order_by) {
      const ColumnType& type = table_.columns[*c].type;
      own_values_[*c] = batch.columns[*c].value(row, type);
      rival_values_[*c] = ReadCell(rival_, 5, type.kind);
      // A cell that was edited to another type ranks as null, so that reprocessing repairs it.
      if (std::holds_alternative<std::string_view>(rival_values_[*c]) &&
          !internal::IsText(type.kind)) {
        rival_values_[*c] = {};
      }
    }
    const ChangedObject& object = change_.objects[batch.object];
    return Outranks(table_,
                    {.values = rival_values_,
                     .source = rival_.Text(1),
                     .key = rival_.Text(2),
                     .number = rival_.Integer(4),
                     .rank_time = absl::FromUnixMicros(rival_.Integer(0)),
                     .commit = rival_.Integer(3)},
                    {.values = own_values_,
                     .source = change_.source,
                     .key = object.key,
                     .number = batch.numbers[row],
                     .rank_time = object.rank_time,
                     .commit = change_.commit});
  }

  Connection& connection_;
  const Change& change_;
  const TableSpec& table_;
  Statement insert_;
  Statement rival_;
  Statement update_;
  // For each declared column, then for _time.
  std::vector<internal::TimeText> scratch_;
  // Only the order_by column is filled in.
  std::vector<Value> own_values_;
  std::vector<Value> rival_values_;
};

absl::Status WriteInSourceOrder(std::span<const Batch> group, RowWriter& writer) {
  for (const Batch& batch : group) {
    for (size_t row = 0; row < batch.size; ++row) {
      PARTINGEST_RETURN_IF_ERROR(writer.Write(batch, row));
    }
  }
  return absl::OkStatus();
}

absl::Status DeleteReplacedRows(Connection& connection, const Change& change) {
  if (change.table.mode == Mode::kMerge) return absl::OkStatus();
  const std::string sql =
      fmt::format("DELETE FROM {} WHERE _source = ? AND {} = ?", Quote(change.table.name),
                  change.table.mode == Mode::kAppend ? "_key" : "_partition");
  if (change.table.mode == Mode::kReplace) {
    return connection.Run(sql, change.source, change.partition);
  }
  Statement remove(connection, sql, change.source);
  for (const ChangedObject& object : change.objects) {
    remove.Bind(2, object.key);
    PARTINGEST_RETURN_IF_ERROR(remove.Run());
  }
  return absl::OkStatus();
}

}  // namespace

// Half of the memory is for SQLite's pages and half for sorting. The rows of one change go in in
// the order of the index, so few pages are in use at once; the next change needs them all again.
absl::Status SizePageCache(Connection& connection, std::span<const Change> changes) {
  size_t bytes = std::max(changes.front().table.memory / 2, kMinCacheBytes);
  if (changes.size() == 1) bytes = std::min(bytes, kOneChangeCacheBytes);
  return connection.Execute(fmt::format("PRAGMA cache_size = -{}", bytes / 1024));
}

absl::Status WriteRows(Connection& connection, const StoredTable& stored, const Change& change) {
  PARTINGEST_RETURN_IF_ERROR(DeleteReplacedRows(connection, change));
  RowWriter writer(connection, stored, change);
  return change.batches.Scan([&](std::span<const Batch> group) {
    if (!internal::HasUniqueIds(change.table)) return WriteInSourceOrder(group, writer);
    return internal::VisitInIdOrder(
        change.table, group, change.table.memory / 2,
        [&](const Batch& batch, size_t row) { return writer.Write(batch, row); });
  });
}

}  // namespace partingest::sqlite
