// Lost connections, stalled workers and races.

#include <thread>

#include "adapters/postgres/fixture.h"
#include "adapters/postgres/relay.h"

namespace partingest::testing {
namespace {

constexpr PostgresOptions kImpatient = {.stall_timeout = absl::Milliseconds(200)};
// As a suspended process is.
constexpr PostgresOptions kOblivious = {.stall_timeout = absl::Hours(1)};

TEST_F(PostgresTest, ACommitWhoseAnswerIsLostLandsOnce) {
  const TableSpec table = Create(Mode::kAppend);
  Sql("CREATE TABLE copies (); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS"
      " 'BEGIN INSERT INTO copies DEFAULT VALUES; RETURN NULL; END';"
      " CREATE TRIGGER note AFTER INSERT ON events EXECUTE FUNCTION note()");
  Relay relay(schema().url());
  const auto sink = NewPostgresSink(relay.url()).value();
  int64_t commit = 0;
  for (const char* moment : {"COMMIT", "PGCOPY"}) {
    relay.Inject(Relay::kLoseAnswer, moment);
    EXPECT_OK(Commit(*sink, table, ++commit, {{moment, "x", moment}}));
    EXPECT_TRUE(relay.injected());
  }
  EXPECT_EQ(Rows(), "COMMIT|x PGCOPY|x");
  EXPECT_EQ(Sql("SELECT count(*) FROM copies"), "2");
}

TEST_F(PostgresTest, LedgerWritesWhoseAnswersAreLostTakeEffectOnce) {
  Relay relay(schema().url());
  const auto ledger = NewPostgresLedger(relay.url()).value();
  ASSERT_OK(ledger->Forget("p"));
  const auto losing_the_answer = [&](const std::function<absl::Status()>& call) {
    relay.Inject(Relay::kLoseAnswer, "COMMIT");
    absl::Status status = call();
    EXPECT_TRUE(relay.injected());
    return status;
  };
  absl::StatusOr<Lease> lease;
  ASSERT_OK(losing_the_answer(
      [&] { return (lease = ledger->Acquire("p", "d", kNow, kLater)).status(); }));
  EXPECT_OK(
      losing_the_answer([&] { return ledger->Intend(*lease, 1, {.objects = {{"a", "1"}}}); }));
  EXPECT_OK(losing_the_answer([&] { return ledger->Settle(*lease); }));
  EXPECT_EQ(Checked(ledger->ListPartitions("p", {})),
            (std::vector<PartitionRecord>{{"d", PartitionState::kOpen, "", 1, 1, 1}}));
  EXPECT_EQ(Checked(ledger->ListObjects("p", {.partition = "d"})).size(), 1U);
  // kAborted would say that it had not been written.
  EXPECT_ERROR(losing_the_answer([&] { return ledger->SwapNote("p", "n", "", "x"); }),
               kUnavailable);
  EXPECT_EQ(Checked(ledger->GetNotes("p", "")).size(), 1U);
}

TEST_F(PostgresTest, ASilentConnectionIsReplacedAndItsSessionEnded) {
  Relay relay(schema().url());
  const auto ledger = NewPostgresLedger(relay.url(), kImpatient).value();
  ASSERT_OK_AND_ASSIGN(const Lease lease, ledger->Acquire("p", "d", kNow, kLater));
  const std::string first = Sessions("pid", "query = 'COMMIT'");
  relay.Inject(Relay::kStall, "BEGIN");
  EXPECT_OK(ledger->Record(lease, {}));
  EXPECT_TRUE(relay.injected());
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = " + first),
            "0");
}

TEST_F(PostgresTest, ALeaseDiesWithItsConnectionAndReturnsIfNobodyTookIt) {
  const auto ledger = schema().NewLedger();
  ASSERT_OK_AND_ASSIGN(const Lease lost, ledger->Acquire("p", "lost", kNow, kLater));
  ASSERT_OK_AND_ASSIGN(const Lease kept, ledger->Acquire("p", "kept", kNow, kLater));
  ASSERT_EQ(Sessions("pg_terminate_backend(pid, 60000)"), "t");
  const auto other = schema().NewLedger();
  EXPECT_OK(other->Acquire("p", "lost", kNow, kLater));
  EXPECT_ERROR(ledger->Record(lost, {}), kAborted);
  EXPECT_OK(ledger->Record(kept, {}));
  EXPECT_ERROR(other->Acquire("p", "kept", kNow, kLater), kAlreadyExists);
}

TEST_F(PostgresTest, AWorkerThatStopsInsideACopyIsFencedOff) {
  const TableSpec table = Create(Mode::kMerge);
  Relay relay(schema().url());
  relay.Inject(Relay::kStall, "PGCOPY");
  const std::jthread stopped([&] {
    const auto sink = NewPostgresSink(relay.url(), kOblivious).value();
    // It wakes at once, and may get in before the fence.
    const absl::Status status = Commit(*sink, table, 1, {{"a", "x"}});
    EXPECT_TRUE(status.ok() || absl::IsAborted(status)) << status;
  });
  AwaitSession("query LIKE 'COPY%' AND wait_event = 'ClientRead'");
  const int64_t mark = Checked(schema().NewSink(kImpatient)->Fence(table, "s", "d", 1));
  EXPECT_EQ(Rows(), mark == 2 ? "a|x" : "");
  EXPECT_GE(mark, 2);
}

TEST_F(PostgresTest, AWorkerThatStopsInsideALedgerWriteLosesItsLease) {
  Relay relay(schema().url());
  const auto ledger = NewPostgresLedger(relay.url(), kOblivious).value();
  ASSERT_OK_AND_ASSIGN(const Lease lease, ledger->Acquire("p", "d", kNow, kLater));
  relay.Inject(Relay::kStall, "COMMIT");
  std::jthread stopped([&] { ledger->Record(lease, {}).IgnoreError(); });
  AwaitSession("backend_xid IS NOT NULL AND wait_event = 'ClientRead'");
  EXPECT_OK(schema().NewLedger(kImpatient)->Acquire("p", "d", kLater, kLater));
  stopped.join();
  EXPECT_ERROR(ledger->Record(lease, {}), kAborted);
}

TEST_F(PostgresTest, ALockOfAnotherProgramIsWaitedForUntilLockTimeout) {
  const TableSpec table = Create(Mode::kMerge);
  const SqlClient owner(schema().url());
  owner.Sql("BEGIN; LOCK TABLE events");
  const auto sink = NewPostgresSink(schema().url() + "%20-clock_timeout%3D700", kImpatient).value();
  EXPECT_ERROR(Commit(*sink, table, 1, {{"a", "x"}}), kUnavailable, "lock timeout");
  owner.Sql("COMMIT");
  EXPECT_OK(Commit(*sink, table, 1, {{"a", "x"}}));
}

TEST_F(PostgresTest, AnIdThatAnotherWorkerAddsMeanwhileIsRanked) {
  const TableSpec table = Create(Mode::kMerge);
  const SqlClient rival(schema().url());
  rival.Sql(
      "BEGIN; INSERT INTO events (_id, v, _rank_time) VALUES ('b', 'theirs', 0),"
      " ('c', 'theirs', 9e18)");
  std::jthread worker([&] {
    EXPECT_OK(Commit(*schema().NewSink(), table, 1, {{"a", "ours"}, {"b", "ours"}, {"c", "ours"}}));
  });
  AwaitSession("wait_event_type = 'Lock'");
  rival.Sql("COMMIT");
  worker.join();
  EXPECT_EQ(Rows(), "a|ours b|ours c|theirs");
}

TEST_F(PostgresTest, ADeadlockIsTriedAgainButNotForEver) {
  const TableSpec table = Create(Mode::kMerge);
  Sql("CREATE SEQUENCE tries; CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
      " IF nextval('tries') != 4 THEN RAISE deadlock_detected; END IF; RETURN NULL; END $$;"
      " CREATE TRIGGER fail AFTER INSERT ON events EXECUTE FUNCTION fail()");
  const auto sink = schema().NewSink();
  EXPECT_OK(Commit(*sink, table, 1, {{"a", "x"}}));
  EXPECT_ERROR(Commit(*sink, table, 2, {{"b", "x"}}), kUnavailable, "40P01");
  EXPECT_EQ(Rows(), "a|x");
}

TEST_F(PostgresTest, WorkersThatMergeTheSameIdsInOppositeOrdersAllSucceed) {
  const TableSpec table = Create(Mode::kMerge);
  std::vector<std::jthread> workers(4);
  for (int worker = 0; worker < 4; ++worker) {
    workers[worker] = std::jthread([&, worker] {
      const auto sink = NewPostgresSink(schema().url() + "%20-cdeadlock_timeout%3D20").value();
      for (int commit = 1; commit <= 3; ++commit) {
        std::vector<ProbeRow> rows;
        rows.reserve(30);
        for (int i = 0; i < 30; ++i) {
          rows.push_back({fmt::format("{}-{:02}", commit, worker % 2 == 0 ? i : 29 - i),
                          std::to_string(worker), "k", i + 1, worker});
        }
        EXPECT_OK(Commit(*sink, table, commit, rows, std::to_string(worker)));
      }
    });
  }
  workers.clear();
  EXPECT_EQ(Sql("SELECT v, count(*) FROM events GROUP BY v"), "3|90");
}

TEST_F(PostgresTest, ARevisionIsNotSeenBeforeAnEarlierOne) {
  const auto slow = schema().NewLedger();
  const auto fast = schema().NewLedger();
  ASSERT_OK_AND_ASSIGN(const Lease first, slow->Acquire("p", "first", kNow, kLater));
  ASSERT_OK_AND_ASSIGN(const Lease second, fast->Acquire("p", "second", kNow, kLater));
  ASSERT_OK(slow->Intend(first, 1, {}));
  ASSERT_OK(fast->Intend(second, 1, {}));
  // Holds the first Settle up between taking its revision and committing.
  Sql("CREATE TABLE gate (); CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS"
      " 'BEGIN LOCK TABLE gate; RETURN NULL; END'; CREATE TRIGGER pass AFTER UPDATE OF revision"
      " ON partingest_ledger_partitions FOR EACH ROW WHEN (new.label = 'first')"
      " EXECUTE FUNCTION pass()");
  const SqlClient gate(schema().url());
  gate.Sql("BEGIN; LOCK TABLE gate");
  std::jthread settle_first([&] { EXPECT_OK(slow->Settle(first)); });
  AwaitSession("wait_event = 'relation'");
  std::jthread settle_second([&] { EXPECT_OK(fast->Settle(second)); });
  AwaitSession("wait_event = 'transactionid'");
  EXPECT_EQ(Checked(schema().NewLedger()->ListPartitions("p", {.revised_after = 0})).size(), 0U);
  gate.Sql("COMMIT");
  settle_first.join();
  settle_second.join();
  EXPECT_EQ(Checked(fast->ListPartitions("p", {.revised_after = 1})).at(0).label, "second");
}

TEST_F(PostgresTest, AReadThatLosesItsConnectionFailsRatherThanRepeatRows) {
  const TableSpec table = Create(Mode::kAppend);
  Sql("INSERT INTO events (v, _row) SELECT repeat('x', 1900), generate_series(1, 20000)");
  int64_t visits = 0;
  const absl::Status read = schema().NewSink()->Read(table, {}, [&](const Row& row) {
    // The server has not sent them all yet, so they are being streamed.
    if (++visits == 1) Sessions("pg_terminate_backend(pid)", "state = 'active'");
    return row.number == visits ? absl::OkStatus() : absl::InternalError("out of step");
  });
  EXPECT_ERROR(read, kUnavailable);
  EXPECT_LT(visits, 20000);
}

}  // namespace
}  // namespace partingest::testing
