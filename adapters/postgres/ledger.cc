#include <utility>

#include "adapters.h"
#include "base/status.h"
#include "common/ledger_rules.h"
#include "fmt/format.h"
#include "ledger_tables.h"
#include "session.h"

namespace partingest::postgres {
namespace {

// Every statement has an index that gives its rows in order. Statistics lag behind a table that
// grows fast, and must not talk the planner out of it.
constexpr const char* kUseIndexesSql =
    "SELECT set_config(name, 'off', false)"
    " FROM unnest(ARRAY['enable_seqscan', 'enable_bitmapscan', 'enable_sort']) AS name";

// A crash that loses the taking or renewal of a lease has also lost every write under it. Releasing
// is durable, or a holder that reconnects would keep others waiting until the lease expired.
constexpr const char* kNeedNotBeDurableSql = "SET LOCAL synchronous_commit = off";

// The holder's lock can be shared only once its session has ended. The same token is an earlier
// attempt of this very call.
constexpr const char* kAcquireSql = R"sql(
INSERT INTO partingest_ledger_partitions AS held
  (pipeline, label, lease_token, lease_holder, lease_expires) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (pipeline, label) DO UPDATE SET lease_token = $3, lease_holder = $4, lease_expires = $5
WHERE CASE WHEN held.lease_token IS NULL OR held.lease_token = $3 OR held.lease_expires <= $6
           THEN true
           WHEN held.lease_holder = $4 THEN false
           ELSE pg_try_advisory_xact_lock_shared(held.lease_holder) END)sql";

// The counter's row stays locked until the commit, so revisions become visible in their order.
constexpr std::string_view kReviseSql = R"sql(
WITH counter AS (
  INSERT INTO partingest_ledger_pipelines AS known SELECT $1, 1 WHERE {0} IS NOT NULL
  ON CONFLICT (name) DO UPDATE SET last_revision = known.last_revision + 1 RETURNING last_revision)
UPDATE partingest_ledger_partitions
SET revision = (SELECT last_revision FROM counter), settled_commit = last_commit WHERE id = {0})sql";

// Locks the partition if the lease stands, and grants it (see kGranted) if `condition` holds too.
Statement Grant(const Lease& lease, std::string_view condition) {
  return {fmt::format(R"sql(
    WITH leased AS MATERIALIZED (
      SELECT id, last_commit, pending_commit FROM partingest_ledger_partitions
      WHERE pipeline = $1 AND label = $2 AND lease_token = $3 FOR UPDATE)
    SELECT last_commit, pending_commit,
           set_config('partingest.partition', CASE WHEN {} THEN id::text ELSE '' END, true)
    FROM (SELECT) AS always LEFT JOIN leased ON true)sql",
                      condition),
          {Bytes(lease.pipeline), Bytes(lease.partition), Bigint(lease.token)}};
}

// What Grant found.
struct Granted {
  int64_t last_commit = 0;
  int64_t pending_commit = 0;
};

Statement SwapStatement(std::string_view pipeline, std::string_view name, std::string_view expected,
                        std::string_view value) {
  const char* sql =
      "UPDATE partingest_ledger_notes SET value = $4"
      " WHERE pipeline = $1 AND name = $2 AND value = $3";
  if (expected.empty() && value.empty()) {
    sql =
        "SELECT WHERE NOT EXISTS (SELECT FROM partingest_ledger_notes"
        " WHERE pipeline = $1 AND name = $2)";
  } else if (expected.empty()) {
    sql = "INSERT INTO partingest_ledger_notes VALUES ($1, $2, $4) ON CONFLICT DO NOTHING";
  } else if (value.empty()) {
    sql = "DELETE FROM partingest_ledger_notes WHERE pipeline = $1 AND name = $2 AND value = $3";
  }
  return {sql, {Bytes(pipeline), Bytes(name), Bytes(expected), Bytes(value)}};
}

// Each call is one round trip, and is safe to repeat when its answer is lost.
class PostgresLedger final : public Ledger {
 public:
  PostgresLedger(Address address, const PostgresOptions& options)
      : session_(std::move(address), options, kUseIndexesSql) {}

  absl::StatusOr<Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                absl::Time now, absl::Time expires) override {
    // Random, so that it also differs from those that a crash or a restore made the server forget.
    Lease lease{std::string(pipeline), std::string(partition), RandomId()};
    PARTINGEST_ASSIGN_OR_RETURN(
        const std::vector<Result> results,
        Write(
            {{kAcquireSql,
              {Bytes(pipeline), Bytes(partition), Bigint(lease.token), Bigint(session_.lock_key()),
               Bigint(absl::ToUnixMicros(expires)), Bigint(absl::ToUnixMicros(now))}},
             {kNeedNotBeDurableSql}}));
    if (results.front().changed() == 0) return internal::PartitionIsLeased(lease);
    return lease;
  }

  absl::Status Release(const Lease& lease) override {
    return Write({{"UPDATE partingest_ledger_partitions"
                   " SET lease_token = NULL, lease_holder = NULL, lease_expires = NULL"
                   " WHERE pipeline = $1 AND label = $2 AND lease_token = $3",
                   {Bytes(lease.pipeline), Bytes(lease.partition), Bigint(lease.token)}}})
        .status();
  }

  absl::Status Renew(const Lease& lease, absl::Time expires) override {
    return WriteUnder(lease, {Grant(lease, "id IS NOT NULL"),
                              {fmt::format("UPDATE partingest_ledger_partitions"
                                           " SET lease_expires = $1 WHERE id = {}",
                                           kGranted),
                               {Bigint(absl::ToUnixMicros(expires))}},
                              {kNeedNotBeDurableSql}})
        .status();
  }

  absl::Status Record(const Lease& lease, const LedgerUpdate& update) override {
    std::vector statements = {Grant(lease, "pending_commit = 0")};
    StageUpdate(update, statements);
    ApplyStaged(update.clear_loaded || !update.objects.empty() || !update.rejects.empty(),
                statements);
    PARTINGEST_ASSIGN_OR_RETURN(const Granted found, WriteUnder(lease, statements));
    if (found.pending_commit == 0) return absl::OkStatus();
    return internal::IntentIsPending(lease, found.pending_commit);
  }

  absl::Status Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) override {
    std::vector<Statement> statements = {
        Grant(lease,
              "CASE pending_commit WHEN 0 THEN $4 > last_commit ELSE $4 = pending_commit END"),
        {fmt::format("UPDATE partingest_ledger_partitions"
                     " SET last_commit = $1, pending_commit = $1 WHERE id = {}",
                     kGranted),
         {Bigint(commit)}}};
    statements.front().parameters.push_back(Bigint(commit));
    StageUpdate(update, statements);
    PARTINGEST_ASSIGN_OR_RETURN(const Granted found, WriteUnder(lease, statements));
    return internal::CheckCommitNumber(lease, commit, found.last_commit, found.pending_commit);
  }

  absl::Status Settle(const Lease& lease) override {
    std::vector statements = {Grant(lease, "pending_commit != 0")};
    ApplyStaged(/*has_entries=*/true, statements);
    // Last, as all of a pipeline's workers queue for the counter.
    statements.push_back({fmt::format(kReviseSql, kGranted), {Bytes(lease.pipeline)}});
    return WriteUnder(lease, statements).status();
  }

  absl::Status Drop(const Lease& lease) override {
    std::vector statements = {Grant(lease, "pending_commit != 0")};
    DiscardStaged(statements);
    return WriteUnder(lease, statements).status();
  }

  absl::StatusOr<std::vector<PartitionRecord>> ListPartitions(
      std::string_view pipeline, const PartitionQuery& query) override {
    std::vector<PartitionRecord> records;
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) {
      return SelectPartitions(connection, pipeline, query, records);
    }));
    return records;
  }

  absl::StatusOr<std::vector<std::optional<ObjectRecord>>> FindObjects(
      std::string_view pipeline, std::string_view partition,
      std::span<const std::string_view> keys) override {
    std::vector<std::optional<ObjectRecord>> answers(keys.size());
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) {
      return SelectKeys(connection, format_, pipeline, partition, keys, answers);
    }));
    return answers;
  }

  absl::StatusOr<std::vector<ObjectRecord>> ListObjects(std::string_view pipeline,
                                                        const ObjectQuery& query) override {
    std::vector<ObjectRecord> objects;
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) {
      return SelectObjects(connection, format_, pipeline, query, objects);
    }));
    return objects;
  }

  absl::StatusOr<std::vector<Reject>> ListRejects(std::string_view pipeline,
                                                  const RejectQuery& query) override {
    std::vector<Reject> rejects;
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) {
      return SelectRejects(connection, pipeline, query, rejects);
    }));
    return rejects;
  }

  absl::StatusOr<std::map<std::string, std::string>> GetNotes(std::string_view pipeline,
                                                              std::string_view prefix) override {
    // The least name above all that start with the prefix, or empty if there is none.
    std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
    if (!end.empty()) end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
    std::map<std::string, std::string> notes;
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(
          const Result found,
          connection.Run({"SELECT name, value FROM partingest_ledger_notes"
                          " WHERE pipeline = $1 AND name >= $2 AND ($3 = '' OR name < $3)",
                          {Bytes(pipeline), Bytes(prefix), Bytes(end)}}));
      for (int row = 0; row < found.rows(); ++row) {
        notes.emplace(found.View(row, 0), found.View(row, 1));
      }
      return absl::OkStatus();
    }));
    return notes;
  }

  absl::Status SwapNote(std::string_view pipeline, std::string_view name, std::string_view expected,
                        std::string_view value) override {
    return Use(/*create=*/true, [&](Session::Attempt& attempt) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(
          const std::vector<Result> results,
          attempt.connection.Transact({SwapStatement(pipeline, name, expected, value)}));
      if (results.front().changed() != 0) return absl::OkStatus();
      if (!attempt.after_loss) return internal::NoteHasChanged(name);
      // The change may be this call's own.
      return absl::UnavailableError(fmt::format(
          "the connection to PostgreSQL was lost while note {} was being written", name));
    });
  }

  absl::Status Forget(std::string_view pipeline) override {
    // The partitions go first, which waits for writes under their leases. Later statements then see
    // all the entries that those wrote.
    std::vector<Statement> statements = {
        {"WITH gone AS (DELETE FROM partingest_ledger_partitions WHERE pipeline = $1 RETURNING id)"
         " SELECT FROM set_config('partingest.gone', ARRAY(SELECT id FROM gone)::text, true)",
         {Bytes(pipeline)}},
        {"DELETE FROM partingest_ledger_notes WHERE pipeline = $1", {Bytes(pipeline)}}};
    for (const std::string_view table : {"objects", "rejects"}) {
      statements.push_back(
          {fmt::format("DELETE FROM partingest_ledger_{} WHERE partition_id ="
                       " ANY (current_setting('partingest.gone')::bigint[])",
                       table)});
    }
    return Write(statements).status();
  }

 private:
  // Runs `work` if the ledger's tables exist, which with `create` they do.
  absl::Status Use(bool create, absl::FunctionRef<absl::Status(Session::Attempt&)> work) {
    return session_.Do([&](Session::Attempt& attempt) -> absl::Status {
      // A reader leaves an earlier format as it is, and another worker may upgrade it at any time.
      if (checked_generation_ != attempt.generation || format_ < kLedgerTables.format) {
        PARTINGEST_ASSIGN_OR_RETURN(format_, StoredFormat(attempt.connection, kLedgerTables, ""));
        if (format_ == 0 && !create) return absl::OkStatus();
        if (format_ < kLedgerTables.format && create) {
          PARTINGEST_RETURN_IF_ERROR(CreateTables(attempt.connection));
          format_ = kLedgerTables.format;
        }
        checked_generation_ = attempt.generation;
      }
      const absl::Status status = work(attempt);
      if (attempt.connection.sqlstate() == kUndefinedTable) checked_generation_ = 0;
      return status;
    });
  }

  static absl::Status CreateTables(Connection& connection) {
    PARTINGEST_RETURN_IF_ERROR(BeginDefining(connection));
    return internal::Annotate(
        [&] {
          PARTINGEST_RETURN_IF_ERROR(EnsureOwnTables(connection, kLedgerTables, ""));
          return connection.Run({"COMMIT"}).status();
        }(),
        "create or upgrade the ledger in the first schema of the search path, which a URL sets "
        "with "
        "options=-csearch_path%3DSCHEMA");
  }

  absl::Status Read(absl::FunctionRef<absl::Status(Connection&)> work) {
    return Use(/*create=*/false,
               [&](Session::Attempt& attempt) { return work(attempt.connection); });
  }

  absl::StatusOr<std::vector<Result>> Write(const std::vector<Statement>& statements) {
    std::vector<Result> results;
    PARTINGEST_RETURN_IF_ERROR(Use(/*create=*/true, [&](Session::Attempt& attempt) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(results, attempt.connection.Transact(statements));
      return absl::OkStatus();
    }));
    return results;
  }

  // The first statement is a Grant.
  absl::StatusOr<Granted> WriteUnder(const Lease& lease, const std::vector<Statement>& statements) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Result> results, Write(statements));
    const Result& found = results.front();
    if (found.IsNull(0, 0)) return internal::LeaseHasEnded(lease);
    return Granted{found.Integer(0, 0), found.Integer(0, 1)};
  }

  Session session_;
  // The connection on which the tables' format was last checked. Used only inside Session::Do.
  int64_t checked_generation_ = 0;
  int64_t format_ = 0;
};

}  // namespace

std::shared_ptr<Ledger> NewLedger(Address address, const PostgresOptions& options) {
  return std::make_shared<PostgresLedger>(std::move(address), options);
}

}  // namespace partingest::postgres
