#include <optional>
#include <utility>

#include "adapters.h"
#include "base/status.h"
#include "catalog.h"
#include "common/sql_tables.h"
#include "fmt/format.h"
#include "own_tables.h"
#include "partingest/sink_rules.h"
#include "rows.h"
#include "session.h"

namespace partingest::postgres {
namespace {

absl::Status NoSuchTable(const TableSpec& table) {
  return absl::NotFoundError(
      fmt::format("PostgreSQL has no table {} made by partingest", table.name));
}

absl::StatusOr<StoredTable> Require(Connection& connection, const TableName& name,
                                    const TableSpec& table) {
  PARTINGEST_ASSIGN_OR_RETURN(std::optional<StoredTable> stored, FindTable(connection, name));
  if (!stored) return NoSuchTable(table);
  PARTINGEST_RETURN_IF_ERROR(CheckFits(table, *stored));
  return *std::move(stored);
}

// The modes of LOCK TABLE: beside other commits, without any, and without readers too.
constexpr std::string_view kBesideWriters = "ROW EXCLUSIVE";
constexpr std::string_view kWithoutWriters = "SHARE ROW EXCLUSIVE";
constexpr std::string_view kAlone = "ACCESS EXCLUSIVE";

absl::Status BeginWithLock(Connection& connection, const TableName& name, const TableSpec& table,
                           std::string_view mode) {
  const Statement begin[] = {{"BEGIN"},
                             {fmt::format("LOCK TABLE {} IN {} MODE", name.Sql(), mode)}};
  const absl::Status locked = connection.RunAll(begin).status();
  if (connection.sqlstate() == kUndefinedTable || connection.sqlstate() == kUndefinedSchema) {
    return NoSuchTable(table);
  }
  return locked;
}

// Begins a transaction in which the table keeps its identity, its columns and its notes.
absl::StatusOr<StoredTable> BeginWriting(Connection& connection, const TableName& name,
                                         const TableSpec& table, std::string_view mode) {
  PARTINGEST_RETURN_IF_ERROR(BeginWithLock(connection, name, table, mode));
  return Require(connection, name, table);
}

Statement CountNotes(const StoredTable& stored) {
  if (!stored.has_notes) return {"SELECT 0"};
  return {fmt::format("SELECT max(number) + 1 FROM {}partingest_sink_notes WHERE table_id = $1",
                      stored.prefix),
          {Bigint(stored.id)}};
}

absl::Status TryAddNote(Connection& connection, const TableName& name, const TableSpec& table,
                        int64_t number, std::string_view note) {
  PARTINGEST_ASSIGN_OR_RETURN(StoredTable stored, Require(connection, name, table));
  if (!stored.has_notes) {
    PARTINGEST_RETURN_IF_ERROR(BeginDefining(connection));
    PARTINGEST_RETURN_IF_ERROR(UpgradeOwnTables(connection, stored));
    PARTINGEST_RETURN_IF_ERROR(connection.Run({"COMMIT"}).status());
  }
  PARTINGEST_ASSIGN_OR_RETURN(stored, BeginWriting(connection, name, table, kWithoutWriters));
  PARTINGEST_ASSIGN_OR_RETURN(const Result count, connection.Run(CountNotes(stored)));
  if (count.Integer(0, 0) != number) return absl::AbortedError("the table has other notes");
  const Statement add[] = {
      {fmt::format("INSERT INTO {}partingest_sink_notes VALUES ($1, $2, $3)", stored.prefix),
       {Bigint(stored.id), Bigint(number), Bytes(note)}},
      {"COMMIT"}};
  return connection.RunAll(add).status();
}

// Sets a mark that is below 2 * commit to `mark`, and locks its row either way. So it waits for a
// commit in flight. It returns a row if it set the mark.
Statement RaiseMark(const StoredTable& stored, std::string_view source, std::string_view partition,
                    int64_t commit, int64_t mark) {
  return {fmt::format("INSERT INTO {}partingest_sink_marks AS known VALUES ($1, $2, $3, $5)"
                      " ON CONFLICT (table_id, source, label) DO UPDATE SET mark = $5"
                      " WHERE known.mark < $4 RETURNING mark",
                      stored.prefix),
          {Bigint(stored.id), Bytes(source), Bytes(partition), Bigint(MarkOfCommit(commit)),
           Bigint(mark)}};
}

Statement SelectMark(const StoredTable& stored, std::string_view source,
                     std::string_view partition) {
  return {fmt::format("SELECT coalesce((SELECT mark FROM {}partingest_sink_marks"
                      " WHERE table_id = $1 AND source = $2 AND label = $3), 0)",
                      stored.prefix),
          {Bigint(stored.id), Bytes(source), Bytes(partition)}};
}

// The mark makes this safe to repeat, whatever became of an earlier try.
absl::Status TryCommit(Connection& connection, const TableName& name, const Change& change,
                       Route route) {
  PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored,
                              BeginWriting(connection, name, change.table, kBesideWriters));
  const int64_t mark = MarkOfCommit(change.commit);
  const Statement claim[] = {
      RaiseMark(stored, change.source, change.partition, change.commit, mark),
      SelectMark(stored, change.source, change.partition), CountNotes(stored)};
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Result> marks, connection.RunAll(claim));
  if (marks[0].rows() == 0) return ShouldApply(change, marks[1].Integer(0, 0)).status();
  PARTINGEST_RETURN_IF_ERROR(CheckNotesAreKnown(change, marks[2].Integer(0, 0)));
  PARTINGEST_RETURN_IF_ERROR(WriteRows(connection, stored, change, route));
  return connection.Run({"COMMIT"}).status();
}

absl::Status ExplainWideRow(const absl::Status& status, const Change& change) {
  const std::string first = change.objects.empty() ? "" : change.objects.front().key;
  return absl::FailedPreconditionError(fmt::format(
      "{}; it is in partition {}, in one of {} objects from {} on. Declare at most 250 of "
      "records.columns, and leave the other fields to _rest",
      internal::Message(status), change.partition, change.objects.size(), first));
}

absl::StatusOr<std::string> OpenTable(Connection& connection, const TableName& name,
                                      const TableSpec& table, bool create) {
  // Mostly there is nothing to do, and finding that out takes no lock.
  PARTINGEST_ASSIGN_OR_RETURN(std::optional<StoredTable> stored, FindTable(connection, name));
  if (!stored && !create) return NoSuchTable(table);
  if (stored) PARTINGEST_RETURN_IF_ERROR(CheckFits(table, *stored));
  if (stored && IsUpToDate(table, *stored)) return stored->identity;

  PARTINGEST_RETURN_IF_ERROR(BeginDefining(connection));
  PARTINGEST_ASSIGN_OR_RETURN(stored, FindTable(connection, name));
  if (stored) {
    PARTINGEST_RETURN_IF_ERROR(CheckFits(table, *stored));
    PARTINGEST_RETURN_IF_ERROR(UpdateTable(connection, table, *stored));
  } else if (create) {
    PARTINGEST_RETURN_IF_ERROR(CreateTable(connection, name, table));
  }
  PARTINGEST_ASSIGN_OR_RETURN(stored, Require(connection, name, table));
  PARTINGEST_RETURN_IF_ERROR(connection.Run({"COMMIT"}).status());
  return stored->identity;
}

class PostgresSink final : public Sink {
 public:
  PostgresSink(Address address, const PostgresOptions& options)
      : session_(std::move(address), options, "") {}

  absl::Status Commit(const Change& change) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(change.table));
    Route route = Route::kDirect;
    return session_.Do([&](Session::Attempt& attempt) {
      Connection& connection = attempt.connection;
      const absl::Status status = TryCommit(connection, name, change, route);
      const std::string_view state = connection.sqlstate();
      if (state == kLimitExceeded) return ExplainWideRow(status, change);
      const bool met_a_rival = state == kUniqueViolation || state == kDeadlock;
      if (!met_a_rival || route == Route::kStaged || !internal::HasUniqueIds(change.table)) {
        return status;
      }
      route = Route::kStaged;
      connection.Reset();
      return TryCommit(connection, name, change, route);
    });
  }

  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    std::string identity;
    PARTINGEST_RETURN_IF_ERROR(session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(identity, OpenTable(attempt.connection, name, table, create));
      return absl::OkStatus();
    }));
    return identity;
  }

  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    int64_t mark = 0;
    PARTINGEST_RETURN_IF_ERROR(session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTable(attempt.connection, name));
      if (!stored) return absl::OkStatus();
      PARTINGEST_ASSIGN_OR_RETURN(const Result found,
                                  attempt.connection.Run(SelectMark(*stored, source, partition)));
      mark = found.Integer(0, 0);
      return absl::OkStatus();
    }));
    return mark;
  }

  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    int64_t mark = 0;
    PARTINGEST_RETURN_IF_ERROR(session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      Connection& connection = attempt.connection;
      PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored, Require(connection, name, table));
      PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Result> marks,
                                  connection.Transact({RaiseMark(stored, source, partition, commit,
                                                                 MarkAfterFence(0, commit)),
                                                       SelectMark(stored, source, partition)}));
      mark = marks[1].Integer(0, 0);
      return absl::OkStatus();
    }));
    return mark;
  }

  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    return session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTable(attempt.connection, name));
      if (!stored) return NoSuchTable(table);
      return ReadRows(attempt.connection, *stored, table, query, [&](const Row& row) {
        attempt.repeatable = false;
        return visit(row);
      });
    });
  }

  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    return session_.Do([&](Session::Attempt& attempt) {
      return TryAddNote(attempt.connection, name, table, number, note);
    });
  }

  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    return session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTable(attempt.connection, name));
      if (!stored || !stored->has_notes) return stored ? absl::OkStatus() : NoSuchTable(table);
      const Statement select{fmt::format("SELECT note FROM {}partingest_sink_notes WHERE table_id "
                                         "= $1 AND number >= $2 ORDER BY number",
                                         stored->prefix),
                             {Bigint(stored->id), Bigint(first)}};
      return attempt.connection.Stream(select, [&](const Result& row) {
        ++first;
        return visit(row.View(0, 0));
      });
    });
  }

  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    int64_t removed = 0;
    PARTINGEST_RETURN_IF_ERROR(session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      Connection& connection = attempt.connection;
      PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored,
                                  BeginWriting(connection, name, table, kWithoutWriters));
      PARTINGEST_ASSIGN_OR_RETURN(removed,
                                  postgres::RemoveRows(connection, stored, table, query, selects));
      return connection.Run({"COMMIT"}).status();
    }));
    return removed;
  }

  // The planner's statistics hold samples of values. Dead rows are left to the server's vacuum.
  absl::Status PurgeRemoved(const TableSpec& table) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    return session_.Do([&](Session::Attempt& attempt) {
      return attempt.connection.Run({"ANALYZE " + name.Sql()}).status();
    });
  }

  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                   const Widening& how) override {
    PARTINGEST_ASSIGN_OR_RETURN(const TableName name, TableName::Of(table));
    std::vector<Column> before;
    PARTINGEST_RETURN_IF_ERROR(session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      Connection& connection = attempt.connection;
      PARTINGEST_RETURN_IF_ERROR(BeginWithLock(connection, name, table, kAlone));
      PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTable(connection, name));
      if (!stored) return NoSuchTable(table);
      PARTINGEST_ASSIGN_OR_RETURN(before, postgres::WidenColumns(connection, *stored, table, how));
      PARTINGEST_RETURN_IF_ERROR(Require(connection, name, table).status());
      return connection.Run({"COMMIT"}).status();
    }));
    return before;
  }

 private:
  Session session_;
};

}  // namespace

std::shared_ptr<Sink> NewSink(Address address, const PostgresOptions& options) {
  return std::make_shared<PostgresSink>(std::move(address), options);
}

}  // namespace partingest::postgres
