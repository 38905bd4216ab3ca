// The table holds the rows that the contract says, whatever their number and size.

#include <atomic>
#include <map>
#include <random>

#include "adapters/delta/lake.h"
#include "adapters/lake/sink_by_name.h"

namespace partingest::testing {
namespace {

SinkStorage NewStores(bool deletion_vectors) {
  return StorageOfLakes([deletion_vectors](const std::string& /*name*/) {
    return std::make_shared<Lake>(DeltaOptions{.deletion_vectors = deletion_vectors});
  });
}

const SinkUnderTest kDelta([] { return NewStores(false); });
const SinkUnderTest kWithVectors([] { return NewStores(true); });
INSTANTIATE_TEST_SUITE_P(Delta, SinkCommitConformance, ::testing::Values(kDelta, kWithVectors));
INSTANTIATE_TEST_SUITE_P(Delta, SinkConformance, ::testing::Values(kDelta, kWithVectors));
INSTANTIATE_TEST_SUITE_P(Delta, SinkUpkeepConformance, ::testing::Values(kDelta, kWithVectors));

// Runs, nulls, more values than a dictionary takes, and text too long for one.
StoredChange RandomChange(const TableSpec& table, int64_t commit, int64_t rows) {
  std::mt19937_64 random(commit);
  StoredChange change(table, "s", "d", commit);
  change.rows_per_group = 1500;
  for (int64_t number = 1; number <= rows; ++number) {
    const auto some = static_cast<int64_t>(random() % 1000);
    StoredRow row{.id = fmt::format("{:040}", random() % 12'000),
                  .time = SinkProbe::kTime + absl::Microseconds(some),
                  .key = fmt::format("k{}", number / 700),
                  .version = "v",
                  .number = number,
                  .rank_time = SinkProbe::kTime + absl::Seconds(number / 700 % 3)};
    if (some > 0) row.values["v"] = std::string(number % 4000 == 0 ? 5000 : some % 7, 'x');
    if (number % 900 > 400) row.values["n"] = number / 50;
    if (some % 3 > 0) row.values["flag"] = some % 2 == 0;
    row.values["price"] = fmt::format("{}{}.25", some % 2 == 0 ? "" : "-", random() % 10'000'000);
    change.Add(std::move(row));
  }
  return change;
}

TEST(DeltaRows, ChangesFarLargerThanMemoryAgreeWithTheSinkInMemory) {
  for (const Mode mode : {Mode::kMerge, Mode::kAppend}) {
    Lake lake(mode);
    TableSpec& table = lake.table;
    table.threads = table.requests = 3;
    table.columns.push_back({"n", {ColumnType::kInt64}});
    table.columns.push_back({"flag", {ColumnType::kBool}});
    table.columns.push_back({"price", {ColumnType::kDecimal, 9, 2}});
    const SinkProbe delta(
        SinkUnderTest([&] { return SinkStorage{[&] { return lake.Connect(); }}; }));
    const SinkProbe model(
        SinkUnderTest([] { return SinkStorage{[] { return std::make_shared<MemorySink>(); }}; }));
    model.Create(delta.Create(table));
    for (const auto& [commit, rows, memory] :
         {std::tuple(1, 9000, 64 << 20), {2, 4000, 16 << 10}, {3, 800, 1 << 20}}) {
      table.memory = memory;
      const StoredChange change = RandomChange(table, commit, rows);
      ASSERT_OK(change.CommitTo(*delta));
      ASSERT_OK(change.CommitTo(*model));
    }
    const std::vector<StoredRow> expected = model.Rows(table);
    EXPECT_TRUE(delta.Rows(table) == expected);
    ASSERT_OK_AND_ASSIGN(const CompactResult compacted, lake.Connect()->Compact({}));
    EXPECT_GT(compacted.files_before, 2);
    EXPECT_EQ(compacted.files_after, 1);
    EXPECT_TRUE(delta.Rows(table) == expected);
  }
}

TEST(DeltaRows, NothingIsCommittedIfTheFirstOfSeveralFilesCannotBeStored) {
  Lake lake(Mode::kAppend);
  lake.table.memory = 512 << 10;
  std::atomic<int> puts = 0;
  const auto sink = lake.Connect([&](const Call& call) {
    const bool fails = call.operation == "ObjectStore::PutIfAbsent" &&
                       call.subject.starts_with("dt=") && puts++ == 0;
    return fails ? absl::PermissionDeniedError("denied") : absl::OkStatus();
  });
  const std::vector<ProbeRow> rows(5, {"a", std::string(300 << 10, 'x')});
  EXPECT_ERROR(lake.Commit(*sink, 1, rows), kPermissionDenied);
  EXPECT_EQ(lake.Keys("dt="), Names{});
  ASSERT_OK(lake.Commit(*sink, 1, rows));
  EXPECT_GT(lake.Keys("dt=").size(), 1U);
  EXPECT_EQ(lake.Values().size(), rows.size());
}

TEST(DeltaRows, AMergeRewritesOnlyTheFilesThatLoseARow) {
  const Lake lake;
  const auto sink = lake.Connect();
  ASSERT_OK(lake.Commit(*sink, 1, {{"a", "a1"}, {"b", "b1", "k", 2}}));
  ASSERT_OK(lake.Commit(*sink, 2, {{"c", "c1", "z"}, {"d", "d1", "z", 2}}));
  ASSERT_OK(lake.Commit(*sink, 3, {{"a", "a2", "m"}, {"c", "c2", "m", 2}}));
  EXPECT_EQ(lake.Values(), (Names{"a2", "b1", "c1", "d1"}));
  const std::string commit = lake.Text(Lake::CommitKey(3));
  ASSERT_NE(commit.find(R"({"remove")"), std::string::npos);
  EXPECT_EQ(commit.find(R"({"remove")"), commit.rfind(R"({"remove")"));
}

TEST(DeltaRows, ARowWithoutATimeGoesToItsPartitionsFirstDayOrToNone) {
  const Lake lake(Mode::kAppend);
  for (const char* partition : {"2026-08", "2026-08-03T14", "all"}) {
    StoredChange change = SinkProbe::Make(lake.table, 1, {{"a", partition}}, partition);
    change.rows[0].time.reset();
    ASSERT_OK(change.CommitTo(*lake.Connect()));
  }
  for (const std::string day : {"2026-08-01", "2026-08-03", "__HIVE_DEFAULT_PARTITION__"}) {
    EXPECT_EQ(lake.Keys("dt=" + day + "/").size(), 1U) << day;
  }
  EXPECT_EQ(lake.Values(), (Names{"2026-08", "2026-08-03T14", "all"}));
}

TEST(DeltaRows, AKeyThatIsNotUtf8IsKeptAndReplaced) {
  const SinkProbe sink(kDelta);
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kAppend));
  ASSERT_OK(sink.Commit(table, 1,
                        {{"a", "old", "caf\xe9"},
                         {"b", "kept",
                          "caf\xef\xbf\xbd"
                          "E9"}}));
  ASSERT_OK(sink.Commit(table, 2, {{"a", "new", "caf\xe9"}}));
  ASSERT_EQ(sink.Values(table), (Names{"kept", "new"}));
  EXPECT_EQ(sink.Rows(table)[0].key, "caf\xe9");
}

}  // namespace
}  // namespace partingest::testing
