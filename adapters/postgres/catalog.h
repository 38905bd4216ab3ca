#pragma once

// What the sink knows of the tables that it made. All of it runs in the caller's transaction.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connection.h"
#include "partingest/sink.h"

namespace partingest::postgres {

struct OwnColumn {
  std::string_view name;
  std::string sql_type;
};

// kSystemColumns, and one more. They follow the declared columns in the table, and come first in
// our statements.
const std::vector<OwnColumn>& OwnColumns();

// TableSpec::name, taken apart.
struct TableName {
  // kInvalidArgument if PostgreSQL cannot hold a table with this name or these columns.
  static absl::StatusOr<TableName> Of(const TableSpec& spec);

  std::string Sql() const;

  std::string schema;  // Empty for the search path.
  std::string table;
};

struct StoredColumn {
  std::string name;
  std::string sql_type;
  // By a pipeline. Not so for a system column, or one that was added by hand.
  bool declared = false;
};

struct StoredTable {
  // Null if it has no such column.
  const StoredColumn* Find(std::string_view name) const;

  // The quoted schema and a dot, and the quoted table with that before it.
  std::string prefix;
  std::string sql;
  // The key of its entry and its marks.
  int64_t id = 0;
  std::string identity;
  // Whether it was restored without its entry, so that its marks may be ahead of its rows.
  bool restored = false;
  std::string mode;
  bool has_id = false;
  // Its schema is of a format that can hold notes.
  bool has_notes = false;
  std::vector<StoredColumn> columns;
};

// Nothing if the sink made no table of that name, or it has been dropped since.
absl::StatusOr<std::optional<StoredTable>> FindTable(Connection& connection, const TableName& name);

// kFailedPrecondition if `spec` contradicts `stored`. It may declare more or fewer columns.
absl::Status CheckFits(const TableSpec& spec, const StoredTable& stored);

// Whether UpdateTable has nothing to do.
bool IsUpToDate(const TableSpec& spec, const StoredTable& stored);

// These come after BeginDefining.

absl::Status UpgradeOwnTables(Connection& connection, const StoredTable& stored);

// Creates the schema too. kFailedPrecondition if the name is taken.
absl::Status CreateTable(Connection& connection, const TableName& name, const TableSpec& spec);

// Adds the columns that the table lacks, and gives a restored one a new identity.
absl::Status UpdateTable(Connection& connection, const TableSpec& spec, const StoredTable& stored);

}  // namespace partingest::postgres
