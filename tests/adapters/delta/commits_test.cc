// Commits that share a version, run side by side or spread over many days, and what they cost.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <random>
#include <thread>

#include "adapters/delta/lake.h"

namespace partingest::testing {
namespace {

// Something that threads wait for. The test fails if it does not happen.
class Moment {
 public:
  void Reach() {
    const std::scoped_lock lock(mutex_);
    reached_ = true;
    changed_.notify_all();
  }

  void Await() {
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(changed_.wait_for(lock, std::chrono::minutes(1), [&] { return reached_; }));
    reached_ = true;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool reached_ = false;
};

bool IsDataPut(const Call& call) {
  return call.moment == Call::kBefore && call.operation == "ObjectStore::PutIfAbsent" &&
         call.subject.starts_with("dt=");
}

// Ids repeat within the change and across changes, always on the same one of three days.
StoredChange ChangeWithRivals(const TableSpec& table, int partition, int commit) {
  std::mt19937 random((100 * partition) + commit);
  StoredChange change(table, "s", fmt::format("p{:02}", partition), commit);
  change.rows_per_group = 16;
  for (int number = 1; number <= 30; ++number) {
    const auto id = static_cast<int>(random() % 400);
    change.Add(RowOnDay(id % 3, std::to_string(id),
                        fmt::format("{} {} {}", partition, commit, number),
                        fmt::format("{}/{}", partition, (commit * number) % 3), number));
  }
  return change;
}

TEST(DeltaCommits, ChangesShareOneVersionAndOneFileADay) {
  const Lake lake;
  std::vector<StoredChange> changes;
  changes.reserve(48);
  for (int partition = 0; partition < 48; ++partition) {
    changes.push_back(ChangeWithRivals(lake.table, partition, 7));
  }
  const auto sink = lake.Connect();
  ASSERT_OK(CommitAll(*sink, changes));
  ASSERT_OK(CommitAll(*sink, changes));
  EXPECT_EQ(lake.Version(), 1);
  EXPECT_EQ(lake.Keys("dt=").size(), 3U);
  for (const StoredChange& change : changes) {
    EXPECT_EQ(Checked(lake.Connect()->Mark(lake.table, "s", change.partition)), 14);
  }
}

TEST(DeltaCommits, SharedAndConcurrentCommitsGiveTheTableOfSerialOnes) {
  constexpr int kThreads = 4;
  constexpr int kRounds = 4;
  for (const Mode mode : {Mode::kMerge, Mode::kAppend, Mode::kReplace}) {
    const Lake serial(mode);
    const auto serial_sink = serial.Connect();
    for (int commit = 1; commit <= kRounds; ++commit) {
      for (int partition = 0; partition < 2 * kThreads; ++partition) {
        ASSERT_OK(ChangeWithRivals(serial.table, partition, commit).CommitTo(*serial_sink));
      }
    }
    for (const bool vectors : {false, true}) {
      SCOPED_TRACE(fmt::format("{}, vectors {}", ToString(mode), vectors));
      Lake lake(mode, {}, {.deletion_vectors = vectors});
      lake.table.threads = lake.table.requests = 8;
      // One thread stands for another process.
      const auto sink = lake.Connect(nullptr, /*compact_after=*/4);
      const auto other = lake.Connect(nullptr, /*compact_after=*/4);
      std::vector<std::jthread> threads;
      threads.reserve(kThreads);
      for (int thread = 0; thread < kThreads; ++thread) {
        threads.emplace_back([&, thread] {
          for (int commit = 1; commit <= kRounds; ++commit) {
            const std::vector changes = {ChangeWithRivals(lake.table, thread, commit),
                                         ChangeWithRivals(lake.table, thread + kThreads, commit)};
            Sink& mine = thread == 0 ? *other : *sink;
            if (commit % 2 == 1) {
              EXPECT_OK(CommitAll(mine, changes));
              continue;
            }
            for (const StoredChange& change : changes) EXPECT_OK(change.CommitTo(mine));
          }
        });
      }
      threads.clear();
      EXPECT_EQ(lake.Values(), serial.Values());
    }
  }
}

TEST(DeltaCommits, ACommitThatIsStoringItsFilesHoldsUpNoOther) {
  const Lake lake;
  Moment storing;
  Moment overtaken;
  std::atomic<int> puts = 0;
  const auto sink = lake.Connect([&](const Call& call) {
    if (IsDataPut(call) && puts++ == 0) {
      storing.Reach();
      overtaken.Await();
    }
    return absl::OkStatus();
  });
  auto slow = std::async(std::launch::async, [&] {
    return lake.Commit(*sink, 1, {{"a", "a-slow"}, {"b", "b-slow", "k", 2}}, "slow");
  });
  storing.Await();
  EXPECT_OK(lake.Commit(*sink, 1, {{"a", "a-fast", "z", 1, 1}}, "fast"));
  overtaken.Reach();
  EXPECT_OK(slow.get());
  EXPECT_EQ(lake.Values(), (Names{"a-fast", "b-slow"}));
  EXPECT_EQ(lake.Keys("dt=").size(), 2U);
}

StoredChange ChangeOverDays(const TableSpec& table, int commit, int rows, int days) {
  StoredChange change(table, "s", "p", commit);
  change.rows_per_group = 500;
  for (int number = 1; number <= rows; ++number) {
    StoredRow row =
        RowOnDay(number * 7 % days, fmt::format("{:03}-{:06}", commit, number),
                 std::string(number % 90, 'v'), fmt::format("k{}", number / 700), number);
    if (number % 5 == 0) row.values["v"] = {};
    if (number % 11 == 0) row.rest = R"({"a":1})";
    change.Add(std::move(row));
  }
  return change;
}

TEST(DeltaCommits, RowsOfManyDaysMakeOneFileEachThoughTheyExceedMemory) {
  for (const int threads : {1, 4}) {
    Lake lake;
    lake.table.memory = 256 << 10;
    lake.table.threads = lake.table.requests = threads;
    StoredChange change = ChangeOverDays(lake.table, 1, 6000, 60);
    ASSERT_OK(change.CommitTo(*lake.Connect()));
    EXPECT_EQ(lake.Keys("dt=").size(), 60U);
    EXPECT_TRUE(lake.Rows() == change.rows);
  }
}

TEST(DeltaCommits, LongRunsOfOneDayAreEncodedAsTheyComeAndNeverSpill) {
  Lake lake(Mode::kAppend);
  lake.table.memory = 256 << 10;
  lake.table.temp_dir = "/dev/null/nowhere";
  StoredChange change(lake.table, "s", "d", 1);
  change.rows_per_group = 100;
  for (int number = 0; number < 12'000; ++number) {
    change.Add(RowOnDay(number / 3000 % 3, fmt::format("{:05}", number), std::string(100, 'v'), "k",
                        number + 1));
  }
  ASSERT_OK(change.CommitTo(*lake.Connect()));
  EXPECT_EQ(lake.Keys("dt=").size(), 4U);
  EXPECT_TRUE(lake.Rows() == change.rows);
}

TEST(DeltaCommits, RequestsGoSideBySideUpToTheLimit) {
  Lake lake;
  lake.table.requests = 4;
  std::atomic<int> in_flight = 0;
  Moment all_four;
  const auto sink = lake.Connect([&](const Call& call) {
    if (!IsDataPut(call)) return absl::OkStatus();
    const int now = ++in_flight;
    EXPECT_LE(now, 4);
    if (now == 4) all_four.Reach();
    all_four.Await();
    --in_flight;
    return absl::OkStatus();
  });
  EXPECT_OK(ChangeOverDays(lake.table, 1, 20, 20).CommitTo(*sink));
  EXPECT_EQ(lake.Values().size(), 20U);
}

TEST(DeltaCommits, AMergeReadsNoFileWhoseIdsLieApartAndCrowdedDaysShareACompaction) {
  const Lake lake;
  std::atomic<int> reads = 0;
  const auto sink =
      lake.Connect(CountingDataRequests("ObjectStore::Read", reads), /*compact_after=*/3);
  for (const int commit : {1, 2})
    ASSERT_OK(ChangeOverDays(lake.table, commit, 20, 20).CommitTo(*sink));
  EXPECT_EQ(reads, 0);
  ASSERT_OK(ChangeOverDays(lake.table, 3, 20, 20).CommitTo(*sink));
  EXPECT_EQ(lake.Version(), 4);
  EXPECT_EQ(reads, 20 * (3 + 1));
  EXPECT_EQ(Checked(sink->Compact({})).files_before, 20);
}

TEST(DeltaCommits, AStopEndsACommitBeforeItsNextFile) {
  Lake lake;
  const std::stop_source stop;
  lake.table.stop = stop.get_token();
  int puts = 0;
  const auto sink = lake.Connect([&](const Call& call) {
    if (IsDataPut(call) && ++puts == 3) stop.request_stop();
    return absl::OkStatus();
  });
  EXPECT_ERROR(ChangeOverDays(lake.table, 1, 50, 50).CommitTo(*sink), kCancelled);
  EXPECT_EQ(puts, 3);
  EXPECT_EQ(lake.Version(), 0);
  EXPECT_EQ(lake.Keys("dt="), Names{});
}

TEST(DeltaCommits, AReadOpensOnlyTheDaysOfItsTimes) {
  const Lake lake;
  ASSERT_OK(ChangeOverDays(lake.table, 1, 30, 30).CommitTo(*lake.Connect()));
  const absl::Time midnight = absl::FromCivil(absl::CivilDay(2026, 8, 10), absl::UTCTimeZone());
  const RowQuery query{.first_time = midnight, .end_time = midnight + absl::Hours(48)};
  std::atomic<int> opened = 0;
  int rows = 0;
  EXPECT_OK(lake.Connect(CountingDataRequests("ObjectStore::Stat", opened))
                ->Read(lake.table, query, [&](const Row& row) {
                  rows += row.time >= query.first_time && row.time < query.end_time ? 1 : 0;
                  return absl::OkStatus();
                }));
  EXPECT_EQ(rows, 2);
  EXPECT_EQ(opened, 2);
}

TEST(DeltaCommits, DaysByArrivalKeepTheTimeAndCannotChange) {
  Lake lake(Mode::kMerge, {}, {.days_by_arrival = true});
  EXPECT_TRUE(lake.Connect()->DeclaredTraits().days_by_arrival);
  StoredChange change(lake.table, "s", "2030-01-02T03", 1);
  change.Add(RowOnDay(0, "a", "a-old", "k", 1));
  change.Add(RowOnDay(5, "a", "a-new", "k", 2));
  change.Add(RowOnDay(9, "b", "b", "k", 3));
  ASSERT_OK(change.CommitTo(*lake.Connect()));
  EXPECT_EQ(lake.Keys("dt=").size(), 1U);
  EXPECT_EQ(lake.Keys("dt=2030-01-02/").size(), 1U);
  EXPECT_TRUE(lake.Rows({.end_time = SinkProbe::kTime + absl::Hours(24 * 10)}) ==
              std::vector(change.rows.begin() + 1, change.rows.end()));

  lake.delta.days_by_arrival = false;
  EXPECT_ERROR(lake.Connect()->Open(lake.table, /*create=*/true), kFailedPrecondition,
               "partition_by");
  EXPECT_ERROR(lake.Commit(*lake.Connect(), 2, {{"c", "c"}}), kFailedPrecondition, "arrival");
}

}  // namespace
}  // namespace partingest::testing
