#include <string>
#include <variant>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "cells.h"
#include "fmt/format.h"
#include "partingest/sink_rules.h"
#include "rows.h"

namespace partingest::sqlite {
namespace {

absl::Status CopyWidened(Connection& connection, const TableSpec& table, const Column& column,
                         const ColumnType& from, const Widening& how, const std::string& target) {
  const std::string name = Quote(table.name);
  Statement select(connection,
                   fmt::format("SELECT _rowid_, {0} FROM {1} NOT INDEXED WHERE {0} NOT NULL",
                               Quote(column.name), name));
  Statement update(connection, fmt::format("UPDATE {} SET {} = ? WHERE _rowid_ = ?", name, target));
  ValueWidener widener(column, from, how);
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool has_row, select.Step());
    if (!has_row) return absl::OkStatus();
    PARTINGEST_RETURN_IF_ERROR(CheckStop(table.stop));
    PARTINGEST_ASSIGN_OR_RETURN(const Value value, widener.Widen(ReadCell(select, 1, from.kind)));
    const std::string text = ToString(value, column.type);
    if (const auto* real = std::get_if<double>(&value)) {
      update.Bind(1, *real);
    } else {
      update.Bind(1, text);
    }
    update.Bind(2, select.Integer(0));
    PARTINGEST_RETURN_IF_ERROR(update.Run());
  }
}

// SQLite cannot change how a column stores its values, so a new one takes its place.
absl::Status ReplaceColumn(Connection& connection, const TableSpec& table, const Column& column,
                           const ColumnType& from, const Widening& how) {
  const std::string alter = "ALTER TABLE " + Quote(table.name);
  PARTINGEST_RETURN_IF_ERROR(
      connection.Execute(fmt::format("{} ADD COLUMN _wider {}", alter, SqlType(column.type))));
  PARTINGEST_RETURN_IF_ERROR(CopyWidened(connection, table, column, from, how, "_wider"));
  const absl::Status replaced = connection.Execute(fmt::format(
      "{0} DROP COLUMN {1}; {0} RENAME COLUMN _wider TO {1}", alter, Quote(column.name)));
  if (!absl::IsUnknown(replaced)) return replaced;
  return absl::FailedPreconditionError(
      fmt::format("{}. Drop the views, indexes and triggers that use the column {}, migrate, and "
                  "make them again",
                  internal::Message(replaced), column.name));
}

}  // namespace

absl::StatusOr<std::vector<Column>> WidenColumns(Connection& connection, const StoredTable& stored,
                                                 const TableSpec& table, const Widening& how) {
  std::vector<Column> before;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const StoredColumn* found = stored.Find(column.name);
    if (found == nullptr || found->type.empty() || found->type == ToString(column.type)) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const ColumnType from, ParseColumnType(found->type));
    PARTINGEST_RETURN_IF_ERROR(CheckWidening(table, i, from));
    PARTINGEST_RETURN_IF_ERROR(
        SqlType(from) == SqlType(column.type)
            ? CopyWidened(connection, table, column, from, how, Quote(column.name))
            : ReplaceColumn(connection, table, column, from, how));
    PARTINGEST_RETURN_IF_ERROR(DeclareColumn(connection, stored.id, column));
    before.push_back({column.name, from});
  }
  return before;
}

}  // namespace partingest::sqlite
