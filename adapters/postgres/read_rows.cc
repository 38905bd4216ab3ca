#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "cells.h"
#include "fmt/format.h"
#include "rows.h"

namespace partingest::postgres {
namespace {

// The casts are for columns whose type was changed by hand.
constexpr std::string_view kOriginSql =
    "_id::text, _time::timestamptz, _source::text, _partition::text,"
    " coalesce(_key_bytes, convert_to(_key, 'UTF8')), _version::text, _row::bigint, _rest::text,"
    " _rank_time::bigint, _commit::bigint";
constexpr int kFirstDeclared = 10;

std::optional<std::string_view> OptionalText(const Result& row, int column) {
  if (row.IsNull(0, column)) return std::nullopt;
  return row.View(0, column);
}

std::optional<absl::Time> OptionalTime(const Result& row, int column) {
  const Value value = ReadCell(row, column, ColumnType::kTimestamp);
  const auto* micros = std::get_if<int64_t>(&value);
  if (micros == nullptr) return std::nullopt;
  return absl::FromUnixMicros(*micros);
}

// Also gives each row's ctid.
absl::Status ReadWithPlaces(Connection& connection, const StoredTable& stored,
                            const TableSpec& table, const RowQuery& query,
                            absl::FunctionRef<absl::Status(const Row&, std::string_view)> visit) {
  // No row has an id that the server would refuse as text.
  if (StandInText(query.id)) return absl::OkStatus();
  std::string columns(kOriginSql);
  std::vector<ColumnType::Kind> kinds;
  for (const Column& column : table.columns) {
    const StoredColumn* found = stored.Find(column.name);
    const bool as_text = found == nullptr || found->sql_type != SqlType(column.type) ||
                         column.type.kind == ColumnType::kDecimal;
    columns += fmt::format(", {}{}", found != nullptr ? Quote(column.name) : "NULL",
                           as_text ? "::text" : "");
    kinds.push_back(as_text ? ColumnType::kString : column.type.kind);
  }
  // The planner sees the parameters, and drops the terms of the empty ones.
  const Statement select{
      fmt::format("SELECT {}, ctid::text FROM {} WHERE ($1 = '' OR _source = $1) AND ($2 = '' OR "
                  "_partition >="
                  " $2) AND ($3 = '' OR _partition <= $3) AND ($4 = '' OR _id = $4)",
                  columns, stored.sql),
      {Text(query.source), Text(query.first_partition), Text(query.last_partition),
       Text(query.id)}};
  std::vector<Value> values(kinds.size());
  return connection.Stream(select, [&](const Result& row) {
    for (size_t c = 0; c < values.size(); ++c) {
      values[c] = ReadCell(row, kFirstDeclared + static_cast<int>(c), kinds[c]);
    }
    return visit({.values = values,
                  .id = OptionalText(row, 0),
                  .time = OptionalTime(row, 1),
                  .rest = OptionalText(row, 7),
                  .source = row.View(0, 2),
                  .partition = row.View(0, 3),
                  .key = row.View(0, 4),
                  .version = row.View(0, 5),
                  .number = row.Integer(0, 6),
                  .rank_time = absl::FromUnixMicros(row.Integer(0, 8)),
                  .commit = row.Integer(0, 9)},
                 row.View(0, kFirstDeclared + static_cast<int>(values.size())));
  });
}

}  // namespace

absl::Status ReadRows(Connection& connection, const StoredTable& stored, const TableSpec& table,
                      const RowQuery& query, absl::FunctionRef<absl::Status(const Row&)> visit) {
  return ReadWithPlaces(connection, stored, table, query,
                        [&](const Row& row, std::string_view) { return visit(row); });
}

absl::StatusOr<int64_t> RemoveRows(Connection& connection, const StoredTable& stored,
                                   const TableSpec& table, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects) {
  constexpr size_t kLongestList = size_t{1} << 20;
  // Each is the inside of an array of ctids.
  std::vector<std::string> lists;
  PARTINGEST_RETURN_IF_ERROR(
      ReadWithPlaces(connection, stored, table, query, [&](const Row& row, std::string_view place) {
        if (!selects(row)) return CheckStop(table.stop);
        if (lists.empty() || lists.back().size() > kLongestList) lists.emplace_back();
        lists.back().append(lists.back().empty() ? "\"" : ",\"").append(place) += '"';
        return absl::OkStatus();
      }));
  int64_t removed = 0;
  for (const std::string& list : lists) {
    PARTINGEST_ASSIGN_OR_RETURN(
        const Result deleted,
        connection.Run({fmt::format("DELETE FROM {} WHERE ctid = ANY ($1::tid[])", stored.sql),
                        {Text("{" + list + "}")}}));
    removed += deleted.changed();
  }
  return removed;
}

}  // namespace partingest::postgres
