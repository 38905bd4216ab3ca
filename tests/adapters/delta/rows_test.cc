// The table holds the rows that the contract says, whatever their number and size.

#include <atomic>
#include <map>
#include <mutex>
#include <random>

#include "adapters/delta/lake.h"

namespace partingest::testing {
namespace {

// A Delta sink is one table, and the suites use several: each name gets a store of its own.
struct Stores {
  bool deletion_vectors = false;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<MemoryStore>> by_table;
};

class SinkByName final : public Sink {
 public:
  explicit SinkByName(std::shared_ptr<Stores> stores) : stores_(std::move(stores)) {}

  absl::Status Commit(const Change& change) override { return Of(change.table).Commit(change); }
  absl::Status CommitTogether(std::span<const Change> changes) override {
    return changes.empty() ? absl::OkStatus() : Of(changes.front().table).CommitTogether(changes);
  }
  SinkTraits DeclaredTraits() const override {
    return NewDeltaSink(std::make_shared<MemoryStore>())->DeclaredTraits();
  }
  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    return Of(table).Open(table, create);
  }
  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override {
    return Of(table).Mark(table, source, partition);
  }
  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    return Of(table).Fence(table, source, partition, commit);
  }
  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    return Of(table).Read(table, query, visit);
  }
  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override {
    return Of(table).AddNote(table, number, note);
  }
  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    return Of(table).ReadNotes(table, first, visit);
  }
  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    return Of(table).RemoveRows(table, query, selects);
  }
  absl::Status PurgeRemoved(const TableSpec& table) override {
    return Of(table).PurgeRemoved(table);
  }
  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                   const Widening& how) override {
    return Of(table).WidenColumns(table, how);
  }

 private:
  Sink& Of(const TableSpec& table) {
    const std::scoped_lock lock(stores_->mutex);
    auto& store = stores_->by_table[table.name];
    if (!store) store = std::make_shared<MemoryStore>();
    auto& sink = sinks_[table.name];
    if (!sink)
      sink =
          NewDeltaSink(store, {.compact_after = 3, .deletion_vectors = stores_->deletion_vectors});
    return *sink;
  }

  std::shared_ptr<Stores> stores_;
  std::map<std::string, std::shared_ptr<Sink>> sinks_;
};

SinkStorage NewStores(bool deletion_vectors) {
  const auto stores = std::make_shared<Stores>();
  stores->deletion_vectors = deletion_vectors;
  const auto drop = [stores](const std::string& table) {
    MemoryStore& store = *stores->by_table.at(table);
    for (const ObjectInfo& object : Checked(store.List({})).objects) store.Remove(object.key);
  };
  return SinkStorage{.connect = [stores] { return std::make_shared<SinkByName>(stores); },
                     .drop_table = drop,
                     .merges_by_day = true};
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
