// What the tables look like to their owner, and what is refused.

#include "adapters/postgres/fixture.h"

namespace partingest::testing {
namespace {

TEST(PostgresUrlTest, NoMessageShowsThePassword) {
  for (const char* url :
       {"postgresql://u:hunter@2@127.0.0.1/db", "postgresql://u:hunter/2@127.0.0.1/db",
        "postgresql://u:hunter%zz@127.0.0.1/db", "postgresql://u:hunter@[::1/db",
        "postgresql://u:hunter/db", "postgresql://u@127.0.0.1/db&password=hunter",
        "postgresql://127.0.0.1/db?password=a&hunter=2", "postgresql:u:hunter"}) {
    const absl::Status status = NewPostgresSink(url).status();
    EXPECT_ERROR(status, kInvalidArgument, "sink.url") << url;
    EXPECT_EQ(status.ToString().find("hunter"), std::string::npos) << status;
  }
  EXPECT_OK(NewPostgresLedger("POSTGRES://u:a%40b%2Fc@127.0.0.1:1,[::1]:2/db?user=me@example"));
  EXPECT_OK(NewPostgresLedger("host=127.0.0.1 password=a://b@c@d"));
}

TEST_F(PostgresTest, BadSettingsAreRefused) {
  EXPECT_ERROR(NewPostgresLedger(schema().url() + "&sslmode=maybe").value()->GetNotes("p", ""),
               kInvalidArgument, "sslmode");
  Registry registry;
  RegisterPostgres(registry);
  SinkOptions sink{.url = schema().url()};
  sink.options["sslmode"] = "require";
  EXPECT_ERROR(registry.OpenSink(sink), kInvalidArgument, "sink.options");
}

TEST_F(PostgresTest, ReadingCreatesNothing) {
  EXPECT_OK(schema().NewLedger()->ListPartitions("p", {}));
  EXPECT_EQ(Checked(schema().NewSink()->Mark(SinkProbe::Spec(Mode::kMerge), "s", "d")), 0);
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()"), "0");
}

TEST_F(PostgresTest, ValuesHaveNativeTypes) {
  TableSpec table = SinkProbe::Spec(Mode::kMerge, true, "events");
  table.columns = {{"a \"B\"", {ColumnType::kDecimal, 9, 5}},
                   {"n", {ColumnType::kDecimal, 38, 0}},
                   {"t", {ColumnType::kTimestamp}},
                   {"d", {ColumnType::kDate}},
                   {"f", {ColumnType::kDouble}},
                   {"j", {ColumnType::kJson}}};
  const auto sink = schema().NewSink();
  ASSERT_OK(sink->Open(table, /*create=*/true));
  // jsonb would refuse each of these.
  const std::string json = R"(["\u0000","\ud800",1e999999])";
  StoredChange change(table, "s", "d", 1);
  change.Add({.values = {{"a \"B\"", "-0.00012"},
                         {"n", "100000000"},
                         {"t", int64_t{1'785'751'200'000'001}},
                         {"d", int64_t{-1}},
                         {"f", 0.25},
                         {"j", json}},
              .id = "a",
              .rest = std::string(1000, '[') + std::string(1000, ']')});
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(
      Sql(R"(SET timezone = 'UTC'; SELECT "a ""B""" * 2, n + 1, t, d + 1, f * 2, j FROM events)"),
      "-0.00024|100000001|2026-08-03 10:00:00.000001+00|1970-01-01|0.5|" + json);
}

TEST_F(PostgresTest, ARowTooWideForAPageIsLocated) {
  TableSpec table = SinkProbe::Spec(Mode::kAppend, false, "events");
  testing::StoredRow row{.key = "d/wide.json"};
  table.columns.clear();
  for (int i = 0; i < 400; ++i) {
    table.columns.push_back({.name = "c" + std::to_string(i)});
    row.values[table.columns.back().name] = std::string(22, 'x');
  }
  const auto sink = schema().NewSink();
  ASSERT_OK(sink->Open(table, /*create=*/true));
  StoredChange change(table, "s", "d", 1);
  change.Add(row);
  EXPECT_ERROR(change.CommitTo(*sink), kFailedPrecondition, "objects from d/wide.json on");
}

TEST_F(PostgresTest, KeysThatTextCannotHoldAreKeptExactly) {
  std::string stem;  // It does not compress.
  for (uint32_t state = 1; stem.size() < 4000; state = state * 1'664'525 + 1'013'904'223) {
    stem += static_cast<char>('!' + (state >> 24) % 90);
  }
  const std::vector<std::string> keys = {
      stem + "a", stem + "b", "a\\xff", "a\xff", "b\xed\xa0\x80", std::string("c\0", 2), "d\xc3"};
  const SinkProbe sink(
      SinkUnderTest([&] { return SinkStorage{.connect = [&] { return schema().NewSink(); }}; }));
  const TableSpec appended = sink.Create(SinkProbe::Spec(Mode::kAppend, true, "appended"));
  const TableSpec merged = sink.Create(SinkProbe::Spec(Mode::kMerge, true, "merged"));
  int64_t commit = 0;
  for (const char* value : {"old", "new"}) {
    for (const std::string& key : keys)
      ASSERT_OK(sink.Commit(appended, ++commit, {{"a", value, key}}));
  }
  std::vector<std::string> found;
  for (const StoredRow& row : sink.Rows(appended)) found.push_back(row.key);
  EXPECT_TRUE(std::ranges::is_permutation(found, keys));
  EXPECT_EQ(Sql("SELECT _key, v FROM appended WHERE _key LIKE 'd%'"), "d\\xc3|new");

  // The stand-in, with its backslash, would sort lower.
  ASSERT_OK(sink.Commit(merged, 1, {{"a", "higher", "\xff"}}));
  ASSERT_OK(sink.Commit(merged, 2, {{"a", "lower", "z"}}));
  EXPECT_EQ(sink.Values(merged), SinkProbe::Names{"higher"});
}

TEST_F(PostgresTest, TextRanksBytewiseWhateverTheCollation) {
  TableSpec table = Create(Mode::kMerge);
  table.order_by = 0;
  if (Sql("SELECT 1 FROM pg_collation WHERE collname = 'en-x-icu'").empty()) {
    GTEST_SKIP() << "the server has no ICU";
  }
  Sql(R"(ALTER TABLE events ALTER v TYPE text COLLATE "en-x-icu")");
  const auto sink = schema().NewSink();
  ASSERT_OK(Commit(*sink, table, 1, {{"1", "a"}, {"2", "B"}}));
  ASSERT_OK(Commit(*sink, table, 2, {{"1", "B"}, {"2", "a"}}));
  EXPECT_EQ(Rows(), "1|a 2|a");
}

TEST_F(PostgresTest, ANameCanGiveASchemaWhichIsCreated) {
  const std::string other = "Other " + schema().name();
  const TableSpec table = SinkProbe::Spec(Mode::kMerge, true, other + ".Select");
  const auto sink = schema().NewSink();
  EXPECT_ERROR(sink->Open(table, /*create=*/false), kNotFound);
  EXPECT_ERROR(Commit(*sink, table, 1, {}), kNotFound);
  ASSERT_OK(sink->Open(table, /*create=*/true));
  EXPECT_OK(Commit(*sink, table, 1, {{"a", "x"}}));
  EXPECT_OK(Commit(*sink, table, 2, {{"a", "y"}}));
  EXPECT_EQ(
      Sql(fmt::format(R"(SELECT v, mark FROM "{0}"."Select", "{0}".partingest_sink_marks)", other)),
      "y|4");
  Sql("DROP SCHEMA \"" + other + "\" CASCADE");
}

TEST_F(PostgresTest, NamesThatTheServerWouldCutShortOrRefuseAreRefused) {
  const auto open = [&](const std::string& name, const std::string& column) {
    return schema().NewSink()->Open({.name = name, .columns = {{column}}}, /*create=*/true);
  };
  const std::string longest(63, 'x');
  EXPECT_OK(open(longest, longest));
  EXPECT_ERROR(open(longest + "x", "v"), kInvalidArgument, "allows 63");
  EXPECT_ERROR(open(longest + "x.t", "v"), kInvalidArgument, "allows 63");
  EXPECT_ERROR(open("t", longest + "x"), kInvalidArgument, "allows 63");
  EXPECT_ERROR(open("t", "xmin"), kInvalidArgument, "xmin");
  EXPECT_ERROR(open("a.b.c", "v"), kInvalidArgument, "SCHEMA.TABLE");
  EXPECT_ERROR(open(".t", "v"), kInvalidArgument, "empty");
  EXPECT_ERROR(open("partingest_ledger_notes", "v"), kInvalidArgument, "reserved");
}

TEST_F(PostgresTest, TheOwnerMayAddToAndRenameATable) {
  TableSpec table = Create(Mode::kMerge);
  const auto sink = schema().NewSink();
  const std::string identity = Checked(sink->Open(table, /*create=*/false));
  ASSERT_OK(Commit(*sink, table, 1, {{"a", "old"}}));
  Sql("ALTER TABLE events ADD mine int DEFAULT 1; UPDATE events SET mine = 7;"
      " CREATE INDEX ON events (_partition); ALTER TABLE events RENAME TO renamed");
  Sql("VACUUM FULL renamed");
  table.name = "renamed";
  EXPECT_EQ(Checked(sink->Open(table, /*create=*/false)), identity);
  ASSERT_OK(Commit(*sink, table, 2, {{"a", "new"}, {"b", "new"}}));
  EXPECT_EQ(Sql("SELECT v, mine FROM renamed ORDER BY _id"), "new|7 new|1");
}

TEST_F(PostgresTest, AForeignOrRetypedTableIsRefused) {
  const TableSpec table = Create(Mode::kMerge);
  const auto sink = schema().NewSink();
  Sql("CREATE TABLE copy (LIKE events INCLUDING ALL)");
  EXPECT_ERROR(sink->Open(SinkProbe::Spec(Mode::kMerge, true, "copy"), /*create=*/true),
               kFailedPrecondition, "not made by partingest");
  Sql("ALTER TABLE events ALTER _row TYPE double precision");
  EXPECT_ERROR(Commit(*sink, table, 1, {{"a", "x"}}), kFailedPrecondition, "_row");
}

TEST_F(PostgresTest, AConstraintFailsTheWholeCommitEvenAtItsEnd) {
  const TableSpec table = Create(Mode::kMerge);
  Sql("ALTER TABLE events ADD CONSTRAINT at_once CHECK (v != 'bad'),"
      " ADD CONSTRAINT at_the_end UNIQUE (v) INITIALLY DEFERRED");
  const auto sink = schema().NewSink();
  EXPECT_ERROR(Commit(*sink, table, 1, {{"a", "x"}, {"b", "bad"}}), kFailedPrecondition, "at_once");
  EXPECT_ERROR(Commit(*sink, table, 1, {{"a", "x"}, {"b", "x"}}), kFailedPrecondition,
               "at_the_end");
  EXPECT_EQ(Rows(), "");
  EXPECT_EQ(Checked(sink->Mark(table, "s", "d")), 0);
}

TEST_F(PostgresTest, NewerFormatsAreRefused) {
  const TableSpec table = Create(Mode::kMerge);
  ASSERT_OK(schema().NewLedger()->Forget("p"));
  Sql("UPDATE partingest_ledger_format SET version = 3; UPDATE partingest_sink_format SET version "
      "= 3");
  EXPECT_ERROR(schema().NewLedger()->GetNotes("p", ""), kFailedPrecondition, "newer partingest");
  EXPECT_ERROR(schema().NewLedger()->Forget("p"), kFailedPrecondition, "newer partingest");
  EXPECT_ERROR(schema().NewSink()->Open(table, true), kFailedPrecondition, "newer partingest");
  EXPECT_ERROR(Commit(*schema().NewSink(), table, 1, {}), kFailedPrecondition, "newer partingest");
}

}  // namespace
}  // namespace partingest::testing
