// The SQLite adapter alone, on a real file with durability on.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "benchmark/benchmark.h"
#include "fmt/format.h"
#include "model/batch_builder.h"

#if __has_include("partingest/sqlite.h")
#include "partingest/sqlite.h"

namespace partingest {
namespace {

constexpr int kFilesPerDay = 20;
constexpr int kEventsPerFile = 10'000;

class ScratchDatabase {
 public:
  ScratchDatabase() { std::filesystem::create_directory(folder_); }
  ~ScratchDatabase() { std::filesystem::remove_all(folder_); }

  std::string path() const { return folder_ / "bench.db"; }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() /
                                  fmt::format("partingest-bench-{:x}", std::random_device()());
};

TableSpec EventTable(Mode mode) {
  TableSpec table{.name = "events", .mode = mode, .has_id = true};
  for (const char* name : {"channel", "status", "campaign_id", "message_id", "provider"}) {
    table.columns.push_back({name, {ColumnType::kString}});
  }
  table.columns.push_back({"user_id", {ColumnType::kInt64}});
  table.columns.push_back({"attempt", {ColumnType::kInt64}});
  table.columns.push_back({"cost", {ColumnType::kDouble}});
  table.columns.push_back({"is_test", {ColumnType::kBool}});
  return table;
}

// One partition's events, with random UUIDs for ids.
class DayOfEvents final : public BatchSource {
 public:
  DayOfEvents(const TableSpec& table, int day)
      : label_(fmt::format("2026-08-{:02}", day)),
        builders_(kFilesPerDay, BatchBuilder(table.columns.size())) {
    std::mt19937_64 random(day);
    for (BatchBuilder& builder : builders_) {
      for (int row = 0; row < kEventsPerFile; ++row) AddEvent(random, builder);
      batches_.push_back(builder.View());
      batches_.back().object = objects_.size();
      objects_.push_back(
          {fmt::format("event_date={}/part-{:06}.ndjson.gz", label_, objects_.size()),
           fmt::format("{:032x}", random()), absl::FromUnixSeconds(1'785'000'000)});
    }
  }

  absl::Status Scan(absl::FunctionRef<absl::Status(std::span<const Batch>)> visit) const override {
    return visit(batches_);
  }

  Change AsChange(const TableSpec& table) const {
    return {table, "deliveries", label_, 1, objects_, *this};
  }

 private:
  static void AddEvent(std::mt19937_64& random, BatchBuilder& builder) {
    const uint64_t a = random();
    const uint64_t b = random();
    builder.numbers.push_back(static_cast<int64_t>(builder.numbers.size()) + 1);
    builder.id.AddText(fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", a >> 32, a >> 16 & 0xffff,
                                   a & 0xffff, b >> 48, b << 16 >> 16));
    builder.time.AddInteger(1'785'000'000'000'000 + static_cast<int64_t>(a % 86'400'000'000));
    builder.rest.AddText(fmt::format(R"({{"context":"{:x>136x}"}})", b));
    builder.columns[0].AddText("push");
    builder.columns[1].AddText("delivered");
    builder.columns[2].AddText(fmt::format("cmp_{:05}", a % 500));
    builder.columns[3].AddText(fmt::format("msg_{:010x}", b >> 24));
    builder.columns[4].AddText("fcm");
    builder.columns[5].AddInteger(static_cast<int64_t>(b % 20'000'000));
    builder.columns[6].AddInteger(1);
    builder.columns[7].AddReal(0.0035);
    builder.columns[8].AddInteger(0);
  }

  std::string label_;
  std::vector<BatchBuilder> builders_;
  std::vector<Batch> batches_;
  std::vector<ChangedObject> objects_;
};

// Ten commits of 200,000 rows. Only the commits are timed.
void SqliteSinkLoad(benchmark::State& state, Mode mode) {
  constexpr int kDays = 10;
  const TableSpec table = EventTable(mode);
  for ([[maybe_unused]] auto iteration : state) {
    const ScratchDatabase database;
    const std::shared_ptr<Sink> sink = NewSqliteSink(database.path());
    absl::Status status = sink->Open(table, /*create=*/true).status();
    for (int day = 1; day <= kDays && status.ok(); ++day) {
      state.PauseTiming();
      const DayOfEvents events(table, day);
      state.ResumeTiming();
      status = sink->Commit(events.AsChange(table));
    }
    if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  }
  state.SetItemsProcessed(state.iterations() * kDays * kFilesPerDay * kEventsPerFile);
}
BENCHMARK_CAPTURE(SqliteSinkLoad, merge, Mode::kMerge)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(SqliteSinkLoad, append, Mode::kAppend)->Unit(benchmark::kSecond)->Iterations(1);

absl::Status SettleObjects(Ledger& ledger, int commits, int objects_per_commit) {
  const absl::Time now = absl::FromUnixSeconds(1'785'000'000);
  PARTINGEST_ASSIGN_OR_RETURN(const Lease lease, ledger.Acquire("deliveries", "all", now, now));
  std::mt19937_64 random(commits);
  for (int commit = 1; commit <= commits; ++commit) {
    LedgerUpdate update;
    for (int i = 0; i < objects_per_commit; ++i) {
      update.objects.push_back(
          {.key = fmt::format("event_date=2026-08-01/part-{:06}-{:06}.ndjson.gz", commit, i),
           .version = fmt::format("{:032x}", random()),
           .size = 400'000,
           .modified = now,
           .rank_time = now,
           .records = kEventsPerFile,
           .settings = 0x9e3779b9});
    }
    PARTINGEST_RETURN_IF_ERROR(ledger.Intend(lease, commit, update));
    PARTINGEST_RETURN_IF_ERROR(ledger.Settle(lease));
  }
  return absl::OkStatus();
}

// 200,000 objects with keys of 50 bytes, in the given number of commits.
void SqliteLedgerSettle(benchmark::State& state) {
  constexpr int kObjects = 200'000;
  const auto commits = static_cast<int>(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    const ScratchDatabase database;
    const absl::Status status =
        SettleObjects(*NewSqliteLedger(database.path()), commits, kObjects / commits);
    if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
    state.counters["bytes_per_object"] =
        static_cast<double>(std::filesystem::file_size(database.path())) / kObjects;
  }
  state.SetItemsProcessed(state.iterations() * kObjects);
}
BENCHMARK(SqliteLedgerSettle)->Arg(1)->Arg(200)->Unit(benchmark::kSecond)->Iterations(1);

}  // namespace
}  // namespace partingest
#endif
