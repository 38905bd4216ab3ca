#include "own_tables.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::postgres {
namespace {

// "partings" in ASCII.
constexpr int64_t kDefiningLock = 0x70617274696e6773;

std::string FormatTable(const OwnTables& tables, std::string_view prefix) {
  return fmt::format("{}partingest_{}_format", prefix, tables.name);
}

}  // namespace

absl::StatusOr<int64_t> StoredFormat(Connection& connection, const OwnTables& tables,
                                     std::string_view prefix) {
  const std::string table = FormatTable(tables, prefix);
  // Reading pg_class also brings the session's cache of names up to date.
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result found,
      connection.Run({"SELECT FROM pg_class WHERE oid = to_regclass($1)", {Text(table)}}));
  if (found.rows() == 0) return 0;
  PARTINGEST_ASSIGN_OR_RETURN(const Result stored,
                              connection.Run({"SELECT max(version) FROM " + table}));
  const int64_t format = stored.Integer(0, 0);
  if (format >= 1 && format <= tables.format) return format;
  return absl::FailedPreconditionError(fmt::format(
      "the {} in PostgreSQL has format {}, and this partingest knows format {}; {}", tables.name,
      format, tables.format,
      format > tables.format ? "use a newer partingest" : "restore the row of " + table));
}

absl::Status BeginDefining(Connection& connection) {
  const Statement begin[] = {{"BEGIN"},
                             {"SELECT pg_advisory_xact_lock($1)", {Bigint(kDefiningLock)}}};
  return connection.RunAll(begin).status();
}

absl::Status EnsureOwnTables(Connection& connection, const OwnTables& tables,
                             std::string_view prefix) {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t format, StoredFormat(connection, tables, prefix));
  if (format == tables.format) return absl::OkStatus();
  const std::string table = FormatTable(tables, prefix);
  std::vector<Statement> statements;
  const auto add = [&](std::string_view sql) {
    statements.push_back({fmt::format(fmt::runtime(sql), prefix)});
  };
  if (format == 0) {
    statements = {{fmt::format("CREATE TABLE {} (version integer PRIMARY KEY)", table)},
                  {fmt::format("INSERT INTO {} VALUES (1)", table)}};
    for (const absl::string_view sql :
         absl::StrSplit(internal::ToAbsl(tables.definition), ';', absl::SkipWhitespace())) {
      add(internal::ToStd(sql));
    }
  }
  std::ranges::for_each(tables.upgrades.subspan(std::max<int64_t>(format, 1) - 1), add);
  statements.push_back({fmt::format("UPDATE {} SET version = {}", table, tables.format)});
  return connection.RunAll(statements).status();
}

}  // namespace partingest::postgres
