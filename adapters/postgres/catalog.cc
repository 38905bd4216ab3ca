#include "catalog.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "cells.h"
#include "common/sql_tables.h"
#include "fmt/format.h"
#include "own_tables.h"
#include "partingest/sink_rules.h"
#include "session.h"

namespace partingest::postgres {
namespace {

constexpr std::array<std::string_view, 1> kSinkUpgrades = {
    "CREATE TABLE {0}partingest_sink_notes (table_id bigint NOT NULL, number bigint NOT NULL,"
    " note bytea NOT NULL, PRIMARY KEY (table_id, number))"};

// They are in the table's schema, so that a dump of it holds the marks with the rows.
//
// A table's one index is named after its entry's id, and links the two. A dump spells `relation` as
// a name, so it still matches when both are restored, and not when the table is restored alone.
constexpr OwnTables kSinkTables = {"sink", 2, R"sql(
CREATE TABLE {0}partingest_sink_tables (
  id bigint PRIMARY KEY,
  identity uuid NOT NULL DEFAULT gen_random_uuid(),
  relation regclass NOT NULL,
  mode text NOT NULL,
  has_id boolean NOT NULL,
  declared text[] NOT NULL
);

CREATE TABLE {0}partingest_sink_marks (
  table_id bigint NOT NULL,
  source bytea NOT NULL,
  label bytea NOT NULL,
  mark bigint NOT NULL,
  PRIMARY KEY (table_id, source, label)
);
)sql",
                                   kSinkUpgrades};

// The server cuts a longer name short, and only says so in a notice.
constexpr size_t kLongestName = 63;
constexpr size_t kMostColumns = 1600;

// Empty if there is none.
std::string ProblemWithName(std::string_view name) {
  if (name.empty()) return "a name cannot be empty";
  if (name.size() > kLongestName) {
    return fmt::format("the name {} has {} bytes, and PostgreSQL allows {}", name, name.size(),
                       kLongestName);
  }
  return StandInText(name) ? "a name must be UTF-8 without NUL" : "";
}

Parameter DeclaredNames(const TableSpec& spec) {
  return Array(kText, spec.columns,
               [](const Column& column) -> std::string_view { return column.name; });
}

// Without one, a publication of all tables would refuse every update and delete. Under FULL a
// subscriber compares whole rows, which it cannot do with a json column, so an index is better.
std::string ReplicaIdentity(const TableSpec& spec, int64_t id) {
  if (!internal::HasUniqueIds(spec)) return "REPLICA IDENTITY FULL";
  return fmt::format("REPLICA IDENTITY USING INDEX partingest_sink_{}", id);
}

// The columns of an index that is a replica identity must be NOT NULL.
bool IdentifiesRows(const TableSpec& spec, std::string_view column) {
  const std::vector<std::string> indexed =
      absl::StrSplit(internal::ToAbsl(internal::IndexedColumns(spec)), ", ");
  return internal::HasUniqueIds(spec) && std::ranges::count(indexed, column) > 0;
}

std::string ColumnDefinitions(const TableSpec& spec) {
  std::string sql;
  for (const Column& column : spec.columns) {
    sql += fmt::format("{} {}, ", Quote(column.name), SqlType(column.type));
  }
  for (const auto& [name, sql_type] : OwnColumns()) {
    // Bytewise order is faster to index, and no upgrade of the system's locales changes it.
    sql += fmt::format("{} {}{}{}, ", name, sql_type, sql_type == "text" ? R"( COLLATE "C")" : "",
                       IdentifiesRows(spec, name) ? " NOT NULL" : "");
  }
  sql.resize(sql.size() - 2);
  return sql;
}

// The schema in which to create the table, which exists afterwards.
absl::StatusOr<std::string> ReadySchema(Connection& connection, const TableName& name) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result found,
      connection.Run(
          {"SELECT current_schema(), EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),"
           " to_regclass($2) IS NOT NULL, current_setting('server_encoding')",
           {Text(name.schema), Text(name.Sql())}}));
  if (found.Integer(0, 2) != 0) {
    return absl::FailedPreconditionError(fmt::format(
        "{} in PostgreSQL was not made by partingest, or has lost its partingest_sink index or its"
        " entry in partingest_sink_tables; drop or rename it, or set sink.table to another name",
        name.Sql()));
  }
  if (found.View(0, 3) != "UTF8") {
    return absl::FailedPreconditionError(fmt::format(
        "the PostgreSQL database has the encoding {}, which cannot hold all text; use one in UTF8",
        found.View(0, 3)));
  }
  if (name.schema.empty()) {
    if (!found.IsNull(0, 0)) return found.String(0, 0);
    return absl::FailedPreconditionError(
        "no schema of PostgreSQL's search path exists; create one, or write sink.table as "
        "SCHEMA.TABLE");
  }
  // IF NOT EXISTS would need the right to create schemas even when it does.
  if (found.Integer(0, 1) == 0) {
    PARTINGEST_RETURN_IF_ERROR(connection.Run({"CREATE SCHEMA " + Quote(name.schema)}).status());
  }
  return name.schema;
}

}  // namespace

absl::StatusOr<TableName> TableName::Of(const TableSpec& spec) {
  const auto refuse = [&](const std::string& problem) {
    return absl::InvalidArgumentError(fmt::format("table {}: {}", spec.name, problem));
  };
  TableName name{.table = spec.name};
  std::vector<std::string_view> names;
  if (const size_t dot = spec.name.find('.'); dot != std::string::npos) {
    name = {spec.name.substr(0, dot), spec.name.substr(dot + 1)};
    names.emplace_back(name.schema);
  }
  names.emplace_back(name.table);
  if (name.table.find('.') != std::string::npos) return refuse("write TABLE or SCHEMA.TABLE");
  for (const std::string_view prefix : {"partingest_ledger_", "partingest_sink_"}) {
    if (name.table.starts_with(prefix)) {
      return refuse(fmt::format("names that start with {} are reserved; set sink.table", prefix));
    }
  }
  std::set<std::string_view> taken = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
  for (const OwnColumn& column : OwnColumns()) taken.insert(column.name);
  for (const Column& column : spec.columns) {
    names.emplace_back(column.name);
    if (!taken.insert(column.name).second) {
      return refuse(fmt::format(
          R"(the column name {0} is taken in PostgreSQL; give it another, with "from": "{0}")",
          column.name));
    }
  }
  for (const std::string_view each : names) {
    if (const std::string problem = ProblemWithName(each); !problem.empty()) return refuse(problem);
  }
  const size_t columns = spec.columns.size() + OwnColumns().size();
  if (columns <= kMostColumns) return name;
  return refuse(fmt::format("it has {} columns, and PostgreSQL allows {}", columns, kMostColumns));
}

std::string TableName::Sql() const {
  return schema.empty() ? Quote(table) : Quote(schema) + "." + Quote(table);
}

const StoredColumn* StoredTable::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &StoredColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

absl::StatusOr<std::optional<StoredTable>> FindTable(Connection& connection,
                                                     const TableName& name) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result schema,
      connection.Run(
          {"SELECT nspname FROM pg_namespace"
           " WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass($1))",
           {Text(name.Sql())}}));
  if (schema.rows() == 0) return std::nullopt;
  StoredTable stored{.prefix = Quote(schema.View(0, 0)) + "."};
  stored.sql = stored.prefix + Quote(name.table);
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t format,
                              StoredFormat(connection, kSinkTables, stored.prefix));
  if (format == 0) return std::nullopt;
  stored.has_notes = format >= 2;

  // A row for each column.
  const std::string sql = fmt::format(R"sql(
    SELECT id, identity::text, relation != attrelid, mode, has_id,
           attname, format_type(atttypid, atttypmod), attname::text = ANY (declared)
    FROM {}partingest_sink_tables, pg_attribute
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
      AND 'partingest_sink_' || id = ANY (ARRAY(
        SELECT (SELECT relname::text FROM pg_class WHERE oid = indexrelid) FROM pg_index
        WHERE indrelid = to_regclass($1))))sql",
                                      stored.prefix);
  PARTINGEST_ASSIGN_OR_RETURN(const Result found, connection.Run({sql, {Text(stored.sql)}}));
  if (found.rows() == 0) return std::nullopt;
  stored.id = found.Integer(0, 0);
  stored.identity = found.String(0, 1);
  stored.restored = found.Integer(0, 2) != 0;
  stored.mode = found.String(0, 3);
  stored.has_id = found.Integer(0, 4) != 0;
  for (int row = 0; row < found.rows(); ++row) {
    stored.columns.push_back(
        {found.String(row, 5), found.String(row, 6), found.Integer(row, 7) != 0});
  }
  return stored;
}

absl::Status CheckFits(const TableSpec& spec, const StoredTable& stored) {
  PARTINGEST_RETURN_IF_ERROR(internal::CheckModeAndId(spec, stored.mode, stored.has_id));
  // Binary COPY names no types, so a column of another one would take the bytes for its own.
  const auto check = [&](const StoredColumn* column, std::string_view sql_type) {
    if (column == nullptr || column->sql_type == sql_type) return absl::OkStatus();
    return internal::TableContradicts(spec,
                                      fmt::format(R"(has column {} of type "{}", not "{}")",
                                                  column->name, column->sql_type, sql_type),
                                      internal::kTypeOrMigrate);
  };
  for (const Column& column : spec.columns) {
    PARTINGEST_RETURN_IF_ERROR(check(stored.Find(column.name), SqlType(column.type)));
  }
  for (const auto& [name, sql_type] : OwnColumns()) {
    const StoredColumn* column = stored.Find(name);
    if (column == nullptr) {
      return internal::TableContradicts(spec, fmt::format("has lost the column {}", name), "it");
    }
    PARTINGEST_RETURN_IF_ERROR(check(column, sql_type));
  }
  return absl::OkStatus();
}

bool IsUpToDate(const TableSpec& spec, const StoredTable& stored) {
  return !stored.restored && std::ranges::all_of(spec.columns, [&](const Column& column) {
    const StoredColumn* found = stored.Find(column.name);
    return found != nullptr && found->declared;
  });
}

absl::Status CreateTable(Connection& connection, const TableName& name, const TableSpec& spec) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string schema, ReadySchema(connection, name));
  const std::string prefix = Quote(schema) + ".";
  const std::string table = prefix + Quote(name.table);
  PARTINGEST_RETURN_IF_ERROR(EnsureOwnTables(connection, kSinkTables, prefix));
  // The entries of dropped tables stay, since a backup may bring them back.
  const int64_t id = RandomId();
  const Statement statements[] = {
      {fmt::format("CREATE TABLE {} ({})", table, ColumnDefinitions(spec))},
      {fmt::format("CREATE {}INDEX partingest_sink_{} ON {} ({})",
                   internal::HasUniqueIds(spec) ? "UNIQUE " : "", id, table,
                   internal::IndexedColumns(spec))},
      {fmt::format("ALTER TABLE {} {}", table, ReplicaIdentity(spec, id))},
      {fmt::format("INSERT INTO {}partingest_sink_tables (id, relation, mode, has_id, declared)"
                   " VALUES ($1, $2::regclass, $3, {}, $4)",
                   prefix, spec.has_id),
       {Bigint(id), Text(table), Text(ToString(spec.mode)), DeclaredNames(spec)}}};
  return connection.RunAll(statements).status();
}

absl::Status UpgradeOwnTables(Connection& connection, const StoredTable& stored) {
  return EnsureOwnTables(connection, kSinkTables, stored.prefix);
}

absl::Status UpdateTable(Connection& connection, const TableSpec& spec, const StoredTable& stored) {
  std::vector<Statement> statements;
  for (const Column& column : spec.columns) {
    if (stored.Find(column.name) != nullptr) continue;
    statements.push_back({fmt::format("ALTER TABLE {} ADD COLUMN {} {}", stored.sql,
                                      Quote(column.name), SqlType(column.type))});
  }
  // A restored table keeps its marks, so that new commits are numbered above its rows'.
  statements.push_back(
      {fmt::format("UPDATE {}partingest_sink_tables SET relation = $2::regclass, identity = {},"
                   " declared = ARRAY(SELECT DISTINCT unnest(declared || $3)) WHERE id = $1",
                   stored.prefix, stored.restored ? "DEFAULT" : "identity"),
       {Bigint(stored.id), Text(stored.sql), DeclaredNames(spec)}});
  return connection.RunAll(statements).status();
}

const std::vector<OwnColumn>& OwnColumns() {
  static const std::vector<OwnColumn> kColumns = [] {
    std::vector<OwnColumn> columns;
    columns.reserve(kSystemColumns.size() + 1);
    for (const auto& [name, kind] : kSystemColumns) {
      // A rank can be any number of microseconds, which a timestamp cannot.
      columns.push_back({name, name == "_rank_time" ? "bigint" : SqlType({kind})});
    }
    // The exact key, where `_key` holds a stand-in.
    columns.push_back({"_key_bytes", "bytea"});
    return columns;
  }();
  return kColumns;
}

}  // namespace partingest::postgres
