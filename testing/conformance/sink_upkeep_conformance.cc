#include <string>
#include <thread>
#include <vector>

#include "conformance/sink_probe.h"
#include "conformance/test_macros.h"

namespace partingest::testing {

// Defined here so that whoever instantiates the suite links this file, and with it the tests.
void SinkUpkeepConformance::SetUpTestSuite() {}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SinkUpkeepConformance);

namespace upkeep_suite {

using Texts = SinkProbe::Names;

Texts NotesOf(Sink& sink, const TableSpec& table, int64_t first = 0) {
  Texts notes;
  EXPECT_OK(sink.ReadNotes(table, first, [&](std::string_view note) {
    notes.emplace_back(note);
    return absl::OkStatus();
  }));
  return notes;
}

TableSpec WithType(TableSpec table, const ColumnType& type) {
  table.columns[0].type = type;
  return table;
}

TEST_P(SinkUpkeepConformance, NotesKeepTheirBytesAndOrder) {
  SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  Texts notes = {std::string("\0\xFF\n'", 4), std::string(size_t{3} << 20, 'x')};
  for (int i = 0; i < 7; ++i) notes.push_back(std::to_string(i));
  for (size_t i = 0; i < notes.size(); ++i)
    ASSERT_OK(sink->AddNote(table, static_cast<int64_t>(i), notes[i]));
  EXPECT_ERROR(sink->AddNote(table, 8, "taken"), kAborted);
  EXPECT_ERROR(sink->AddNote(table, 10, "too far"), kAborted);
  sink.Reconnect();
  for (int64_t first = 0; first <= std::ssize(notes); ++first) {
    EXPECT_TRUE(NotesOf(*sink, table, first) == Texts(notes.begin() + first, notes.end())) << first;
  }
}

TEST_P(SinkUpkeepConformance, NotesGoWithTheirTable) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  ASSERT_OK(sink->AddNote(table, 0, "old"));
  if (!sink.storage().drop_table) GTEST_SKIP() << "it needs drop_table";
  sink.storage().drop_table(table.name);
  sink.Create(table);
  EXPECT_EQ(NotesOf(*sink, table), Texts{});
}

TEST_P(SinkUpkeepConformance, ACommitThatMissedANoteIsRefused) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  ASSERT_OK(sink.Commit(table, 1, {{"a", "before"}}));
  ASSERT_OK(sink.storage().connect()->AddNote(table, 0, "note"));
  EXPECT_OK(sink.Commit(table, 1, {{"a", "before"}}));
  StoredChange change = SinkProbe::Make(table, 2, {{"b", "after"}});
  EXPECT_ERROR(change.CommitTo(*sink), kAborted);
  EXPECT_EQ(sink.Mark(table), 2);
  change.notes = 1;
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(sink.Values(table), (Texts{"after", "before"}));
}

TEST_P(SinkUpkeepConformance, ACommitThatRacesANoteIsSeenAfterItOrRefused) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  const std::shared_ptr<Sink> other = sink.storage().connect();
  for (int64_t round = 0; round < 10; ++round) {
    StoredChange change = SinkProbe::Make(table, round + 1, {{std::to_string(round), "x"}});
    change.notes = round;
    {
      const std::jthread committer([&] { change.CommitTo(*sink).IgnoreError(); });
      ASSERT_OK(other->AddNote(table, round, "note"));
      ASSERT_OK(other->RemoveRows(table, {}, [](const Row&) { return true; }));
    }
    EXPECT_EQ(sink.Values(table), Texts{});
  }
}

TEST_P(SinkUpkeepConformance, RemovingRowsLeavesOtherRowsColumnsAndMarks) {
  for (const Mode mode : {Mode::kMerge, Mode::kAppend, Mode::kReplace}) {
    const SinkProbe sink(GetParam());
    const TableSpec table = sink.Create(SinkProbe::Spec(mode));
    ASSERT_OK(sink.Commit(table, 1, {{"a", "goes"}, {"b", "stays", "k", 2}}));
    ASSERT_OK(sink.Commit(table, 1, {{"c", "elsewhere", "k2"}}, "e"));
    ASSERT_OK(sink.Commit(table, 1, {{"d", "theirs"}}, "d", "other"));
    std::vector<StoredRow> rest = sink.Rows(table);
    rest.erase(rest.begin());
    TableSpec narrow = table;
    narrow.columns.clear();
    EXPECT_EQ(Checked(sink->RemoveRows(narrow, {"s", "d", "d"},
                                       [](const Row& row) { return row.number == 1; })),
              1);
    EXPECT_OK(sink->PurgeRemoved(table));
    EXPECT_EQ(sink.Rows(table), rest);
    EXPECT_EQ(sink.Mark(table), 2);
    EXPECT_EQ(
        Checked(sink->RemoveRows(
            table, {}, [](const Row& row) { return ToString(row.values[0], {}) != "stays"; })),
        2);
    EXPECT_EQ(sink.Values(table), Texts{"stays"});
  }
}

TEST_P(SinkUpkeepConformance, AColumnWidensWithItsValues) {
  struct Case {
    ColumnType from;
    StoredValue before;
    ColumnType to;
    StoredValue after;
  };
  const ColumnType int64{ColumnType::kInt64};
  for (const Case& one : std::vector<Case>{
           {int64, int64_t{-7}, {ColumnType::kDouble}, -7.0},
           {int64, INT64_MIN, {ColumnType::kString}, "-9223372036854775808"},
           {int64, INT64_MAX, {ColumnType::kDecimal, 21, 2}, "9223372036854775807.00"},
           {{ColumnType::kDecimal, 4, 2}, "-0.50", {ColumnType::kDecimal, 30, 4}, "-0.5000"},
           {{ColumnType::kDate},
            int64_t{1},
            {ColumnType::kTimestamp},
            int64_t{23} * 3'600'000'000}}) {
    SCOPED_TRACE(ToString(one.to));
    SinkProbe sink(GetParam());
    const TableSpec narrow = sink.Create(WithType(SinkProbe::Spec(Mode::kMerge), one.from));
    ASSERT_OK(sink.Commit(narrow, 1, {{"a", one.before}, {"b", {}, "k", 2}}));
    std::vector<StoredRow> wanted = sink.Rows(narrow);
    wanted[0].values["v"] = one.after;
    const TableSpec wide = WithType(narrow, one.to);
    const std::string identity = Checked(sink->Open(narrow, /*create=*/false));
    const std::vector<Column> had =
        Checked(sink.storage().connect()->WidenColumns(wide, {.timezone = "Europe/Berlin"}));
    ASSERT_EQ(had.size(), 1U);
    EXPECT_EQ(had[0].type, one.from);
    EXPECT_FALSE(sink.Commit(narrow, 2, {{"c", one.before}}).ok())
        << "a worker with the old type must be stopped";
    EXPECT_EQ(Checked(sink->Open(wide, /*create=*/false)), identity);
    EXPECT_EQ(sink.Rows(wide), wanted);
    EXPECT_EQ(Checked(sink->WidenColumns(wide, {})).size(), 0U);
    EXPECT_OK(sink.Commit(wide, 3, {{"c", one.after}}));
  }
}

TEST_P(SinkUpkeepConformance, AWideningThatLosesADigitChangesNothing) {
  const SinkProbe sink(GetParam());
  const TableSpec table =
      sink.Create(WithType(SinkProbe::Spec(Mode::kAppend), {ColumnType::kInt64}));
  ASSERT_OK(sink.Commit(table, 1, {{"a", int64_t{1}}, {"b", (int64_t{1} << 53) + 1, "k", 2}}));
  const std::vector<StoredRow> before = sink.Rows(table);
  for (const ColumnType& type : std::vector<ColumnType>{
           {ColumnType::kDouble}, {ColumnType::kDecimal, 10, 2}, {ColumnType::kBool}}) {
    EXPECT_ERROR(sink->WidenColumns(WithType(table, type), {}), kFailedPrecondition);
    EXPECT_EQ(sink.Rows(table), before);
  }
  EXPECT_OK(sink->WidenColumns(WithType(table, {ColumnType::kDouble}), {.may_round = true}));
}

}  // namespace upkeep_suite
}  // namespace partingest::testing
