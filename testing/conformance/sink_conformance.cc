#include "partingest/testing/sink_conformance.h"

#include <cmath>
#include <limits>
#include <thread>

#include "conformance/sink_probe.h"

namespace partingest::testing {

// Defined here so that whoever instantiates a suite links this file, and with it the tests.
SinkUnderTest::SinkUnderTest(std::function<SinkStorage()> new_storage)
    : new_storage_(std::move(new_storage)) {}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SinkCommitConformance);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SinkConformance);

namespace sink_suite {

using Names = SinkProbe::Names;
using Reals = std::numeric_limits<double>;
using Integers = std::numeric_limits<int64_t>;

// Values of one type, from the lowest to the highest.
struct Ladder {
  ColumnType type;
  std::vector<StoredValue> values;
};

std::vector<Ladder> Ladders() {
  const StoredValue null;
  const auto integer = [](int64_t value) { return StoredValue(value); };
  return {
      {{ColumnType::kString},
       {null, "", "007", "10", "9", "B", "a", "a ", "it's \\\"\n", "\xc3\xa9"}},
      {{ColumnType::kInt64},
       {null, Integers::min(), integer(-1), integer(9), Integers::max() - 1, Integers::max()}},
      {{ColumnType::kDouble},
       {null, -Reals::infinity(), -1.5, 0.0, Reals::denorm_min(), 0.1, 3.0, Reals::max(),
        Reals::infinity(), Reals::quiet_NaN()}},
      {{ColumnType::kDecimal, 38, 2},
       {null, "-10.00", "-9.50", "-0.01", "0.00", "9.50", "10.00", std::string(36, '9') + ".98",
        std::string(36, '9') + ".99"}},
      {{ColumnType::kBool}, {null, false, true}},
      {{ColumnType::kTimestamp},
       {null, integer(-62'135'596'800'000'000), integer(-1), integer(0), integer(1),
        integer(253'402'300'799'999'999)}},
      {{ColumnType::kDate}, {null, integer(-719'162), integer(-1), integer(0), integer(2'932'896)}},
      {{ColumnType::kJson}, {null, "1.50", "[10]", "[9]", "null", R"({"b":1,"a":2})"}},
  };
}

TableSpec TableOf(const Ladder& ladder, Mode mode) {
  TableSpec table = SinkProbe::Spec(mode, true, fmt::format("kind{}", int{ladder.type.kind}));
  table.columns = {{"unused"}, {"v", ladder.type}};
  return table;
}

bool SameValue(const StoredValue& a, const StoredValue& b) {
  const auto is_nan = [](const StoredValue& value) {
    return std::holds_alternative<double>(value) && std::isnan(std::get<double>(value));
  };
  return a == b || (is_nan(a) && is_nan(b));
}

// For each step of the ladder, one id whose higher value comes first and one where it comes last.
// All else favours the lower.
void ExpectOrderByDecides(const SinkProbe& sink, const Ladder& ladder, Mode mode) {
  SCOPED_TRACE(ToString(ladder.type));
  TableSpec table = TableOf(ladder, mode);
  table.order_by = 1;
  std::vector<ProbeRow> first;
  std::vector<ProbeRow> last;
  for (size_t i = 1; i < ladder.values.size(); ++i) {
    const auto number = static_cast<int64_t>(i);
    first.push_back({fmt::format("{}a", i), ladder.values[i], "higher-first", number});
    last.push_back({fmt::format("{}a", i), ladder.values[i - 1], "lower-last", number, 1});
    first.push_back({fmt::format("{}b", i), ladder.values[i - 1], "lower-first", number, 1});
    last.push_back({fmt::format("{}b", i), ladder.values[i], "higher-last", number});
  }
  ASSERT_OK(sink.Commit(sink.Create(table), 1, first));
  if (mode == Mode::kReplace) last.insert(last.begin(), first.begin(), first.end());
  ASSERT_OK(sink.Commit(table, 2, last));
  const std::vector<StoredRow> rows = sink.Rows(table);
  EXPECT_EQ(rows.size(), first.size());
  for (const StoredRow& row : rows) EXPECT_TRUE(row.key.starts_with("higher")) << *row.id;
}

void ExpectWholeOrNothing(const SinkProbe& sink, Mode mode) {
  const TableSpec table = sink.Create(SinkProbe::Spec(mode));
  ASSERT_OK(sink.Commit(table, 1, {{"a", "old"}}));
  StoredChange change = SinkProbe::Make(table, 2, {{"a", "new"}, {"b", "more", "k", 2}});
  change.end_of_scan = absl::CancelledError("stop");
  EXPECT_ERROR(change.CommitTo(*sink), kCancelled);
  EXPECT_EQ(sink.Values(table), Names{"old"});
  change.end_of_scan = absl::OkStatus();
  for (int delivery = 0; delivery < 2; ++delivery) {
    ASSERT_OK(change.CommitTo(*sink));
    EXPECT_EQ(sink.Values(table), (Names{"more", "new"}));
  }
}

TEST_P(SinkCommitConformance, AppendKeepsEveryValueOfEveryType) {
  const SinkProbe sink(GetParam());
  for (const Ladder& ladder : Ladders()) {
    const TableSpec table = sink.Create(TableOf(ladder, Mode::kAppend));
    std::vector<ProbeRow> written;
    written.reserve(ladder.values.size());
    for (const auto& value : ladder.values) {
      written.push_back({"a", value, "k", std::ssize(written) + 1});
    }
    ASSERT_OK(sink.Commit(table, 1, written));
    std::vector<StoredRow> rows = sink.Rows(table);
    ASSERT_EQ(rows.size(), written.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_TRUE(SameValue(rows[i].values["v"], ladder.values[i])) << ToString(ladder.type) << i;
    }
  }
}

TEST_P(SinkCommitConformance, AppendKeepsEachRowsOrigin) {
  const SinkProbe sink(GetParam());
  TableSpec table = SinkProbe::Spec(Mode::kAppend, /*has_id=*/false);
  table.columns.clear();
  StoredChange change(sink.Create(table), "s'1", "2026-08-03", int64_t{1} << 40);
  change.Add({.key = "007", .version = "1e3", .number = 1, .rank_time = absl::FromUnixMicros(-1)});
  change.Add({.time = SinkProbe::kTime,
              .rest = fmt::format(R"({{"b":"{}","a":1.50}})", std::string(1 << 20, 'x')),
              .key = "a/'\"%;\xc3\xa9",
              .version = "\"etag\"",
              .number = int64_t{1} << 40,
              .rank_time = SinkProbe::kTime});
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(sink.Rows(table), change.rows);
}

TEST_P(SinkCommitConformance, AppendReplacesTheSourcesRowsOfTheChangedKeys) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kAppend));
  ASSERT_OK(sink.Commit(
      table, 1, {{"a", "old"}, {"b", "old", "k", 2}, {"a", "kept", "K"}, {"a", "emptied", "e"}}));
  ASSERT_OK(sink.Commit(table, 1, {{"a", "theirs"}}, "d", "other"));
  StoredChange change = SinkProbe::Make(table, 2, {{"a", "twin"}, {"a", "twin", "k", 2}});
  change.objects.push_back({"e", "v2", SinkProbe::kTime});
  change.rows_per_group = 1;
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(sink.Values(table), (Names{"kept", "theirs", "twin", "twin"}));
}

TEST_P(SinkCommitConformance, AppendIsWholeOrNothingAndCanBeRepeated) {
  ExpectWholeOrNothing(SinkProbe(GetParam()), Mode::kAppend);
}

TEST_P(SinkCommitConformance, MergeIsWholeOrNothingAndCanBeRepeated) {
  ExpectWholeOrNothing(SinkProbe(GetParam()), Mode::kMerge);
}

TEST_P(SinkCommitConformance, ReplaceIsWholeOrNothingAndCanBeRepeated) {
  ExpectWholeOrNothing(SinkProbe(GetParam()), Mode::kReplace);
}

TEST_P(SinkCommitConformance, MergeKeepsOneRowPerIdAndRemovesNone) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  ASSERT_OK(sink.Commit(
      table, 1, {{"1", "old"}, {"01", "b", "k", 2}, {"a", "c", "k", 3}, {"A", "d", "k", 4}}));
  const StoredChange move = SinkProbe::Make(table, 2, {{"1", "moved", "z", 9, 1}}, "e", "other");
  ASSERT_OK(move.CommitTo(*sink));
  StoredChange emptied = SinkProbe::Make(table, 3, {});
  emptied.objects.push_back({"k", "v3", SinkProbe::kTime});
  ASSERT_OK(emptied.CommitTo(*sink));
  ASSERT_EQ(sink.Values(table), (Names{"b", "c", "d", "moved"}));
  EXPECT_EQ(sink.Rows(table)[1], move.rows[0]);
}

// The id "a" on two days within one change, and "b" on two days in two changes.
StoredChange AcrossMidnight(const TableSpec& table, int64_t commit) {
  std::vector<ProbeRow> rows = {{"a", "a1"}, {"b", "b1", "k", 2}, {"a", "a2", "k", 3}};
  if (commit > 1) rows = {{"b", "b2", "z"}};
  StoredChange change = SinkProbe::Make(table, commit, rows);
  change.rows.back().time = SinkProbe::kTime + absl::Hours(24);
  return change;
}

TEST_P(SinkCommitConformance, MergeKeepsAnIdOnceInItsDeclaredScope) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  for (const int64_t commit : {1, 2}) ASSERT_OK(AcrossMidnight(table, commit).CommitTo(*sink));
  const bool by_event_day = sink.storage().merges_by_day && !sink->DeclaredTraits().days_by_arrival;
  EXPECT_EQ(sink.Values(table),
            by_event_day ? (Names{"a1", "a2", "b1", "b2"}) : (Names{"a2", "b2"}));
}

TEST_P(SinkCommitConformance, ReplaceKeepsAnIdOnceWhateverItsDay) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kReplace));
  ASSERT_OK(AcrossMidnight(table, 1).CommitTo(*sink));
  EXPECT_EQ(sink.Values(table), (Names{"a2", "b1"}));
  ASSERT_OK(sink.Commit(table, 2, {{"c", "c"}}));
  EXPECT_EQ(sink.Values(table), Names{"c"});
}

TEST_P(SinkCommitConformance, MergeRanksByTimeSourceKeyCommitAndNumberInAnyOrder) {
  struct Contender {
    int64_t rank_micros;
    std::string source;
    std::string key;
    int64_t commit;
    int64_t number;
  };
  // The first of each pair wins by one field, and would lose by all that follow it.
  const std::vector<std::pair<Contender, Contender>> duels = {
      {{1, "B", "B", 9, 9}, {0, "a", "a", 10, 10}},
      {{0, "a", "B", 9, 9}, {0, "B", "a", 10, 10}},
      {{0, "s", "a", 9, 9}, {0, "s", "B", 10, 10}},
      {{0, "s", "k", 10, 9}, {0, "s", "k", 9, 10}},
      {{0, "s", "k", 1, 10}, {0, "s", "k", 1, 9}}};
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  int partition = 0;  // A new one for each commit, so that no mark is in the way.
  const auto enter = [&](const std::string& id, const Contender& row, const char* value) {
    EXPECT_OK(sink.Commit(table, row.commit, {{id, value, row.key, row.number, row.rank_micros}},
                          std::to_string(++partition), row.source));
  };
  for (size_t i = 0; i < duels.size(); ++i) {
    enter(fmt::format("{}a", i), duels[i].first, "winner");
    enter(fmt::format("{}a", i), duels[i].second, "loser");
    enter(fmt::format("{}b", i), duels[i].second, "loser");
    enter(fmt::format("{}b", i), duels[i].first, "winner");
  }
  EXPECT_EQ(sink.Values(table), Names(2 * duels.size(), "winner"));
}

TEST_P(SinkCommitConformance, MergeRanksByOrderByFirst) {
  const SinkProbe sink(GetParam());
  for (const Ladder& ladder : Ladders()) ExpectOrderByDecides(sink, ladder, Mode::kMerge);
}

TEST_P(SinkCommitConformance, ReplaceRanksByOrderByFirst) {
  const SinkProbe sink(GetParam());
  for (const Ladder& ladder : Ladders()) ExpectOrderByDecides(sink, ladder, Mode::kReplace);
}

TEST_P(SinkCommitConformance, MergeFindsRepeatsInAChangeLargerThanItsMemory) {
  const SinkProbe sink(GetParam());
  TableSpec table = SinkProbe::Spec(Mode::kMerge);
  table.memory = 16 << 10;
  std::vector<ProbeRow> rows;
  rows.reserve(3000);
  for (int64_t i = 0; i < 3000; ++i) {
    rows.push_back(
        {fmt::format("event-{}", i * 7 % 1000), i < 2000 ? "early" : "last", "k", i + 1});
  }
  StoredChange change = SinkProbe::Make(sink.Create(table), 1, rows);
  change.rows_per_group = 1700;
  ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(sink.Values(table), Names(1000, "last"));
}

TEST_P(SinkCommitConformance, ReplaceRebuildsOnlyTheSourcesPartition) {
  const SinkProbe sink(GetParam());
  for (const bool has_id : {true, false}) {
    const TableSpec table =
        sink.Create(SinkProbe::Spec(Mode::kReplace, has_id, has_id ? "with_id" : "without_id"));
    ASSERT_OK(sink.Commit(table, 1, {{"a", "old", "z", 9, 9}, {"b", "old", "gone"}}));
    ASSERT_OK(sink.Commit(table, 1, {{"a", "next day", "n", 1, 9}}, "e"));
    ASSERT_OK(sink.Commit(table, 1, {{"a", "theirs"}}, "d", "other"));
    ASSERT_OK(sink.Commit(table, 2, {{"a", "lower"}, {"a", "higher", "k", 2}}));
    EXPECT_EQ(sink.Values(table), has_id ? (Names{"higher", "next day", "theirs"})
                                         : (Names{"higher", "lower", "next day", "theirs"}));
    ASSERT_OK(sink.Commit(table, 3, {}));
    EXPECT_EQ(sink.Values(table), (Names{"next day", "theirs"}));
  }
}

TEST_P(SinkConformance, AMissingTableIsCreatedOnlyOnRequest) {
  SinkProbe sink(GetParam());
  const TableSpec table = SinkProbe::Spec(Mode::kMerge);
  EXPECT_ERROR(sink->Open(table, /*create=*/false), kNotFound);
  EXPECT_ERROR(sink->Read(table, {}, [](const Row&) { return absl::OkStatus(); }), kNotFound);
  ASSERT_OK_AND_ASSIGN(const std::string identity, sink->Open(table, /*create=*/true));
  EXPECT_NE(identity, "");
  EXPECT_EQ(sink.Values(table), Names{});
  ASSERT_OK(sink.Commit(table, 1, {{"a", "x"}}));
  sink.Reconnect();
  EXPECT_EQ(Checked(sink->Open(table, /*create=*/false)), identity);
  EXPECT_EQ(Checked(sink->Open(table, /*create=*/true)), identity);
  EXPECT_EQ(sink.Values(table), Names{"x"});
  const SinkProbe elsewhere(GetParam());
  EXPECT_NE(Checked(elsewhere->Open(table, /*create=*/true)), identity);
}

TEST_P(SinkConformance, ATableMadeAgainHasANewIdentityAndNoMarks) {
  const SinkProbe sink(GetParam());
  if (!sink.storage().drop_table) GTEST_SKIP() << "SinkStorage::drop_table is not set";
  const TableSpec table = SinkProbe::Spec(Mode::kMerge);
  ASSERT_OK_AND_ASSIGN(const std::string identity, sink->Open(table, /*create=*/true));
  ASSERT_OK(sink.Commit(table, 5, {{"a", "old"}}));
  sink.storage().drop_table(table.name);
  EXPECT_ERROR(sink->Open(table, /*create=*/false), kNotFound);
  const TableSpec again = SinkProbe::Spec(Mode::kAppend);
  EXPECT_NE(Checked(sink->Open(again, /*create=*/true)), identity);
  EXPECT_EQ(sink.Mark(again), 0);
  ASSERT_OK(sink.Commit(again, 1, {{"b", "new"}}));
  EXPECT_EQ(sink.Values(again), Names{"new"});
}

TEST_P(SinkConformance, OpenRefusesAContradictionAndChangesNothing) {
  const SinkProbe sink(GetParam());
  TableSpec table = SinkProbe::Spec(Mode::kAppend);
  table.columns.push_back({"price", {ColumnType::kDecimal, 9, 2}});
  sink.Create(table);
  table.columns.insert(table.columns.begin(), {"added", {ColumnType::kInt64}});
  std::vector<TableSpec> wrong(4, table);
  wrong[0].mode = Mode::kReplace;
  wrong[1].has_id = false;
  wrong[2].columns[1].type = {ColumnType::kJson};
  wrong[3].columns[2].type.scale = 3;
  for (const TableSpec& spec : wrong) {
    EXPECT_ERROR(sink->Open(spec, /*create=*/true), kFailedPrecondition, "events");
  }
  table.columns[0].type = {ColumnType::kDate};
  EXPECT_OK(sink->Open(table, /*create=*/true));
}

TEST_P(SinkConformance, PipelinesThatShareATableMayDeclareDifferentColumns) {
  const SinkProbe sink(GetParam());
  const TableSpec narrow = SinkProbe::Spec(Mode::kMerge);
  ASSERT_OK_AND_ASSIGN(const std::string identity, sink->Open(narrow, /*create=*/true));
  ASSERT_OK(sink.Commit(narrow, 1, {{"a", "before"}}));
  TableSpec wide = narrow;
  wide.columns.insert(wide.columns.begin(), {"w", {ColumnType::kInt64}});
  const auto added = [&] {
    std::vector<StoredValue> values;
    for (StoredRow& row : sink.Rows(wide)) values.push_back(row.values["w"]);
    return values;
  };
  EXPECT_EQ(added(), std::vector<StoredValue>(1));

  EXPECT_EQ(Checked(sink->Open(wide, /*create=*/false)), identity);
  StoredChange change =
      SinkProbe::Make(wide, 1, {{"b", "wide"}, {"c", "wide", "k", 2}}, "d", "other");
  for (StoredRow& row : change.rows) row.values["w"] = int64_t{7};
  ASSERT_OK(change.CommitTo(*sink));
  // A winner replaces the whole row, and a loser none of it.
  ASSERT_OK(sink.Commit(sink.Create(narrow), 2,
                        {{"b", "narrow", "k", 1, 1}, {"c", "narrow", "j", 1, -1}}));
  EXPECT_EQ(sink.Values(wide), (Names{"before", "narrow", "wide"}));
  EXPECT_EQ(added(), (std::vector<StoredValue>{{}, {}, int64_t{7}}));
}

TEST_P(SinkConformance, ACommitLandsOnceAndOnlyAboveTheMark) {
  SinkProbe sink(GetParam());
  for (const Mode mode : {Mode::kMerge, Mode::kAppend, Mode::kReplace}) {
    const TableSpec table = sink.Create(SinkProbe::Spec(mode, true, std::string(ToString(mode))));
    EXPECT_EQ(sink.Mark(table), 0);
    ASSERT_OK(sink.Commit(table, 3, {{"a", "first"}}));
    sink.Reconnect();
    EXPECT_OK(sink.Commit(table, 3, {{"b", "repeat"}}));
    EXPECT_ERROR(sink.Commit(table, 2, {{"c", "stale"}}), kAborted);
    StoredChange broken = SinkProbe::Make(table, 4, {{"d", "broken"}});
    broken.end_of_scan = absl::CancelledError("stop");
    EXPECT_ERROR(broken.CommitTo(*sink), kCancelled);
    EXPECT_EQ(sink.Mark(table), 6);
    EXPECT_EQ(sink.Values(table), Names{"first"});
    EXPECT_EQ(Checked(sink->Mark(table, "s", "e")), 0);
    EXPECT_EQ(Checked(sink->Mark(table, "S", "d")), 0);
    ASSERT_OK(sink.Commit(table, 9, {}));
    EXPECT_EQ(sink.Mark(table), 18);
  }
}

TEST_P(SinkConformance, AFenceStopsACommitThatHasNotLanded) {
  SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  const auto fence = [&](int64_t commit) { return Checked(sink->Fence(table, "s", "d", commit)); };
  EXPECT_EQ(fence(1), 3);
  sink.Reconnect();
  EXPECT_ERROR(sink.Commit(table, 1, {{"a", "fenced"}}), kAborted);
  EXPECT_EQ(fence(1), 3);
  ASSERT_OK(sink.Commit(table, 2, {{"b", "landed"}}));
  EXPECT_EQ(fence(2), 4);
  EXPECT_EQ(fence(1), 4);
  EXPECT_EQ(fence(5), 11);
  EXPECT_EQ(sink.Mark(table), 11);
  EXPECT_EQ(sink.Values(table), Names{"landed"});
  EXPECT_OK(sink.Commit(table, 1, {}, "e"));
  EXPECT_OK(sink.Commit(table, 1, {}, "d", "other"));
}

TEST_P(SinkConformance, ACommitAndAFenceThatRaceAgreeOnTheOutcome) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  const std::shared_ptr<Sink> other = sink.storage().connect();
  size_t landed = 0;
  for (int64_t commit = 1; commit <= 10; ++commit) {
    absl::Status status;
    std::jthread committer(
        [&] { status = sink.Commit(table, commit, {{std::to_string(commit), "x"}}); });
    const int64_t mark = Checked(other->Fence(table, "s", "d", commit));
    committer.join();
    EXPECT_EQ(mark, status.ok() ? 2 * commit : 2 * commit + 1);
    EXPECT_TRUE(status.ok() || absl::IsAborted(status)) << status;
    landed += status.ok() ? 1 : 0;
  }
  EXPECT_EQ(sink.Rows(table).size(), landed);
}

TEST_P(SinkConformance, WorkersCreateAndFillOneTableAtOnceWhileItIsRead) {
  const SinkProbe sink(GetParam());
  const TableSpec table = SinkProbe::Spec(Mode::kReplace);
  const std::vector handles = {sink.storage().connect(), sink.storage().connect()};
  Names identities(4);
  const auto work = [&](size_t worker) {
    Sink& handle = *handles[worker % 2];
    identities[worker] = Checked(handle.Open(table, /*create=*/true));
    for (int64_t commit = 1; commit <= 5; ++commit) {
      EXPECT_OK(
          SinkProbe::Make(table, commit, {{"a", "x"}, {"b", "x", "k", 2}}, std::to_string(worker))
              .CommitTo(handle));
      EXPECT_EQ(sink.Rows(table).size() % 2, 0U) << "half a commit was seen";
    }
  };
  std::vector<std::jthread> threads(4);
  for (size_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(work, i);
  threads.clear();
  EXPECT_EQ(identities, Names(4, identities[0]));
  EXPECT_EQ(sink.Rows(table).size(), 8U);
}

TEST_P(SinkConformance, ReadSelectsRowsAndStopsAtAnError) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kAppend));
  for (const std::string day : {"01", "02", "03"}) {
    ASSERT_OK(sink.Commit(table, 1, {{"id" + day, day, day}}, day));
  }
  ASSERT_OK(sink.Commit(table, 1, {{"id02", "theirs"}}, "02", "other"));
  EXPECT_EQ(sink.Values(table, {.source = "s"}), (Names{"01", "02", "03"}));
  EXPECT_EQ(sink.Values(table, {.first_partition = "03"}), Names{"03"});
  EXPECT_EQ(sink.Values(table, {.last_partition = "01"}), Names{"01"});
  EXPECT_EQ(sink.Values(table, {"s", "02", "02"}), Names{"02"});
  EXPECT_EQ(sink.Values(table, {.id = "id02"}), (Names{"02", "theirs"}));
  EXPECT_EQ(sink.Values(table, {.source = "other", .id = "id01"}), Names{});
  int visits = 0;
  const absl::Status read = sink->Read(table, {}, [&](const Row&) {
    ++visits;
    return absl::CancelledError("enough");
  });
  EXPECT_ERROR(read, kCancelled);
  EXPECT_EQ(visits, 1);
  EXPECT_EQ(sink.Rows(table).size(), 4U);
}

}  // namespace sink_suite
}  // namespace partingest::testing
