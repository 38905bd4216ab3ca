#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "cells.h"
#include "fmt/format.h"
#include "rows.h"

namespace partingest::sqlite {
namespace {

std::string SelectRowsSql(const StoredTable& stored, const TableSpec& table,
                          const RowQuery& query) {
  std::string sql = fmt::format("SELECT {}", SystemColumnList());
  for (const Column& column : table.columns) {
    sql += ", " + (stored.Find(column.name) != nullptr ? Quote(column.name) : "NULL");
  }
  sql += ", _rowid_ FROM " + Quote(table.name);
  // A term for an empty field would keep SQLite from using the index.
  sql += query.source.empty() ? " WHERE ?1 = ''" : " WHERE _source = ?1";
  sql += query.first_partition.empty() ? " AND ?2 = ''" : " AND _partition >= ?2";
  sql += query.last_partition.empty() ? " AND ?3 = ''" : " AND _partition <= ?3";
  sql += query.id.empty() ? " AND ?4 = ''" : " AND _id = ?4";
  return sql;
}

std::optional<std::string_view> OptionalText(const Statement& row, int index) {
  if (row.Type(index) == SQLITE_NULL) return std::nullopt;
  return row.Text(index);
}

std::optional<absl::Time> OptionalTime(const Statement& row, int index) {
  const Value value = ReadCell(row, index, ColumnType::kTimestamp);
  const auto* micros = std::get_if<int64_t>(&value);
  if (micros == nullptr) return std::nullopt;
  return absl::FromUnixMicros(*micros);
}

absl::Status ReadWithRowids(Connection& connection, const StoredTable& stored,
                            const TableSpec& table, const RowQuery& query,
                            absl::FunctionRef<absl::Status(const Row&, int64_t)> visit) {
  constexpr int kFirstDeclared = 10;
  Statement select(connection, SelectRowsSql(stored, table, query), query.source,
                   query.first_partition, query.last_partition, query.id);
  std::vector<Value> values(table.columns.size());
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool has_row, select.Step());
    if (!has_row) return absl::OkStatus();
    for (size_t c = 0; c < values.size(); ++c) {
      values[c] =
          ReadCell(select, kFirstDeclared + static_cast<int>(c), table.columns[c].type.kind);
    }
    PARTINGEST_RETURN_IF_ERROR(
        visit({.values = values,
               .id = OptionalText(select, 0),
               .time = OptionalTime(select, 1),
               .rest = OptionalText(select, 7),
               .source = select.Text(2),
               .partition = select.Text(3),
               .key = select.Text(4),
               .version = select.Text(5),
               .number = select.Integer(6),
               .rank_time = absl::FromUnixMicros(select.Integer(8)),
               .commit = select.Integer(9)},
              select.Integer(kFirstDeclared + static_cast<int>(values.size()))));
  }
}

}  // namespace

absl::Status ReadRows(Connection& connection, const StoredTable& stored, const TableSpec& table,
                      const RowQuery& query, absl::FunctionRef<absl::Status(const Row&)> visit) {
  return ReadWithRowids(connection, stored, table, query,
                        [&](const Row& row, int64_t) { return visit(row); });
}

absl::StatusOr<int64_t> RemoveRows(Connection& connection, const StoredTable& stored,
                                   const TableSpec& table, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects) {
  Statement remove(connection, fmt::format("DELETE FROM {} WHERE _rowid_ = ?", Quote(table.name)));
  int64_t removed = 0;
  PARTINGEST_RETURN_IF_ERROR(
      ReadWithRowids(connection, stored, table, query, [&](const Row& row, int64_t rowid) {
        if (!selects(row)) return CheckStop(table.stop);
        ++removed;
        remove.Bind(1, rowid);
        return remove.Run();
      }));
  return removed;
}

}  // namespace partingest::sqlite
