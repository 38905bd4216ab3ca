#include <array>
#include <utility>

#include "adapters.h"
#include "base/status.h"
#include "common/ledger_rules.h"
#include "fmt/format.h"
#include "holder.h"
#include "ledger_tables.h"

namespace partingest::sqlite {
namespace {

// A partition whose lease was just checked.
struct Leased {
  Connection& connection;
  int64_t id = 0;
  int64_t last_commit = 0;
  int64_t pending_commit = 0;
};

absl::StatusOr<Leased> CheckLease(Connection& connection, const Lease& lease) {
  Statement select(connection,
                   "SELECT id, last_commit, pending_commit FROM partingest_ledger_partitions"
                   " WHERE pipeline = ? AND label = ? AND lease_token = ?",
                   lease.pipeline, lease.partition, lease.token);
  PARTINGEST_ASSIGN_OR_RETURN(const bool stands, select.Step());
  if (stands) return Leased{connection, select.Integer(0), select.Integer(1), select.Integer(2)};
  return internal::LeaseHasEnded(lease);
}

absl::StatusOr<int64_t> NextToken(Connection& connection, std::string_view pipeline) {
  int64_t token = 0;
  Statement raise(connection,
                  "INSERT INTO partingest_ledger_pipelines VALUES (?, 1, 0) ON CONFLICT (name)"
                  " DO UPDATE SET last_token = last_token + 1 RETURNING last_token",
                  pipeline);
  PARTINGEST_RETURN_IF_ERROR(raise.ForEach([&] { token = raise.Integer(0); }));
  return token;
}

absl::Status StoreIntent(Connection& connection, const Ledger::Intent& intent) {
  PARTINGEST_ASSIGN_OR_RETURN(const Leased partition, CheckLease(connection, intent.lease));
  PARTINGEST_RETURN_IF_ERROR(internal::CheckCommitNumber(
      intent.lease, intent.commit, partition.last_commit, partition.pending_commit));
  PARTINGEST_RETURN_IF_ERROR(connection.Run(
      "UPDATE partingest_ledger_partitions SET last_commit = ?1, pending_commit = ?1 WHERE id = ?2",
      intent.commit, partition.id));
  return StageUpdate(connection, partition.id, intent.update);
}

absl::Status ApplyIntent(Connection& connection, const Lease& lease) {
  PARTINGEST_ASSIGN_OR_RETURN(const Leased partition, CheckLease(connection, lease));
  if (partition.pending_commit == 0) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(connection.Run(
      "UPDATE partingest_ledger_pipelines SET last_revision = last_revision + 1 WHERE name = ?",
      lease.pipeline));
  PARTINGEST_RETURN_IF_ERROR(connection.Run(
      "UPDATE partingest_ledger_partitions SET settled_commit = pending_commit, revision ="
      " (SELECT last_revision FROM partingest_ledger_pipelines WHERE name = ?) WHERE id = ?",
      lease.pipeline, partition.id));
  return ApplyStaged(connection, partition.id);
}

class SqliteLedger final : public Ledger {
 public:
  explicit SqliteLedger(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  absl::StatusOr<Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                absl::Time now, absl::Time expires) override {
    Lease lease{std::string(pipeline), std::string(partition)};
    absl::Status status = Write(kForLeases, [&](Connection& connection) -> absl::Status {
      PARTINGEST_RETURN_IF_ERROR(CheckFree(connection, lease, now));
      PARTINGEST_ASSIGN_OR_RETURN(lease.token, NextToken(connection, pipeline));
      return connection.Run(
          "INSERT INTO partingest_ledger_partitions"
          " (pipeline, label, lease_token, lease_holder, lease_expires) VALUES (?1, ?2, ?3, ?4, ?5)"
          " ON CONFLICT (pipeline, label)"
          " DO UPDATE SET lease_token = ?3, lease_holder = ?4, lease_expires = ?5",
          pipeline, partition, lease.token, holder_.id(), absl::ToUnixMicros(expires));
    });
    if (!status.ok()) return status;
    return lease;
  }

  absl::Status Release(const Lease& lease) override {
    return Write(kForLeases, [&](Connection& connection) {
      return connection.Run(
          "UPDATE partingest_ledger_partitions"
          " SET lease_token = NULL, lease_holder = NULL, lease_expires = NULL"
          " WHERE pipeline = ? AND label = ? AND lease_token = ?",
          lease.pipeline, lease.partition, lease.token);
    });
  }

  absl::Status Renew(const Lease& lease, absl::Time expires) override {
    return WriteUnder(lease, kForLeases, [&](const Leased& partition) {
      return partition.connection.Run(
          "UPDATE partingest_ledger_partitions SET lease_expires = ? WHERE id = ?",
          absl::ToUnixMicros(expires), partition.id);
    });
  }

  absl::Status Record(const Lease& lease, const LedgerUpdate& update) override {
    return WriteUnder(lease, kForFacts, [&](const Leased& partition) {
      if (partition.pending_commit != 0) {
        return internal::IntentIsPending(lease, partition.pending_commit);
      }
      PARTINGEST_RETURN_IF_ERROR(StageUpdate(partition.connection, partition.id, update));
      return ApplyStaged(partition.connection, partition.id);
    });
  }

  absl::Status Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) override {
    return IntendTogether(std::array{Intent{lease, commit, update}});
  }

  absl::Status IntendTogether(std::span<const Intent> intents) override {
    return Write(kForFacts, [&](Connection& connection) {
      for (const Intent& intent : intents)
        PARTINGEST_RETURN_IF_ERROR(StoreIntent(connection, intent));
      return absl::OkStatus();
    });
  }

  absl::Status Settle(const Lease& lease) override { return SettleTogether({&lease, 1}); }

  absl::Status SettleTogether(std::span<const Lease> leases) override {
    return Write(kForFacts, [&](Connection& connection) {
      for (const Lease& lease : leases) PARTINGEST_RETURN_IF_ERROR(ApplyIntent(connection, lease));
      return absl::OkStatus();
    });
  }

  absl::Status Drop(const Lease& lease) override {
    return WriteUnder(lease, kForFacts, [&](const Leased& partition) {
      if (partition.pending_commit == 0) return absl::OkStatus();
      return DiscardStaged(partition.connection, partition.id);
    });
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
      return SelectKeys(connection, pipeline, partition, keys, answers);
    }));
    return answers;
  }

  absl::StatusOr<std::vector<ObjectRecord>> ListObjects(std::string_view pipeline,
                                                        const ObjectQuery& query) override {
    std::vector<ObjectRecord> objects;
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) {
      return SelectObjects(connection, pipeline, query, objects);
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
    std::map<std::string, std::string> notes;
    PARTINGEST_RETURN_IF_ERROR(Read([&](Connection& connection) -> absl::Status {
      Statement select(connection,
                       "SELECT name, value FROM partingest_ledger_notes"
                       " WHERE pipeline = ? AND name >= ? ORDER BY name",
                       pipeline, prefix);
      while (true) {
        PARTINGEST_ASSIGN_OR_RETURN(const bool has_row, select.Step());
        if (!has_row || !select.Text(0).starts_with(prefix)) return absl::OkStatus();
        notes.emplace(select.Text(0), select.Text(1));
      }
    }));
    return notes;
  }

  absl::Status SwapNote(std::string_view pipeline, std::string_view name, std::string_view expected,
                        std::string_view value) override {
    return Write(kForFacts, [&](Connection& connection) {
      std::string old_value;
      Statement take(
          connection,
          "DELETE FROM partingest_ledger_notes WHERE pipeline = ? AND name = ? RETURNING value",
          pipeline, name);
      PARTINGEST_RETURN_IF_ERROR(take.ForEach([&] { old_value = take.Text(0); }));
      if (old_value != expected) return internal::NoteHasChanged(name);
      if (value.empty()) return absl::OkStatus();
      return connection.Run("INSERT INTO partingest_ledger_notes VALUES (?, ?, ?)", pipeline, name,
                            value);
    });
  }

  absl::Status Forget(std::string_view pipeline) override {
    return Write(kForFacts, [&](Connection& connection) {
      for (const std::string_view sql : {
               "DELETE FROM partingest_ledger_objects WHERE partition_id IN"
               " (SELECT id FROM partingest_ledger_partitions WHERE pipeline = ?)",
               "DELETE FROM partingest_ledger_rejects WHERE partition_id IN"
               " (SELECT id FROM partingest_ledger_partitions WHERE pipeline = ?)",
               "DELETE FROM partingest_ledger_partitions WHERE pipeline = ?",
               "DELETE FROM partingest_ledger_notes WHERE pipeline = ?",
           }) {
        PARTINGEST_RETURN_IF_ERROR(connection.Run(sql, pipeline));
      }
      return absl::OkStatus();
    });
  }

  absl::Status PurgeReplaced() override { return database_->Purge(); }

 private:
  // No holder outlives a power failure, so no lease needs to.
  static constexpr Durability kForLeases = Durability::kProcessCrash;
  static constexpr Durability kForFacts = Durability::kPowerFailure;

  absl::Status Read(Database::Work work) { return database_->Read(kLedgerTables, work); }

  absl::Status Write(Durability durability, Database::Work work) {
    return database_->Write(kLedgerTables, durability, work);
  }

  absl::Status WriteUnder(const Lease& lease, Durability durability,
                          absl::FunctionRef<absl::Status(const Leased&)> work) {
    return Write(durability, [&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const Leased partition, CheckLease(connection, lease));
      return work(partition);
    });
  }

  absl::Status CheckFree(Connection& connection, const Lease& wanted, absl::Time now) {
    // SQLite's name for the file has its links resolved, so every spelling finds the same locks.
    PARTINGEST_RETURN_IF_ERROR(
        holder_.Join(fmt::format("{}-leases", sqlite3_db_filename(connection.handle(), "main"))));
    Statement select(connection,
                     "SELECT lease_holder FROM partingest_ledger_partitions"
                     " WHERE pipeline = ? AND label = ? AND lease_expires > ?",
                     wanted.pipeline, wanted.partition, absl::ToUnixMicros(now));
    PARTINGEST_ASSIGN_OR_RETURN(const bool unexpired, select.Step());
    if (!unexpired) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(const bool alive, holder_.IsAlive(select.Integer(0)));
    if (!alive) return absl::OkStatus();
    return internal::PartitionIsLeased(wanted);
  }

  const std::shared_ptr<Database> database_;
  // Used only inside Write, which runs one at a time.
  Holder holder_;
};

}  // namespace

std::shared_ptr<Ledger> NewLedger(std::shared_ptr<Database> database) {
  return std::make_shared<SqliteLedger>(std::move(database));
}

}  // namespace partingest::sqlite
