#include "merge_sql.h"

#include <algorithm>
#include <vector>

#include "common/sql_tables.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest::postgres {
namespace {

std::vector<std::string> ColumnNames(const TableSpec& table) {
  std::vector<std::string> names;
  names.reserve(OwnColumns().size() + table.columns.size());
  for (const OwnColumn& column : OwnColumns()) names.emplace_back(column.name);
  for (const Column& column : table.columns) names.push_back(Quote(column.name));
  return names;
}

// The server orders numbers, NaN and booleans as Compare does, and text too in this collation.
std::string OrderValue(const TableSpec& table, std::string_view row) {
  const Column& column = table.columns[*table.order_by];
  const bool text =
      column.type.kind == ColumnType::kString || column.type.kind == ColumnType::kJson;
  return fmt::format("{}.{}{}", row, Quote(column.name), text ? R"(::text COLLATE "C")" : "");
}

// What ranks rows after order_by, with `suffix` after each term.
std::string RankTerms(std::string_view row, std::string_view suffix = "") {
  return fmt::format(
      R"({0}._rank_time{1}, {0}._source COLLATE "C"{1},)"
      " coalesce({0}._key_bytes, convert_to({0}._key, 'UTF8')){1}, {0}._commit{1}, {0}._row{1}",
      row, suffix);
}

std::string NewRowWins(const TableSpec& table) {
  // A row whose rank was edited to null loses, so that reprocessing repairs it.
  std::string by_origin =
      fmt::format("(({}) < ({})) IS NOT TRUE", RankTerms("excluded"), RankTerms("kept"));
  if (!table.order_by) return by_origin;
  return fmt::format(
      "CASE WHEN ({0}) IS NOT DISTINCT FROM ({1}) THEN {2} ELSE ({1}) IS NULL OR ({0}) > ({1}) END",
      OrderValue(table, "excluded"), OrderValue(table, "kept"), by_origin);
}

}  // namespace

std::string ColumnList(const TableSpec& table) {
  return fmt::to_string(fmt::join(ColumnNames(table), ", "));
}

Statement CreateStaging(const TableSpec& table, const StoredTable& stored) {
  return {fmt::format("CREATE TEMP TABLE {} ON COMMIT DROP AS SELECT {} FROM {} WITH NO DATA",
                      kStagingTable, ColumnList(table), stored.sql)};
}

Statement MergeStaged(const TableSpec& table, const StoredTable& stored) {
  std::vector<std::string> changes;
  for (const std::string& name : ColumnNames(table)) {
    changes.push_back(fmt::format("{0} = excluded.{0}", name));
  }
  // The winner replaces the whole row, so it clears the columns that only other pipelines declare.
  for (const StoredColumn& column : stored.columns) {
    if (column.declared &&
        std::ranges::find(table.columns, column.name, &Column::name) == table.columns.end()) {
      changes.push_back(Quote(column.name) + " = NULL");
    }
  }
  // ON CONFLICT refuses to meet one id twice.
  return {
      fmt::format("INSERT INTO {0} AS kept ({1}) SELECT DISTINCT ON (_id) {1} FROM {2} AS staged"
                  " ORDER BY _id, {3}{4} ON CONFLICT ({5}) DO UPDATE SET {6} WHERE {7}",
                  stored.sql, ColumnList(table), kStagingTable,
                  table.order_by ? OrderValue(table, "staged") + " DESC NULLS LAST, " : "",
                  RankTerms("staged", " DESC"), internal::IndexedColumns(table),
                  fmt::join(changes, ", "), NewRowWins(table))};
}

}  // namespace partingest::postgres
