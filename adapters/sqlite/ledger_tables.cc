#include "ledger_tables.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "base/status.h"
#include "common/ledger_rules.h"
#include "fmt/format.h"

namespace partingest::sqlite {

constexpr std::array kLedgerUpgrades = {
    "ALTER TABLE partingest_ledger_objects ADD COLUMN digest INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE partingest_ledger_objects ADD COLUMN loaded_at INTEGER NOT NULL DEFAULT 0"};

// Pending objects share a table with settled ones: settling then reuses the pages that it frees,
// and a large intent does not leave the file twice its size.
constinit const Component kLedgerTables = {"ledger", 2, R"sql(
CREATE TABLE partingest_ledger_pipelines (
  name TEXT PRIMARY KEY,
  last_token INTEGER NOT NULL,
  last_revision INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE partingest_ledger_partitions (
  id INTEGER PRIMARY KEY,
  pipeline TEXT NOT NULL,
  label TEXT NOT NULL,
  state INTEGER NOT NULL DEFAULT 0,
  summary TEXT NOT NULL DEFAULT '',
  revision INTEGER NOT NULL DEFAULT 0,
  last_commit INTEGER NOT NULL DEFAULT 0,
  settled_commit INTEGER NOT NULL DEFAULT 0,
  pending_commit INTEGER NOT NULL DEFAULT 0,
  pending_clear INTEGER NOT NULL DEFAULT 0,
  pending_state INTEGER,
  pending_summary TEXT,
  lease_token INTEGER,
  lease_holder INTEGER,
  lease_expires INTEGER
);
CREATE UNIQUE INDEX partingest_ledger_labels ON partingest_ledger_partitions (pipeline, label);
CREATE INDEX partingest_ledger_revisions
  ON partingest_ledger_partitions (pipeline, revision DESC, label);
CREATE INDEX partingest_ledger_unfinished ON partingest_ledger_partitions (pipeline, label)
  WHERE state NOT IN (2, 3) OR pending_commit != 0;

CREATE TABLE partingest_ledger_objects (
  partition_id INTEGER NOT NULL,
  pending INTEGER NOT NULL,
  key TEXT NOT NULL,
  version TEXT NOT NULL,
  state INTEGER NOT NULL,
  size INTEGER NOT NULL,
  modified INTEGER NOT NULL,
  rank_delay INTEGER NOT NULL,
  records INTEGER NOT NULL,
  rejects INTEGER NOT NULL,
  misplaced INTEGER NOT NULL,
  late INTEGER NOT NULL,
  settings INTEGER NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (partition_id, pending, key)
) WITHOUT ROWID;
CREATE INDEX partingest_ledger_failed ON partingest_ledger_objects (partition_id, pending, key)
  WHERE state IN (1, 2);
CREATE INDEX partingest_ledger_with_rejects
  ON partingest_ledger_objects (partition_id, pending, key) WHERE rejects > 0;

CREATE TABLE partingest_ledger_rejects (
  partition_id INTEGER NOT NULL,
  pending INTEGER NOT NULL,
  key TEXT NOT NULL,
  number INTEGER NOT NULL,
  version TEXT NOT NULL,
  reason TEXT NOT NULL,
  raw BLOB NOT NULL,
  UNIQUE (partition_id, pending, key, number)
);

CREATE TABLE partingest_ledger_notes (
  pipeline TEXT NOT NULL,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (pipeline, name)
);
)sql",
                                           kLedgerUpgrades};

namespace {

// A reader leaves an earlier version as it is.
absl::StatusOr<std::string> ObjectColumns(Connection& connection) {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t version, StoredVersion(connection, kLedgerTables));
  return fmt::format(
      "key, version, state, size, modified, rank_delay, records, rejects, misplaced, late,"
      " settings, reason, {}",
      version == 1 ? "0, 0" : "digest, loaded_at");
}

// The settled entries of pipeline ?1 and label ?2.
constexpr std::string_view kSettled =
    "pending = 0 AND partition_id ="
    " (SELECT id FROM partingest_ledger_partitions WHERE pipeline = ?1 AND label = ?2)";

// The rank time is stored as its distance from the modified time: mostly zero, which takes no
// space. Unsigned arithmetic keeps that exact for any two times.
int64_t RankDelay(const ObjectRecord& object) {
  return static_cast<int64_t>(static_cast<uint64_t>(absl::ToUnixMicros(object.rank_time)) -
                              static_cast<uint64_t>(absl::ToUnixMicros(object.modified)));
}

ObjectRecord ReadObject(const Statement& row) {
  const auto rank_micros = static_cast<int64_t>(static_cast<uint64_t>(row.Integer(4)) +
                                                static_cast<uint64_t>(row.Integer(5)));
  return {.key = row.String(0),
          .version = row.String(1),
          .state = static_cast<ObjectState>(row.Integer(2)),
          .size = row.Integer(3),
          .modified = absl::FromUnixMicros(row.Integer(4)),
          .rank_time = absl::FromUnixMicros(rank_micros),
          .records = row.Integer(6),
          .rejects = row.Integer(7),
          .misplaced = row.Integer(8),
          .late = row.Integer(9) != 0,
          .settings = static_cast<uint32_t>(row.Integer(10)),
          .reason = row.String(11),
          .digest = static_cast<uint64_t>(row.Integer(12)),
          .loaded_at = internal::TimeUnlessZero(row.Integer(13))};
}

absl::Status ClearLoaded(Connection& connection, int64_t partition) {
  PARTINGEST_RETURN_IF_ERROR(connection.Run(
      "DELETE FROM partingest_ledger_rejects WHERE partition_id = ?1 AND pending = 0 AND EXISTS"
      " (SELECT 1 FROM partingest_ledger_objects AS o WHERE o.partition_id = ?1 AND o.pending = 0"
      "  AND o.key = partingest_ledger_rejects.key AND o.state = 0)",
      partition));
  return connection.Run(
      "DELETE FROM partingest_ledger_objects WHERE partition_id = ? AND pending = 0 AND state = 0",
      partition);
}

absl::Status ClearPendingColumns(Connection& connection, int64_t partition) {
  return connection.Run(
      "UPDATE partingest_ledger_partitions SET pending_commit = 0, pending_clear = 0,"
      " pending_state = NULL, pending_summary = NULL WHERE id = ?",
      partition);
}

int64_t RowLimit(size_t limit) {
  return static_cast<int64_t>(std::min<uint64_t>(limit, std::numeric_limits<int64_t>::max()));
}

}  // namespace

absl::Status StageUpdate(Connection& connection, int64_t partition, const LedgerUpdate& update) {
  Statement add_object(connection,
                       "INSERT OR REPLACE INTO partingest_ledger_objects"
                       " VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       partition);
  for (const ObjectRecord& object : update.objects) {
    add_object.BindFrom(2, object.key, object.version, static_cast<int>(object.state), object.size,
                        absl::ToUnixMicros(object.modified), RankDelay(object), object.records,
                        object.rejects, object.misplaced, object.late, object.settings,
                        object.reason, static_cast<int64_t>(object.digest),
                        internal::MicrosOrZero(object.loaded_at));
    PARTINGEST_RETURN_IF_ERROR(add_object.Run());
  }
  Statement add_reject(
      connection, "INSERT OR REPLACE INTO partingest_ledger_rejects VALUES (?, 1, ?, ?, ?, ?, ?)",
      partition);
  for (const Reject& reject : update.rejects) {
    add_reject.BindFrom(2, reject.key, reject.row, reject.version, reject.reason, Blob{reject.raw});
    PARTINGEST_RETURN_IF_ERROR(add_reject.Run());
  }
  return connection.Run(
      "UPDATE partingest_ledger_partitions SET pending_clear = pending_clear OR ?,"
      " pending_state = ?, pending_summary = ? WHERE id = ?",
      update.clear_loaded, static_cast<int>(update.state), update.summary, partition);
}

absl::Status ApplyStaged(Connection& connection, int64_t partition) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const bool clear_loaded,
      Statement(connection,
                "SELECT 1 FROM partingest_ledger_partitions WHERE id = ? AND pending_clear",
                partition)
          .Step());
  if (clear_loaded) PARTINGEST_RETURN_IF_ERROR(ClearLoaded(connection, partition));
  for (const std::string_view sql : {
           "DELETE FROM partingest_ledger_rejects WHERE partition_id = ?1 AND pending = 0 AND key"
           " IN (SELECT key FROM partingest_ledger_objects WHERE partition_id = ?1 AND pending = "
           "1)",
           "UPDATE OR REPLACE partingest_ledger_objects SET pending = 0"
           " WHERE partition_id = ? AND pending = 1",
           "UPDATE OR REPLACE partingest_ledger_rejects SET pending = 0"
           " WHERE partition_id = ? AND pending = 1",
           "UPDATE partingest_ledger_partitions SET state = pending_state,"
           " summary = pending_summary WHERE id = ?",
       }) {
    PARTINGEST_RETURN_IF_ERROR(connection.Run(sql, partition));
  }
  return ClearPendingColumns(connection, partition);
}

absl::Status DiscardStaged(Connection& connection, int64_t partition) {
  PARTINGEST_RETURN_IF_ERROR(connection.Run(
      "DELETE FROM partingest_ledger_objects WHERE partition_id = ? AND pending = 1", partition));
  PARTINGEST_RETURN_IF_ERROR(connection.Run(
      "DELETE FROM partingest_ledger_rejects WHERE partition_id = ? AND pending = 1", partition));
  return ClearPendingColumns(connection, partition);
}

// Here and below, INDEXED BY keeps a user's ANALYZE from talking the planner out of an index.
absl::Status SelectPartitions(Connection& connection, std::string_view pipeline,
                              const PartitionQuery& query, std::vector<PartitionRecord>& records) {
  std::string_view index = query.unfinished ? "unfinished" : "labels";
  if (query.revised_after) index = "revisions";
  const std::string sql = fmt::format(
      "SELECT label, state, summary, revision, last_commit, settled_commit, pending_commit"
      " FROM partingest_ledger_partitions INDEXED BY partingest_ledger_{}"
      " WHERE pipeline = ?1 AND label BETWEEN ?2 AND ?3 {} {} LIMIT ?5",
      index, query.unfinished ? "AND (state NOT IN (2, 3) OR pending_commit != 0)" : "",
      query.revised_after ? "AND revision > ?4 ORDER BY revision DESC, label" : "ORDER BY label");
  Statement select(connection, sql, pipeline, query.first, query.last,
                   query.revised_after.value_or(0), query.limit == 0 ? -1 : RowLimit(query.limit));
  // A blob sorts above all text.
  if (query.last.empty()) select.Bind(3, Blob{});
  return select.ForEach([&] {
    records.push_back({.label = select.String(0),
                       .state = static_cast<PartitionState>(select.Integer(1)),
                       .summary = select.String(2),
                       .revision = select.Integer(3),
                       .last_commit = select.Integer(4),
                       .settled_commit = select.Integer(5),
                       .pending_commit = select.Integer(6)});
  });
}

absl::Status SelectKeys(Connection& connection, std::string_view pipeline, std::string_view label,
                        std::span<const std::string_view> keys,
                        std::span<std::optional<ObjectRecord>> answers) {
  // Most keys are looked up in a partition that is new.
  PARTINGEST_ASSIGN_OR_RETURN(
      const bool any,
      Statement(connection,
                fmt::format("SELECT 1 FROM partingest_ledger_objects WHERE {}", kSettled), pipeline,
                label)
          .Step());
  if (!any) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const std::string columns, ObjectColumns(connection));
  Statement select(connection,
                   fmt::format("SELECT {} FROM partingest_ledger_objects WHERE {} AND key = ?3",
                               columns, kSettled),
                   pipeline, label);
  for (size_t i = 0; i < keys.size(); ++i) {
    select.Bind(3, keys[i]);
    PARTINGEST_RETURN_IF_ERROR(select.ForEach([&] { answers[i] = ReadObject(select); }));
  }
  return absl::OkStatus();
}

absl::Status SelectObjects(Connection& connection, std::string_view pipeline,
                           const ObjectQuery& query, std::vector<ObjectRecord>& objects) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string columns, ObjectColumns(connection));
  std::string_view filter = "WHERE";
  if (query.filter == ObjectQuery::kFailed) {
    filter = "INDEXED BY partingest_ledger_failed WHERE state IN (1, 2) AND";
  } else if (query.filter == ObjectQuery::kWithRejects) {
    filter = "INDEXED BY partingest_ledger_with_rejects WHERE rejects > 0 AND";
  }
  Statement select(
      connection,
      fmt::format(
          "SELECT {} FROM partingest_ledger_objects {} {} AND key > ?3 ORDER BY key LIMIT ?4",
          columns, filter, kSettled),
      pipeline, query.partition, query.after_key, RowLimit(query.limit));
  return select.ForEach([&] { objects.push_back(ReadObject(select)); });
}

absl::Status SelectRejects(Connection& connection, std::string_view pipeline,
                           const RejectQuery& query, std::vector<Reject>& rejects) {
  Statement select(
      connection,
      fmt::format("SELECT key, version, number, reason, raw FROM partingest_ledger_rejects"
                  " WHERE {} AND (key, number) > (?3, ?4) ORDER BY key, number LIMIT ?5",
                  kSettled),
      pipeline, query.partition, query.after_key, query.after_row, RowLimit(query.limit));
  return select.ForEach([&] {
    rejects.push_back({.key = select.String(0),
                       .version = select.String(1),
                       .row = select.Integer(2),
                       .reason = select.String(3),
                       .raw = select.String(4)});
  });
}

}  // namespace partingest::sqlite
