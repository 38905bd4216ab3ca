#include "partingest/sqlite.h"

#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <set>

#include "conformance/ledger_probe.h"
#include "conformance/sink_probe.h"
#include "gmock/gmock.h"
#include "partingest/errors.h"
#include "support/temp_folder.h"

namespace partingest::testing {
namespace {

using Lines = std::vector<std::string>;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr absl::Time kNow = LedgerProbe::kNow;
constexpr absl::Time kExpiry = LedgerProbe::kExpiry;

// Runs SQL as the file's owner would. Each line is a row, with '|' between its cells.
Lines Sql(const std::string& path, const std::string& sql) {
  Lines lines;
  const auto add = [](void* out, int count, char** cells, char** /*names*/) {
    std::string& line = static_cast<Lines*>(out)->emplace_back();
    for (int i = 0; i < count; ++i) {
      line.append(i == 0 ? "" : "|").append(cells[i] == nullptr ? "NULL" : cells[i]);
    }
    return 0;
  };
  sqlite3* db = nullptr;
  sqlite3_open(path.c_str(), &db);
  EXPECT_EQ(sqlite3_exec(db, sql.c_str(), add, &lines, nullptr), SQLITE_OK) << sqlite3_errmsg(db);
  sqlite3_close(db);
  return lines;
}

LedgerUnderTest::Connect NewLedgerFile() {
  return [folder = std::make_shared<TempFolder>()] { return NewSqliteLedger(folder->path("db")); };
}

SinkStorage NewSinkFile() {
  const auto folder = std::make_shared<TempFolder>();
  return {.connect = [=] { return NewSqliteSink(folder->path("db")); },
          .drop_table =
              [=](const std::string& table) { Sql(folder->path("db"), "DROP TABLE " + table); }};
}

INSTANTIATE_TEST_SUITE_P(Sqlite, LedgerConformance,
                         ::testing::Values(LedgerUnderTest(NewLedgerFile)));
INSTANTIATE_TEST_SUITE_P(Sqlite, SinkConformance, ::testing::Values(SinkUnderTest(NewSinkFile)));
INSTANTIATE_TEST_SUITE_P(Sqlite, SinkUpkeepConformance,
                         ::testing::Values(SinkUnderTest(NewSinkFile)));
INSTANTIATE_TEST_SUITE_P(Sqlite, SinkCommitConformance,
                         ::testing::Values(SinkUnderTest(NewSinkFile)));

class SqliteTest : public ::testing::Test {
 protected:
  Lines Query(const std::string& sql) const { return Sql(path, sql); }

  const TempFolder folder;
  const std::string path = folder.path("a file?#%41.db");
  const TableSpec table = SinkProbe::Spec(Mode::kMerge);
  LedgerProbe ledger{LedgerUnderTest([&] { return [&] { return NewSqliteLedger(path); }; })};
  SinkProbe sink{SinkUnderTest([&] { return SinkStorage{[&] { return NewSqliteSink(path); }}; })};
};

TEST_F(SqliteTest, ReadingCreatesNoFile) {
  EXPECT_EQ(ledger.Labels(), Lines{});
  EXPECT_EQ(sink.Mark(table), 0);
  EXPECT_ERROR(sink->Open(table, /*create=*/false), kNotFound);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(SqliteTest, KeepsToItsOwnTablesInTheOwnersFile) {
  Query("PRAGMA user_version = 42; CREATE TABLE mine (x); INSERT INTO mine VALUES (1)");
  EXPECT_EQ(ledger.Labels(), Lines{});
  ledger.Take();
  sink.Create(table);
  EXPECT_EQ(Query("PRAGMA user_version; PRAGMA journal_mode; SELECT x FROM mine"),
            (Lines{"42", "wal", "1"}));
  EXPECT_EQ(Query("SELECT name FROM sqlite_master WHERE name NOT GLOB '*partingest_*'"),
            (Lines{"mine", "events"}));
}

TEST_F(SqliteTest, ALeaseEndsWhenItsProcessIsKilled) {
  std::array<int, 2> ready{};
  ASSERT_EQ(pipe(ready.data()), 0);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    const bool intended = ledger->Intend(ledger.Take(), 1, {.objects = {{"a", "1"}}}).ok();
    if (intended && write(ready[1], "x", 1) == 1) pause();
    _exit(1);
  }
  close(ready[1]);
  char byte = 0;
  EXPECT_EQ(read(ready[0], &byte, 1), 1);
  close(ready[0]);
  EXPECT_ERROR(ledger->Acquire("p", "d", kNow, kExpiry), kAlreadyExists);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  ASSERT_OK(ledger->Settle(ledger.Take()));
  EXPECT_EQ(ledger.Objects(), Lines{"a@1"});
}

TEST_F(SqliteTest, ProcessesCanCreateTheFileAtOnce) {
  for (int round = 0; round < 5; ++round) {
    const std::string file = folder.path(std::to_string(round));
    std::array<pid_t, 4> children{};
    for (pid_t& child : children) {
      child = fork();
      if (child == 0) _exit(NewSqliteSink(file)->Open(table, /*create=*/true).ok() ? 0 : 1);
    }
    for (const pid_t child : children) {
      int status = -1;
      waitpid(child, &status, 0);
      EXPECT_EQ(status, 0);
    }
  }
}

TEST_F(SqliteTest, ALeaseIsSeenThroughALinkToTheFile) {
  ledger.Take();
  std::filesystem::create_symlink(path, folder.path("link"));
  EXPECT_ERROR(NewSqliteLedger(folder.path("link"))->Acquire("p", "d", kNow, kExpiry),
               kAlreadyExists);
}

TEST_F(SqliteTest, ReadsDoNotWaitForACommit) {
  struct ReadingSource final : BatchSource {
    absl::Status Scan(absl::FunctionRef<absl::Status(std::span<const Batch>)>) const override {
      EXPECT_EQ(Checked(both.ledger->GetNotes("p", "")).size(), 1U);
      EXPECT_EQ(Checked(both.sink->Mark(SinkProbe::Spec(Mode::kMerge), "s", "d")), 0);
      return absl::OkStatus();
    }
    SqliteLedgerAndSink both;
  } source;
  source.both = NewSqliteLedgerAndSink(path);
  ASSERT_OK(source.both.ledger->SwapNote("p", "n", "", "x"));
  ASSERT_OK(source.both.sink->Commit({sink.Create(table), "s", "d", 1, {}, source}));
  EXPECT_EQ(sink.Mark(table), 2);
}

TEST_F(SqliteTest, ANewerFormatIsRefusedForThatPartAlone) {
  const Lease lease = ledger.Take();
  sink.Create(table);
  Query("UPDATE partingest_formats SET version = 3 WHERE component = 'ledger'");
  EXPECT_ERROR(ledger->ListPartitions("p", {}), kFailedPrecondition, "upgrade partingest");
  EXPECT_ERROR(ledger->Record(lease, {}), kFailedPrecondition, path);
  EXPECT_OK(sink.Commit(table, 1, {}));
  Query("UPDATE partingest_formats SET version = 3");
  EXPECT_ERROR(sink->Open(table, /*create=*/true), kFailedPrecondition, "upgrade partingest");
  EXPECT_ERROR(sink.Commit(table, 2, {}), kFailedPrecondition);
}

TEST_F(SqliteTest, AnUnusableFileIsAFaultThatNamesIt) {
  folder.Write("text", std::string(4096, 'x'));
  EXPECT_ERROR(NewSqliteLedger(folder.path("text"))->GetNotes("p", ""), kDataLoss,
               folder.path("text"));
  EXPECT_ERROR(NewSqliteLedger(folder.path("text"))->Forget("p"), kDataLoss, "not a database");
  for (const std::string& bad : {folder.path("missing/db"), folder.path()}) {
    EXPECT_ERROR(NewSqliteSink(bad)->Open(table, /*create=*/true), kUnknown, bad);
  }
  const Lease lease = ledger.Take();
  std::filesystem::remove(path);
  EXPECT_ERROR(ledger->Record(lease, {}), kDataLoss, "deleted");
}

TEST_F(SqliteTest, ACommitThatRunsOutOfRoomChangesNothingAndCanBeRepeated) {
  const StoredChange change =
      SinkProbe::Make(sink.Create(table), 1, {{"a", std::string(4 << 20, 'x')}});
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{1 << 20, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const absl::Status full = change.CommitTo(*sink);
  EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(IsTransient(full)) << full;
  EXPECT_THAT(full.ToString(), HasSubstr(path));
  EXPECT_EQ(sink.Mark(table), 0);
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(sink.Rows(table).size(), 1U);
}

TEST_F(SqliteTest, AFileInUtf16IsRefused) {
  Query("PRAGMA encoding = 'UTF-16le'; CREATE TABLE mine (x)");
  EXPECT_ERROR(sink->Open(table, /*create=*/true), kFailedPrecondition, "UTF-16");
}

TEST_F(SqliteTest, NamesStayText) {
  TableSpec odd = SinkProbe::Spec(Mode::kMerge, true, R"(t"; DROP TABLE partingest_formats; --)");
  for (const char* name : {"rowid", "select", R"(a" TEXT); --)", "?1 {} 'é' [x].`y`"}) {
    odd.columns.push_back({name});
    odd.order_by = odd.columns.size() - 1;
    ASSERT_OK(sink.Commit(sink.Create(odd), std::ssize(odd.columns), {{"');--", name}}, "'", "\""));
    EXPECT_EQ(sink.Values(odd, {"\"", "'", "'", "');--"}), Lines{name});
  }
}

TEST_F(SqliteTest, NamesIgnoreCaseAndSomeCannotBeUsed) {
  TableSpec upper = SinkProbe::Spec(Mode::kMerge, true, "EVENTS");
  upper.columns = {{"V"}};
  ASSERT_OK_AND_ASSIGN(const std::string identity, sink->Open(table, /*create=*/true));
  EXPECT_EQ(identity, Checked(sink->Open(upper, /*create=*/true)));
  ASSERT_OK(sink.Commit(upper, 1, {}));
  EXPECT_EQ(sink.Mark(table), 2);
  upper.columns[0].type = {ColumnType::kDate};
  EXPECT_ERROR(sink->Open(upper, /*create=*/true), kFailedPrecondition, "column V");
  upper.columns = {{"OID"}};
  EXPECT_ERROR(sink->Open(upper, /*create=*/true), kFailedPrecondition, "another name");

  for (const std::string& name : Lines{"V", "_ID", std::string("a\0b", 3)}) {
    TableSpec bad = table;
    bad.columns.push_back({name});
    EXPECT_ERROR(sink->Open(bad, /*create=*/true), kInvalidArgument);
  }
  for (const char* name : {"SQLite_x", "partingest_ledger_notes"}) {
    EXPECT_ERROR(sink->Open(SinkProbe::Spec(Mode::kMerge, true, name), true), kInvalidArgument,
                 "reserved");
  }
}

TEST_F(SqliteTest, ATableMadeAgainByHandIsRefused) {
  ASSERT_OK(sink.Commit(sink.Create(table), 1, {{"a", "x"}}));
  const std::string definition = Query("SELECT sql FROM sqlite_master WHERE name = 'events'").at(0);
  Query("DROP TABLE events; " + definition);
  EXPECT_ERROR(sink->Open(table, /*create=*/false), kNotFound, "events");
  EXPECT_ERROR(sink->Open(table, /*create=*/true), kFailedPrecondition, "not made by partingest");
  EXPECT_ERROR(sink.Commit(table, 2, {{"b", "x"}}), kNotFound);
  EXPECT_EQ(sink.Mark(table), 0);
  EXPECT_EQ(Query("SELECT count(*) FROM events"), Lines{"0"});
}

TEST_F(SqliteTest, ATableOutlastsItsOwnersUpkeep) {
  ASSERT_OK_AND_ASSIGN(const std::string identity, sink->Open(table, /*create=*/true));
  ASSERT_OK(sink.Commit(table, 1, {{"a", "old"}}));
  Query(
      "ALTER TABLE events ADD note; UPDATE events SET note = 'mine'; ALTER TABLE events DROP v;"
      "ALTER TABLE events RENAME TO renamed; ANALYZE; VACUUM");
  const TableSpec renamed = SinkProbe::Spec(Mode::kMerge, true, "renamed");
  sink.Create(table);
  EXPECT_EQ(Checked(sink->Open(renamed, /*create=*/false)), identity);
  EXPECT_EQ(sink.Mark(renamed), 2);
  ASSERT_OK(sink.Commit(renamed, 2, {{"a", "new"}}));
  EXPECT_EQ(Query("SELECT v, note FROM renamed"), Lines{"new|mine"});
}

TEST_F(SqliteTest, StoresEachTypeAsDocumentedAndReadsAnEditedCellAsText) {
  TableSpec typed = table;
  typed.columns = {{"t", {ColumnType::kTimestamp}}, {"d", {ColumnType::kDate}},
                   {"b", {ColumnType::kBool}},      {"m", {ColumnType::kDecimal, 5, 2}},
                   {"r", {ColumnType::kDouble}},    {"i", {ColumnType::kInt64}}};
  typed.order_by = 5;
  StoredChange change = SinkProbe::Make(sink.Create(typed), 1, {{"a"}});
  change.rows[0].values = {{"t", int64_t{1}}, {"d", int64_t{1}},   {"b", true},
                           {"m", "1.50"},     {"r", std::nan("")}, {"i", int64_t{3}}};
  const std::string cells =
      "SELECT quote(t), quote(d), quote(b), quote(m), quote(r), quote(i), _time FROM events";
  const Lines stored = {
      "'1970-01-01T00:00:00.000001Z'|'1970-01-02'|1|'1.50'|'NaN'|3|2026-08-03T10:00:00.000001Z"};
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(Query(cells), stored);

  Query("UPDATE events SET t = 'soon', d = '2026-02-30', b = 2, r = 'x', i = 1.5");
  EXPECT_EQ(sink.Rows(typed).at(0).values, (std::map<std::string, StoredValue>{{"t", "soon"},
                                                                               {"d", "2026-02-30"},
                                                                               {"b", "2"},
                                                                               {"m", "1.50"},
                                                                               {"r", "x"},
                                                                               {"i", "1.5"}}));
  change.commit = 2;
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(Query(cells), stored);
}

TEST_F(SqliteTest, TheLedgerTakesAtMost200BytesAnObject) {
  constexpr size_t kObjects = 10'000;
  LedgerUpdate update;
  for (size_t i = 0; i < kObjects; ++i) {
    update.objects.push_back({fmt::format("{:050}", i * 7919 % kObjects), std::string(34, 'e'),
                              ObjectState::kLoaded, 400'000, kNow, kNow, 10'000, 0, 0, false, ~0U});
  }
  ledger.Commit(ledger.Take(), 1, update);
  ledger.Reconnect();
  EXPECT_LE(std::filesystem::file_size(path), 200 * kObjects);
}

// The statements that every connection opened during its life has run.
class StatementLog {
 public:
  StatementLog() { sqlite3_auto_extension(Entry()); }
  ~StatementLog() { sqlite3_cancel_auto_extension(Entry()); }

  static inline std::set<std::string> statements;

 private:
  static void (*Entry())() { return reinterpret_cast<void (*)()>(&Watch); }

  static int Watch(sqlite3* db, char** /*error*/, const sqlite3_api_routines* /*api*/) {
    const auto note = [](unsigned /*event*/, void* /*context*/, void* statement, void* /*sql*/) {
      statements.insert(sqlite3_sql(static_cast<sqlite3_stmt*>(statement)));
      return 0;
    };
    return sqlite3_trace_v2(db, SQLITE_TRACE_STMT, note, nullptr);
  }
};

TEST_F(SqliteTest, EveryLookupUsesAnIndex) {
  std::vector<TableSpec> tables;
  for (const Mode mode : {Mode::kMerge, Mode::kAppend, Mode::kReplace}) {
    tables.push_back(sink.Create(SinkProbe::Spec(mode, true, std::string(ToString(mode)))));
  }
  ledger.Take("other");
  std::set<std::string> statements;
  {
    const StatementLog log;
    ledger.Reconnect();
    sink.Reconnect();
    const Lease lease = ledger.Take();
    ledger.Commit(lease, 1, {true, {{"a", "1"}}, {{"a", "1", 1}}});
    ASSERT_OK(ledger->Intend(lease, 2, {}));
    ASSERT_OK(ledger->Drop(lease));
    ASSERT_OK(ledger->Renew(lease, kExpiry));
    ASSERT_OK(ledger->Release(lease));
    ledger.Labels();
    ledger.Labels({.unfinished = true});
    ledger.Labels({.revised_after = 0});
    for (const auto filter : {ObjectQuery::kAll, ObjectQuery::kFailed, ObjectQuery::kWithRejects}) {
      ledger.Objects({"d", filter});
    }
    ledger.Rejects();
    ASSERT_OK(ledger->FindObjects("p", "d", std::array<std::string_view, 1>{"a"}));
    ASSERT_OK(ledger->SwapNote("p", "n", "", "x"));
    ASSERT_OK(ledger->GetNotes("p", "n"));
    ASSERT_OK(ledger->Forget("p"));
    for (const TableSpec& each : tables)
      ASSERT_OK(sink.Commit(each, 1, {{"a"}, {"a", "", "k", 2}}));
    sink.Rows(tables[0], {.id = "a"});
    sink.Rows(tables[2], {"s", "d", "d"});
    statements = std::exchange(StatementLog::statements, {});
  }
  std::string plans;
  for (const std::string& sql : statements) {
    // The schema and the list of tables do not grow with the data.
    if (sql.starts_with("PRAGMA") || sql.find("sqlite_master") != std::string::npos ||
        sql.find("pragma_table_info") != std::string::npos) {
      continue;
    }
    for (const std::string& step : Query("EXPLAIN QUERY PLAN " + sql)) {
      EXPECT_THAT(step, Not(HasSubstr("SCAN"))) << sql;
      EXPECT_THAT(step, Not(HasSubstr("TEMP B-TREE"))) << sql;
      plans += step + "\n";
    }
  }
  for (const char* lookup :
       {"partingest_ledger_unfinished (pipeline=? AND label>? AND label<?)",
        "partingest_ledger_revisions (pipeline=? AND revision>?)",
        "partingest_ledger_failed (partition_id=? AND pending=? AND key>?)",
        "partingest_ledger_with_rejects (partition_id=? AND pending=? AND key>?)",
        "(key,number)>(?,?)", "(_id=?)", "(_source=? AND _key=?)",
        "(_source=? AND _partition=?)"}) {
    EXPECT_THAT(plans, HasSubstr(lookup));
  }
}

TEST_F(SqliteTest, TheRegistryOpensBothFormsOfUrl) {
  Registry registry;
  RegisterSqlite(registry);
  const std::string file = folder.path("db");
  for (const std::string& url : {"sqlite:" + file, "sqlite://" + file}) {
    ASSERT_OK_AND_ASSIGN(const auto opened, registry.OpenSink({.url = url}));
    ASSERT_OK_AND_ASSIGN(const std::string identity, opened->Open(table, /*create=*/true));
    EXPECT_EQ(identity, Checked(NewSqliteSink(file)->Open(table, /*create=*/false)));
  }
  ASSERT_OK_AND_ASSIGN(const auto in_sink,
                       registry.OpenLedger({.sink = {.url = "sqlite:" + file}}));
  ASSERT_OK(in_sink->SwapNote("p", "n", "", "x"));
  EXPECT_EQ(Sql(file, "SELECT value FROM partingest_ledger_notes"), Lines{"x"});
  for (const char* url : {"sqlite:", "sqlite://name.db", "sqlite::memory:"}) {
    EXPECT_ERROR(registry.OpenSink({.url = url}), kInvalidArgument, "sqlite:PATH");
  }
}

}  // namespace
}  // namespace partingest::testing
