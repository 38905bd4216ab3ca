#include "ledger_tables.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "base/status.h"
#include "common/ledger_rules.h"
#include "fmt/format.h"

namespace partingest::postgres {

constexpr std::array<std::string_view, 1> kLedgerUpgrades = {
    "ALTER TABLE partingest_ledger_objects ADD COLUMN digest bigint NOT NULL DEFAULT 0,"
    " ADD COLUMN loaded_at bigint NOT NULL DEFAULT 0"};

// All text is bytea, since it may hold any byte and sorts bytewise. Times are microseconds since
// 1970. `pending` is 1 in an intent. For `slot` and `long_key`, see kSlotBytes.
constinit const OwnTables kLedgerTables = {"ledger", 2, R"sql(
CREATE TABLE partingest_ledger_pipelines (
  name bytea PRIMARY KEY,
  last_revision bigint NOT NULL
);

CREATE TABLE partingest_ledger_partitions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  pipeline bytea NOT NULL,
  label bytea NOT NULL,
  state smallint NOT NULL DEFAULT 0,
  summary bytea NOT NULL DEFAULT '',
  revision bigint NOT NULL DEFAULT 0,
  last_commit bigint NOT NULL DEFAULT 0,
  settled_commit bigint NOT NULL DEFAULT 0,
  pending_commit bigint NOT NULL DEFAULT 0,
  pending_clear boolean NOT NULL DEFAULT false,
  pending_state smallint,
  pending_summary bytea,
  lease_token bigint,
  lease_holder bigint,
  lease_expires bigint,
  UNIQUE (pipeline, label)
);
CREATE INDEX partingest_ledger_revisions
  ON partingest_ledger_partitions (pipeline, revision DESC, label);
CREATE INDEX partingest_ledger_unfinished ON partingest_ledger_partitions (pipeline, label)
  WHERE state NOT IN (2, 3) OR pending_commit != 0;

CREATE TABLE partingest_ledger_objects (
  partition_id bigint NOT NULL,
  size bigint NOT NULL,
  modified bigint NOT NULL,
  rank_time bigint NOT NULL,
  records bigint NOT NULL,
  rejects bigint NOT NULL,
  misplaced bigint NOT NULL,
  settings bigint NOT NULL,
  pending smallint NOT NULL,
  state smallint NOT NULL,
  late smallint NOT NULL,
  slot bytea NOT NULL,
  long_key bytea,
  version bytea NOT NULL,
  reason bytea NOT NULL,
  PRIMARY KEY (partition_id, pending, slot)
);
CREATE INDEX partingest_ledger_failed ON partingest_ledger_objects (partition_id, slot)
  WHERE pending = 0 AND state IN (1, 2);
CREATE INDEX partingest_ledger_with_rejects ON partingest_ledger_objects (partition_id, slot)
  WHERE pending = 0 AND rejects > 0;

CREATE TABLE partingest_ledger_rejects (
  partition_id bigint NOT NULL,
  number bigint NOT NULL,
  pending smallint NOT NULL,
  slot bytea NOT NULL,
  long_key bytea,
  version bytea NOT NULL,
  reason bytea NOT NULL,
  raw bytea NOT NULL,
  PRIMARY KEY (partition_id, pending, slot, number)
);

CREATE TABLE partingest_ledger_notes (
  pipeline bytea NOT NULL,
  name bytea NOT NULL,
  value bytea NOT NULL,
  PRIMARY KEY (pipeline, name)
);
)sql",
                                           kLedgerUpgrades};

namespace {

// An index entry holds at most 2,704 bytes. So a key's slot is the key itself up to this length,
// and beyond it this much of the key and its SHA-256, with the whole in `long_key`.
constexpr size_t kSlotBytes = 2560;
constexpr std::string_view kWholeKey = "coalesce(long_key, slot)";

// A table of things that belong to a key.
struct Entries {
  std::string_view table;
  // What tells entries of one key apart, after a comma, and all the columns besides the key.
  std::string_view within_key;
  std::string_view columns;
  std::string_view new_values;
};

constexpr Entries kObjects = {
    "partingest_ledger_objects", "",
    "version, state, size, modified, rank_time, records, rejects, misplaced, late, settings, "
    "reason, digest, loaded_at",
    "excluded.version, excluded.state, excluded.size, excluded.modified, excluded.rank_time,"
    " excluded.records, excluded.rejects, excluded.misplaced, excluded.late, excluded.settings,"
    " excluded.reason, excluded.digest, excluded.loaded_at"};
// The same columns, to read a ledger that no writer has upgraded yet.
constexpr Entries kObjectsOfFormat1 = {
    "(SELECT *, 0::bigint AS digest, 0::bigint AS loaded_at FROM partingest_ledger_objects) AS old",
    "", kObjects.columns};
constexpr Entries kRejects = {"partingest_ledger_rejects", ", number",
                              "version, number, reason, raw",
                              "excluded.version, excluded.number, excluded.reason, excluded.raw"};

// The settled entries of pipeline $1 and label $2.
constexpr std::string_view kSettled =
    "pending = 0 AND partition_id ="
    " (SELECT id FROM partingest_ledger_partitions WHERE pipeline = $1 AND label = $2)";

constexpr std::string_view kNothingPending =
    "pending_commit = 0, pending_clear = false, pending_state = NULL, pending_summary = NULL";

const Entries& ObjectsIn(int64_t format) { return format == 1 ? kObjectsOfFormat1 : kObjects; }

std::string SlotOf(std::string_view key) {
  return fmt::format(
      "CASE WHEN length({0}) <= {1} THEN {0} ELSE substr({0}, 1, {1}) || sha256({0}) END", key,
      kSlotBytes);
}

std::string UpsertSql(const Entries& entries, std::string_view select) {
  return fmt::format(
      "INSERT INTO {0} (partition_id, pending, slot, long_key, {1}) {2}"
      " ON CONFLICT (partition_id, pending, slot{3}) DO UPDATE SET ({1}) = ({4})",
      entries.table, entries.columns, select, entries.within_key, entries.new_values);
}

// `arrays` hold the keys and then each column. Of two equal entries the later stands.
Statement StageEntries(const Entries& entries, std::vector<Parameter> arrays) {
  std::string list = "$1";
  for (size_t i = 2; i <= arrays.size(); ++i) list += fmt::format(", ${}", i);
  const std::string select = fmt::format(
      "SELECT DISTINCT ON (key{0}) {1}, 1, {2}, CASE WHEN length(key) > {3} THEN key END, {4}"
      " FROM unnest({5}) WITH ORDINALITY AS given (key, {4}, place)"
      " WHERE {1} IS NOT NULL ORDER BY key{0}, place DESC",
      entries.within_key, kGranted, SlotOf("key"), kSlotBytes, entries.columns, list);
  return {UpsertSql(entries, select), std::move(arrays)};
}

Statement SettleEntries(const Entries& entries) {
  return {fmt::format(
      "WITH staged AS (DELETE FROM {} WHERE partition_id = {} AND pending = 1 RETURNING *) {}",
      entries.table, kGranted,
      UpsertSql(entries, fmt::format("SELECT partition_id, 0, slot, long_key, {} FROM staged",
                                     entries.columns)))};
}

template <typename Item>
Parameter ArrayOf(const std::vector<Item>& items, std::string Item::* field) {
  return Array(kBytea, items, [&](const Item& item) -> std::string_view { return item.*field; });
}

template <typename Item, typename Number>
Parameter ArrayOf(const std::vector<Item>& items, Number Item::* field) {
  return Array(kBigint, items, [&](const Item& item) {
    if constexpr (std::is_same_v<Number, absl::Time>) {
      return absl::ToUnixMicros(item.*field);
    } else if constexpr (std::is_same_v<Number, std::optional<absl::Time>>) {
      return internal::MicrosOrZero(item.*field);
    } else {
      return static_cast<int64_t>(item.*field);
    }
  });
}

ObjectRecord ReadObject(const Result& result, int row) {
  return {.key = result.String(row, 0),
          .version = result.String(row, 1),
          .state = static_cast<ObjectState>(result.Integer(row, 2)),
          .size = result.Integer(row, 3),
          .modified = absl::FromUnixMicros(result.Integer(row, 4)),
          .rank_time = absl::FromUnixMicros(result.Integer(row, 5)),
          .records = result.Integer(row, 6),
          .rejects = result.Integer(row, 7),
          .misplaced = result.Integer(row, 8),
          .late = result.Integer(row, 9) != 0,
          .settings = static_cast<uint32_t>(result.Integer(row, 10)),
          .reason = result.String(row, 11),
          .digest = static_cast<uint64_t>(result.Integer(row, 12)),
          .loaded_at = internal::TimeUnlessZero(result.Integer(row, 13))};
}

Parameter RowLimit(size_t limit) {
  return Bigint(
      static_cast<int64_t>(std::min<uint64_t>(limit, std::numeric_limits<int64_t>::max())));
}

// A page of entries after the key $4 and, for rejects, the row $5; at most $3 of them. Slots sort
// as their keys do except among long keys, so only a page that meets one has to be sorted.
absl::StatusOr<Result> SelectPage(Connection& connection, const Entries& entries,
                                  std::string_view filter, std::vector<Parameter> parameters) {
  const auto select = [&](std::string_view key) {
    return connection.Run(
        {fmt::format("SELECT {0}, {1} FROM {2} WHERE {3} {4} AND ({5}{6}) > ($4{7})"
                     " ORDER BY {5}{6} LIMIT $3",
                     kWholeKey, entries.columns, entries.table, kSettled, filter, key,
                     entries.within_key, entries.within_key.empty() ? "" : ", $5"),
         parameters});
  };
  if (parameters[3].bytes.size() > kSlotBytes) return select(kWholeKey);
  PARTINGEST_ASSIGN_OR_RETURN(Result page, select("slot"));
  for (int row = 0; row < page.rows(); ++row) {
    if (page.View(row, 0).size() > kSlotBytes) return select(kWholeKey);
  }
  return page;
}

}  // namespace

void StageUpdate(const LedgerUpdate& update, std::vector<Statement>& out) {
  if (const auto& all = update.objects; !all.empty()) {
    using O = ObjectRecord;
    out.push_back(StageEntries(
        kObjects,
        {ArrayOf(all, &O::key), ArrayOf(all, &O::version), ArrayOf(all, &O::state),
         ArrayOf(all, &O::size), ArrayOf(all, &O::modified), ArrayOf(all, &O::rank_time),
         ArrayOf(all, &O::records), ArrayOf(all, &O::rejects), ArrayOf(all, &O::misplaced),
         ArrayOf(all, &O::late), ArrayOf(all, &O::settings), ArrayOf(all, &O::reason),
         ArrayOf(all, &O::digest), ArrayOf(all, &O::loaded_at)}));
  }
  if (const auto& all = update.rejects; !all.empty()) {
    out.push_back(StageEntries(
        kRejects,
        {ArrayOf(all, &Reject::key), ArrayOf(all, &Reject::version), ArrayOf(all, &Reject::row),
         ArrayOf(all, &Reject::reason), ArrayOf(all, &Reject::raw)}));
  }
  out.push_back({fmt::format("UPDATE partingest_ledger_partitions SET pending_clear ="
                             " pending_clear OR {}, pending_state = $1, pending_summary = $2"
                             " WHERE id = {}",
                             update.clear_loaded, kGranted),
                 {Bigint(static_cast<int>(update.state)), Bytes(update.summary)}});
}

void ApplyStaged(bool has_entries, std::vector<Statement>& out) {
  if (has_entries) {
    out.push_back({fmt::format(R"sql(
      WITH cleared AS (
        DELETE FROM partingest_ledger_objects
        WHERE pending = 0 AND state = 0 AND partition_id =
          (SELECT id FROM partingest_ledger_partitions WHERE id = {0} AND pending_clear)
        RETURNING slot)
      DELETE FROM partingest_ledger_rejects
      WHERE partition_id = {0} AND pending = 0 AND slot = ANY (ARRAY(
        SELECT slot FROM cleared UNION ALL
        SELECT slot FROM partingest_ledger_objects WHERE partition_id = {0} AND pending = 1)))sql",
                               kGranted)});
    out.push_back(SettleEntries(kObjects));
    out.push_back(SettleEntries(kRejects));
  }
  out.push_back(
      {fmt::format("UPDATE partingest_ledger_partitions SET state = pending_state,"
                   " summary = pending_summary, {} WHERE id = {}",
                   kNothingPending, kGranted)});
}

void DiscardStaged(std::vector<Statement>& out) {
  for (const Entries& entries : {kObjects, kRejects}) {
    out.push_back({fmt::format("DELETE FROM {} WHERE partition_id = {} AND pending = 1",
                               entries.table, kGranted)});
  }
  out.push_back({fmt::format("UPDATE partingest_ledger_partitions SET {} WHERE id = {}",
                             kNothingPending, kGranted)});
}

absl::Status SelectPartitions(Connection& connection, std::string_view pipeline,
                              const PartitionQuery& query, std::vector<PartitionRecord>& records) {
  const std::string sql = fmt::format(
      "SELECT label, state, summary, revision, last_commit, settled_commit, pending_commit"
      " FROM partingest_ledger_partitions WHERE pipeline = $1 AND label >= $2"
      " AND ($3 = '' OR label <= $3) {} {} LIMIT nullif($5, 0)",
      query.unfinished ? "AND (state NOT IN (2, 3) OR pending_commit != 0)" : "",
      query.revised_after ? "AND revision > $4 ORDER BY revision DESC, label" : "ORDER BY label");
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result found,
      connection.Run({sql,
                      {Bytes(pipeline), Bytes(query.first), Bytes(query.last),
                       Bigint(query.revised_after.value_or(0)), RowLimit(query.limit)}}));
  for (int row = 0; row < found.rows(); ++row) {
    records.push_back({.label = found.String(row, 0),
                       .state = static_cast<PartitionState>(found.Integer(row, 1)),
                       .summary = found.String(row, 2),
                       .revision = found.Integer(row, 3),
                       .last_commit = found.Integer(row, 4),
                       .settled_commit = found.Integer(row, 5),
                       .pending_commit = found.Integer(row, 6)});
  }
  return absl::OkStatus();
}

absl::Status SelectKeys(Connection& connection, int64_t format, std::string_view pipeline,
                        std::string_view label, std::span<const std::string_view> keys,
                        std::span<std::optional<ObjectRecord>> answers) {
  // The LIMIT makes it one look-up for each key, whatever the statistics say.
  const std::string sql = fmt::format(
      "SELECT key, found.*, place FROM unnest($3) WITH ORDINALITY AS wanted (key, place),"
      " LATERAL (SELECT {} FROM {} WHERE {} AND slot = {} LIMIT 1) AS found",
      kObjects.columns, ObjectsIn(format).table, kSettled, SlotOf("key"));
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result found,
      connection.Run({sql, {Bytes(pipeline), Bytes(label), Array(kBytea, keys)}}));
  for (int row = 0; row < found.rows(); ++row) {
    answers[found.Integer(row, 14) - 1] = ReadObject(found, row);
  }
  return absl::OkStatus();
}

absl::Status SelectObjects(Connection& connection, int64_t format, std::string_view pipeline,
                           const ObjectQuery& query, std::vector<ObjectRecord>& objects) {
  std::string_view filter;
  if (query.filter == ObjectQuery::kFailed) filter = "AND state IN (1, 2)";
  if (query.filter == ObjectQuery::kWithRejects) filter = "AND rejects > 0";
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result page, SelectPage(connection, ObjectsIn(format), filter,
                                    {Bytes(pipeline), Bytes(query.partition), RowLimit(query.limit),
                                     Bytes(query.after_key)}));
  for (int row = 0; row < page.rows(); ++row) objects.push_back(ReadObject(page, row));
  return absl::OkStatus();
}

absl::Status SelectRejects(Connection& connection, std::string_view pipeline,
                           const RejectQuery& query, std::vector<Reject>& rejects) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result page, SelectPage(connection, kRejects, "",
                                    {Bytes(pipeline), Bytes(query.partition), RowLimit(query.limit),
                                     Bytes(query.after_key), Bigint(query.after_row)}));
  for (int row = 0; row < page.rows(); ++row) {
    rejects.push_back({.key = page.String(row, 0),
                       .version = page.String(row, 1),
                       .row = page.Integer(row, 2),
                       .reason = page.String(row, 3),
                       .raw = page.String(row, 4)});
  }
  return absl::OkStatus();
}

}  // namespace partingest::postgres
