#include "catalog.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "common/sql_tables.h"
#include "fmt/format.h"
#include "partingest/sink_rules.h"

namespace partingest::sqlite {

constexpr std::array kSinkUpgrades = {
    "CREATE TABLE partingest_sink_notes (table_id INTEGER NOT NULL, number INTEGER NOT NULL,"
    " note BLOB NOT NULL, PRIMARY KEY (table_id, number))"};

// A table's one index is named after its identity, and is the only link between it and these
// entries. So DROP TABLE cuts the link, and a rename keeps it.
constinit const Component kSinkTables = {"sink", 2, R"sql(
CREATE TABLE partingest_sink_tables (
  id INTEGER PRIMARY KEY,
  identity TEXT NOT NULL UNIQUE,
  mode TEXT NOT NULL,
  has_id INTEGER NOT NULL
);

CREATE TABLE partingest_sink_columns (
  table_id INTEGER NOT NULL,
  name TEXT NOT NULL COLLATE NOCASE,
  type TEXT NOT NULL,
  PRIMARY KEY (table_id, name)
) WITHOUT ROWID;

CREATE TABLE partingest_sink_marks (
  table_id INTEGER NOT NULL,
  source TEXT NOT NULL,
  label TEXT NOT NULL,
  mark INTEGER NOT NULL,
  PRIMARY KEY (table_id, source, label)
) WITHOUT ROWID;
)sql",
                                         kSinkUpgrades};

std::string_view SqlType(const ColumnType& type) {
  if (type.kind == ColumnType::kInt64 || type.kind == ColumnType::kBool) return "INTEGER";
  return type.kind == ColumnType::kDouble ? "REAL" : "TEXT";
}

absl::Status DeclareColumn(Connection& connection, int64_t table_id, const Column& column) {
  return connection.Run("INSERT OR REPLACE INTO partingest_sink_columns VALUES (?, ?, ?)", table_id,
                        column.name, ToString(column.type));
}

namespace {

// SQLite's default limit. A file beyond it would not open in other programs.
constexpr size_t kMaxColumns = 2000;

std::string IndexDefinition(const TableSpec& table, std::string_view identity) {
  return fmt::format("CREATE {}INDEX partingest_sink_{} ON {} ({})",
                     internal::HasUniqueIds(table) ? "UNIQUE " : "", identity, Quote(table.name),
                     internal::IndexedColumns(table));
}

std::string TableDefinition(const TableSpec& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size() + kSystemColumns.size());
  for (const Column& column : table.columns) {
    columns.push_back(fmt::format("{} {}", Quote(column.name), SqlType(column.type)));
  }
  for (const auto& [name, kind] : kSystemColumns) {
    // Ranks are compared in SQL, as microseconds.
    columns.push_back(
        fmt::format("{} {}", name, name == "_rank_time" ? "INTEGER" : SqlType({kind})));
  }
  return fmt::format("CREATE TABLE {} ({})", Quote(table.name), absl::StrJoin(columns, ", "));
}

absl::Status CheckNameIsFree(Connection& connection, std::string_view name) {
  Statement select(
      connection,
      "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'", name);
  PARTINGEST_ASSIGN_OR_RETURN(const bool taken, select.Step());
  if (!taken) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("{} {} in {} was not made by partingest, or has lost its partingest_sink index;"
                  " drop or rename it, or set sink.table to another name",
                  select.Text(0), name, connection.path()));
}

absl::Status ForgetDroppedTables(Connection& connection) {
  return connection.Execute(R"sql(
    DELETE FROM partingest_sink_tables
      WHERE 'partingest_sink_' || identity NOT IN (SELECT name FROM sqlite_master);
    DELETE FROM partingest_sink_columns
      WHERE table_id NOT IN (SELECT id FROM partingest_sink_tables);
    DELETE FROM partingest_sink_notes
      WHERE table_id NOT IN (SELECT id FROM partingest_sink_tables);
    DELETE FROM partingest_sink_marks
      WHERE table_id NOT IN (SELECT id FROM partingest_sink_tables))sql");
}

// A new table may use these names, but recent releases of SQLite refuse to add them to an old one.
bool IsRowidAlias(std::string_view name) {
  return SameName(name, "rowid") || SameName(name, "oid") || SameName(name, "_rowid_");
}

}  // namespace

const StoredColumn* StoredTable::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const StoredColumn& column) { return SameName(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

bool SameName(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(internal::ToAbsl(a), internal::ToAbsl(b));
}

absl::Status CheckNames(const TableSpec& table) {
  const auto refuse = [&](const std::string& problem) {
    return absl::InvalidArgumentError(fmt::format("table {}: {}", table.name, problem));
  };
  if (table.name.find('\0') != std::string::npos) return refuse("a name cannot hold NUL");
  for (const char* prefix :
       {"sqlite_", "partingest_formats", "partingest_ledger_", "partingest_sink_"}) {
    if (absl::StartsWithIgnoreCase(table.name, prefix)) {
      return refuse(fmt::format("names that start with {} are reserved; set sink.table", prefix));
    }
  }
  std::set<std::string> names;
  for (const SystemColumn& column : kSystemColumns) names.emplace(column.name);
  for (const Column& column : table.columns) {
    if (column.name.find('\0') != std::string::npos) return refuse("a name cannot hold NUL");
    if (!names.insert(absl::AsciiStrToLower(column.name)).second) {
      return refuse(
          fmt::format("column {} comes twice, as SQLite ignores case; rename it", column.name));
    }
  }
  if (names.size() <= kMaxColumns) return absl::OkStatus();
  return refuse(fmt::format("it has {} columns, and SQLite allows {}", names.size(), kMaxColumns));
}

absl::StatusOr<std::optional<StoredTable>> FindTableEntry(Connection& connection,
                                                          std::string_view name) {
  Statement entry(connection,
                  "SELECT id, identity, mode, has_id FROM partingest_sink_tables"
                  " WHERE 'partingest_sink_' || identity IN (SELECT name FROM sqlite_master"
                  "  WHERE type = 'index' AND tbl_name = ? COLLATE NOCASE)",
                  name);
  PARTINGEST_ASSIGN_OR_RETURN(const bool exists, entry.Step());
  if (!exists) return std::nullopt;
  return StoredTable{entry.Integer(0), entry.String(1), entry.String(2), entry.Integer(3) != 0};
}

absl::StatusOr<std::optional<StoredTable>> FindTable(Connection& connection,
                                                     std::string_view name) {
  PARTINGEST_ASSIGN_OR_RETURN(std::optional<StoredTable> stored, FindTableEntry(connection, name));
  if (!stored) return stored;
  Statement columns(connection,
                    "SELECT actual.name, actual.type, declared.type"
                    " FROM pragma_table_info(?) AS actual LEFT JOIN partingest_sink_columns"
                    " AS declared ON declared.table_id = ? AND declared.name = actual.name",
                    name, stored->id);
  PARTINGEST_RETURN_IF_ERROR(columns.ForEach([&] {
    stored->columns.push_back({columns.String(0), columns.String(1), columns.String(2)});
  }));
  return stored;
}

absl::Status CreateTable(Connection& connection, const TableSpec& table) {
  PARTINGEST_RETURN_IF_ERROR(CheckNameIsFree(connection, table.name));
  PARTINGEST_RETURN_IF_ERROR(ForgetDroppedTables(connection));
  std::string identity;
  Statement add(connection,
                "INSERT INTO partingest_sink_tables (identity, mode, has_id)"
                " VALUES (lower(hex(randomblob(12))), ?, ?) RETURNING identity",
                ToString(table.mode), table.has_id);
  PARTINGEST_RETURN_IF_ERROR(add.ForEach([&] { identity = add.Text(0); }));
  const int64_t id = sqlite3_last_insert_rowid(connection.handle());
  for (const Column& column : table.columns) {
    PARTINGEST_RETURN_IF_ERROR(DeclareColumn(connection, id, column));
  }
  PARTINGEST_RETURN_IF_ERROR(connection.Execute(TableDefinition(table)));
  return connection.Execute(IndexDefinition(table, identity));
}

absl::Status CheckFits(const TableSpec& table, const StoredTable& stored) {
  PARTINGEST_RETURN_IF_ERROR(internal::CheckModeAndId(table, stored.mode, stored.has_id));
  for (const Column& column : table.columns) {
    const StoredColumn* found = stored.Find(column.name);
    if (found == nullptr) continue;
    // A column that was added by hand can be taken over if it would store values the same way.
    const bool by_hand = found->type.empty();
    if (by_hand ? !SameName(found->sql_type, SqlType(column.type))
                : found->type != ToString(column.type)) {
      return internal::TableContradicts(
          table,
          fmt::format(R"(has column {} of type "{}", not "{}")", column.name,
                      by_hand ? found->sql_type : found->type, ToString(column.type)),
          internal::kTypeOrMigrate);
    }
  }
  return absl::OkStatus();
}

bool HasAllColumns(const TableSpec& table, const StoredTable& stored) {
  return std::ranges::all_of(table.columns, [&](const Column& column) {
    const StoredColumn* found = stored.Find(column.name);
    return found != nullptr && !found->type.empty();
  });
}

absl::Status AddColumns(Connection& connection, const TableSpec& table, const StoredTable& stored) {
  for (const Column& column : table.columns) {
    if (stored.Find(column.name) == nullptr) {
      if (IsRowidAlias(column.name)) {
        return absl::FailedPreconditionError(
            fmt::format(R"(SQLite cannot add a column named {0} to table {1}; )"
                        R"(give it another name, with "from": "{0}")",
                        column.name, table.name));
      }
      PARTINGEST_RETURN_IF_ERROR(
          connection.Execute(fmt::format("ALTER TABLE {} ADD COLUMN {} {}", Quote(table.name),
                                         Quote(column.name), SqlType(column.type))));
    }
    PARTINGEST_RETURN_IF_ERROR(DeclareColumn(connection, stored.id, column));
  }
  return absl::OkStatus();
}

std::string SystemColumnList() {
  return absl::StrJoin(kSystemColumns, ", ",
                       [](std::string* out, const SystemColumn& column) { *out += column.name; });
}

}  // namespace partingest::sqlite
