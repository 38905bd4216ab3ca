#pragma once

// What the sink knows of the tables that it made. All of it runs in the caller's transaction.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connection.h"
#include "database.h"
#include "partingest/sink.h"

namespace partingest::sqlite {

extern const Component kSinkTables;

// kSystemColumns, which follow the declared ones, with commas between them.
std::string SystemColumnList();

struct StoredColumn {
  std::string name;
  std::string sql_type;
  // As a pipeline declared it. Empty for a system column, or one that was added by hand.
  std::string type;
};

struct StoredTable {
  // Null if it has no such column.
  const StoredColumn* Find(std::string_view name) const;

  int64_t id = 0;
  std::string identity;
  std::string mode;
  bool has_id = false;
  std::vector<StoredColumn> columns;
};

// SQLite ignores the case of ASCII letters in names.
bool SameName(std::string_view a, std::string_view b);

// kInvalidArgument if SQLite cannot hold a table with these names.
absl::Status CheckNames(const TableSpec& table);

// Nothing if the sink made no table of that name, or it has been dropped since.
absl::StatusOr<std::optional<StoredTable>> FindTable(Connection& connection, std::string_view name);
// The same without its columns, which take most of the time.
absl::StatusOr<std::optional<StoredTable>> FindTableEntry(Connection& connection,
                                                          std::string_view name);

// kFailedPrecondition if the name is taken.
absl::Status CreateTable(Connection& connection, const TableSpec& table);

// kFailedPrecondition if `table` contradicts `stored`. It may declare more or fewer columns.
absl::Status CheckFits(const TableSpec& table, const StoredTable& stored);

std::string_view SqlType(const ColumnType& type);
// Notes the type that a pipeline has given a column.
absl::Status DeclareColumn(Connection& connection, int64_t table_id, const Column& column);

bool HasAllColumns(const TableSpec& table, const StoredTable& stored);
absl::Status AddColumns(Connection& connection, const TableSpec& table, const StoredTable& stored);

}  // namespace partingest::sqlite
