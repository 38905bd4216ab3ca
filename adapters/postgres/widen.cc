#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/stop.h"
#include "cells.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/sink_rules.h"
#include "rows.h"

namespace partingest::postgres {
namespace {

// Of a type that we did not make, any that cannot be widened.
ColumnType TypeOfSql(const std::string& sql_type) {
  if (const auto decimal = ParseColumnType(absl::StrReplaceAll(sql_type, {{"numeric", "decimal"}}));
      decimal.ok()) {
    return *decimal;
  }
  for (const ColumnType::Kind kind : {ColumnType::kString, ColumnType::kInt64, ColumnType::kDouble,
                                      ColumnType::kBool, ColumnType::kTimestamp}) {
    if (SqlType({kind}) == sql_type) return {kind};
  }
  return {ColumnType::kJson};
}

// The server's own casts give the same values, but round without a word.
absl::Status CheckValues(Connection& connection, const StoredTable& stored, const TableSpec& table,
                         const Column& column, const ColumnType& from, const Widening& how) {
  if (from.kind != ColumnType::kInt64) return absl::OkStatus();
  ValueWidener widener(column, from, how);
  return connection.Stream({fmt::format("SELECT {} FROM {}", Quote(column.name), stored.sql)},
                           [&](const Result& row) {
                             PARTINGEST_RETURN_IF_ERROR(CheckStop(table.stop));
                             return widener.Widen(ReadCell(row, 0, from.kind)).status();
                           });
}

}  // namespace

absl::StatusOr<std::vector<Column>> WidenColumns(Connection& connection, const StoredTable& stored,
                                                 const TableSpec& table, const Widening& how) {
  std::vector<Column> before;
  std::vector<std::string> changes;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const StoredColumn* found = stored.Find(column.name);
    if (found == nullptr || found->sql_type == SqlType(column.type)) continue;
    const ColumnType from = TypeOfSql(found->sql_type);
    PARTINGEST_RETURN_IF_ERROR(CheckWidening(table, i, from));
    PARTINGEST_RETURN_IF_ERROR(CheckValues(connection, stored, table, column, from, how));
    changes.push_back(fmt::format("ALTER COLUMN {0} TYPE {1} USING {0}::{1}", Quote(column.name),
                                  SqlType(column.type)));
    before.push_back({column.name, from});
  }
  if (changes.empty()) return before;
  // A date's cast goes by the session's zone.
  const Statement statements[] = {
      {"SELECT set_config('TimeZone', $1, true)", {Text(how.timezone)}},
      {fmt::format("ALTER TABLE {} {}", stored.sql, fmt::join(changes, ", "))}};
  PARTINGEST_RETURN_IF_ERROR(connection.RunAll(statements).status());
  return before;
}

}  // namespace partingest::postgres
