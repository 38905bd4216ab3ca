#include <atomic>
#include <condition_variable>
#include <mutex>
#include <random>
#include <stop_token>

#include "engine/site.h"
#include "fmt/format.h"
#include "partingest/audit.h"

namespace partingest {
namespace {

using testing::Call;

// Notes how it is called, and keeps its tables in another sink.
class WatchedSink final : public Sink {
 public:
  WatchedSink(std::shared_ptr<Sink> inner, SinkTraits traits)
      : inner_(std::move(inner)), traits_(traits) {}

  SinkTraits DeclaredTraits() const override { return traits_; }
  absl::Status Commit(const Change& change) override { return CommitTogether({&change, 1}); }
  absl::Status CommitTogether(std::span<const Change> changes) override {
    {
      std::unique_lock lock(mutex_);
      sizes.push_back(changes.size());
      table = changes.front().table;
      most_at_once = std::max(most_at_once, ++at_once_);
      joined_.notify_all();
      joined_.wait_for(lock, std::chrono::seconds(60), [&] { return most_at_once >= awaited; });
    }
    absl::Status status = inner_->CommitTogether(changes);
    const std::scoped_lock lock(mutex_);
    --at_once_;
    return status;
  }
  absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) override {
    return inner_->Open(spec, create);
  }
  absl::StatusOr<int64_t> Mark(const TableSpec& spec, std::string_view source,
                               std::string_view partition) override {
    return inner_->Mark(spec, source, partition);
  }
  absl::StatusOr<int64_t> Fence(const TableSpec& spec, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    return inner_->Fence(spec, source, partition, commit);
  }
  absl::Status Read(const TableSpec& spec, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    ++reads;
    return inner_->Read(spec, query, [&](const Row& row) {
      ++rows_read;
      return visit(row);
    });
  }

  // The first commit waits until this many are under way.
  int awaited = 1;
  // Of each commit, the number of changes.
  std::vector<size_t> sizes;
  int most_at_once = 0;
  TableSpec table;
  int reads = 0;
  int rows_read = 0;

 private:
  const std::shared_ptr<Sink> inner_;
  const SinkTraits traits_;
  std::mutex mutex_;
  std::condition_variable joined_;
  int at_once_ = 0;
};

class SharedCommits : public Site {
 protected:
  SharedCommits() { options.limits.requests = 1; }

  WatchedSink& Watch(SinkTraits traits) {
    sink = std::make_shared<testing::MemorySink>(traits);
    const auto watched = std::make_shared<WatchedSink>(sink, traits);
    own_sink = watched;
    return *watched;
  }

  static std::string Label(int day) { return absl::FormatCivilTime(absl::CivilDay(2026, 8, day)); }

  // One object for each of the days up to 4 August.
  DateRange PutDays(int count) {
    for (int day = 5 - count; day <= 4; ++day) {
      store->Put(Key(day, "a.json"), Events({Label(day)}), clock->Now());
    }
    return {Label(5 - count), Label(4)};
  }

  static std::string Event(const std::string& id, int day, std::string_view status = "sent") {
    return fmt::format("{{\"id\":\"{}\",\"at\":\"{}T10:00:00Z\",\"status\":\"{}\"}}\n", id,
                       Label(day), status);
  }
};

TEST_F(SharedCommits, SmallPartitionsShareCommitsOnlyIfTheSinkSaysSo) {
  const DateRange range = PutDays(150);
  const WatchedSink& sharing = Watch({.shares_commits = true});
  const Report report = Load(range);
  EXPECT_THAT(sharing.sizes, ElementsAre(64, 64, 22));
  EXPECT_EQ(report.commits, 150);
  EXPECT_EQ(report.objects_ingested, 150);
  EXPECT_EQ(report.partitions_listed, 150);
  EXPECT_EQ(Rows().size(), 150U);
  EXPECT_EQ(State(2), "complete");

  ledger = std::make_shared<testing::MemoryLedger>();
  const WatchedSink& plain = Watch({});
  Load(range);
  EXPECT_EQ(plain.sizes, std::vector<size_t>(150, 1));
}

TEST_F(SharedCommits, AGroupDoesNotWaitLongForASlowStore) {
  const DateRange range = PutDays(6);
  const WatchedSink& watched = Watch({.shares_commits = true});
  hook = [&](const Call& call) {
    const bool read = call.operation == "ObjectStore::Read" && call.moment == Call::kAfter;
    if (read) clock->Advance(absl::Seconds(1));
    return absl::OkStatus();
  };
  Load(range);
  EXPECT_THAT(watched.sizes, ElementsAre(3, 3));
}

TEST_F(SharedCommits, AGroupDoesNotWaitForAPartitionThatHangs) {
  options.limits.requests = 4;
  const DateRange range = PutDays(3);
  Watch({.shares_commits = true});
  size_t rows_meanwhile = 0;
  hook = [&](const Call& call) {
    if (call.operation != "ObjectStore::Read" || call.subject != Key(4, "a.json")) {
      return absl::OkStatus();
    }
    for (int tries = 0; tries < 6000 && rows_meanwhile < 2; ++tries) {
      clock->Advance(absl::Milliseconds(100));
      absl::SleepFor(absl::Milliseconds(10));
      rows_meanwhile = Rows().size();
    }
    return absl::OkStatus();
  };
  Load(range);
  EXPECT_EQ(rows_meanwhile, 2U);
  EXPECT_EQ(Rows().size(), 3U);
}

TEST_F(SharedCommits, AFaultCostsOnlyThePartitionThatItTouches) {
  const DateRange range = PutDays(4);
  for (const std::string_view operation : {"Ledger::Intend", "Sink::Commit", "Ledger::Settle"}) {
    SCOPED_TRACE(operation);
    ledger = std::make_shared<testing::MemoryLedger>();
    Watch({.shares_commits = true});
    hook = [&](const Call& call) {
      const bool fails = call.operation == operation && call.subject == Label(1);
      return fails ? absl::InvalidArgumentError("not this one") : absl::OkStatus();
    };
    EXPECT_ERROR(Worker().Backfill(range), kInvalidArgument, "not this one");
    EXPECT_NE(State(1), "complete");
    EXPECT_EQ(State(2), "complete");
    hook = nullptr;
    EXPECT_EQ(Load(range).objects_ingested, operation == "Ledger::Settle" ? 0 : 1);
    EXPECT_EQ(Rows().size(), 4U);
  }
}

TEST_F(SharedCommits, PartitionsThatKeepFailingDoNotHoldUpTheRestOfTheirGroup) {
  const DateRange range = PutDays(12);
  for (const auto& [bad, error] : {std::pair(1, absl::UnavailableError("not this one")),
                                   std::pair(11, absl::InvalidArgumentError("not this one"))}) {
    ledger = std::make_shared<testing::MemoryLedger>();
    Watch({.shares_commits = true});
    hook = [last = Label(bad - 8), why = error](const Call& call) {
      return call.operation == "Sink::Commit" && call.subject <= last ? why : absl::OkStatus();
    };
    EXPECT_EQ(Worker().Backfill(range).status().code(), error.code());
    EXPECT_EQ(std::ssize(Rows()), 12 - bad);
  }
}

TEST_F(SharedCommits, ASinkThatIsDownIsNotTriedForEveryPartition) {
  const DateRange range = PutDays(200);
  Watch({.shares_commits = true});
  int tries = 0;
  hook = [&](const Call& call) {
    if (call.operation != "Sink::Commit") return absl::OkStatus();
    ++tries;
    return absl::UnavailableError("down");
  };
  EXPECT_ERROR(Worker().Backfill(range), kUnavailable, "down");
  EXPECT_EQ(tries, 9);
  hook = nullptr;
  EXPECT_EQ(Load(range).objects_ingested, 200);
}

TEST_F(SharedCommits, AStopReachesTheSinkAndNothingMoreIsAskedOfIt) {
  const DateRange range = PutDays(10);
  const WatchedSink& watched = Watch({.shares_commits = true});
  std::stop_source stop;
  int later_calls = 0;
  hook = [&](const Call& call) {
    if (stop.stop_requested() && call.operation.starts_with("Sink::")) ++later_calls;
    if (call.operation != "Sink::Commit" || call.moment != Call::kAfter) return absl::OkStatus();
    stop.request_stop();
    return absl::CancelledError();
  };
  EXPECT_TRUE(Load(range, {.stop = stop.get_token()}).stopped);
  EXPECT_TRUE(watched.table.stop.stop_requested());
  EXPECT_EQ(later_calls, 0);
  hook = nullptr;
  EXPECT_EQ(Load(range).objects_ingested, 0);
  EXPECT_EQ(Rows().size(), 10U);
}

TEST_F(SharedCommits, TwoCommitsRunAtOnceAndDivideTheMemory) {
  options.limits.requests = 8;
  options.limits.threads = 4;
  const DateRange range = PutDays(40);
  WatchedSink& concurrent = Watch({.commits_concurrently = true});
  concurrent.awaited = 2;
  Load(range);
  EXPECT_EQ(concurrent.most_at_once, 2);
  EXPECT_EQ(concurrent.table.memory, options.limits.memory / 8);
  EXPECT_EQ(concurrent.table.threads, 4);
  EXPECT_EQ(concurrent.table.requests, 8);

  ledger = std::make_shared<testing::MemoryLedger>();
  const WatchedSink& plain = Watch({});
  Load(range);
  EXPECT_EQ(plain.most_at_once, 1);
  EXPECT_EQ(plain.table.memory, options.limits.memory / 4);
}

TEST_F(SharedCommits, RacingWorkersWithFaultsLoadEachRowOnce) {
  options.limits.requests = 8;
  options.sink.mode = Mode::kAppend;
  const DateRange range = PutDays(300);
  Watch({.commits_concurrently = true, .shares_commits = true});
  std::mutex mutex;
  std::mt19937_64 random(17);
  std::atomic<int> faults = 0;
  hook = [&](const Call& call) {
    const bool critical = call.operation == "Sink::Commit" || call.operation == "Ledger::Intend" ||
                          call.operation == "Ledger::Settle";
    const std::scoped_lock lock(mutex);
    if (!critical || random() % 100 != 0) return absl::OkStatus();
    ++faults;
    return absl::UnavailableError("injected");
  };
  std::vector<std::jthread> workers(3);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] { Worker().Backfill(range, {.wait = {}}).IgnoreError(); });
  }
  workers.clear();
  EXPECT_GT(faults, 0);
  hook = nullptr;
  Load(range);
  EXPECT_EQ(Rows().size(), 300U);
  EXPECT_TRUE(Verify(Worker(), range).value().ok());
}

TEST_F(SharedCommits, RowsSpreadOverManyDaysMakeLargerCommits) {
  options.limits.memory = size_t{16} << 20;
  options.records.time = "at";
  const std::string padding(4000, 'x');
  for (int file = 0; file < 40; ++file) {
    std::string text;
    for (int day = 0; day < 100; ++day) text += Event(std::to_string(file), -day, padding);
    store->Put(Key(1 + (file % 4), fmt::format("{}.json", file)), text, clock->Now());
  }
  const DateRange range{Label(1), Label(4)};
  const WatchedSink& by_event = Watch({.merges_by_day = true, .shares_commits = true});
  Load(range);
  EXPECT_THAT(by_event.sizes, ElementsAre(4));
  EXPECT_EQ(Rows().size(), 4000U);

  ledger = std::make_shared<testing::MemoryLedger>();
  const WatchedSink& by_arrival =
      Watch({.merges_by_day = true, .days_by_arrival = true, .shares_commits = true});
  Load(range);
  EXPECT_GE(by_arrival.sizes.size(), 4U);
  EXPECT_EQ(Rows().size(), 40U);
}

class TableOfDays : public SharedCommits, public ::testing::WithParamInterface<bool> {
 protected:
  TableOfDays() { options.records.time = "at"; }

  static bool by_arrival() { return GetParam(); }
  WatchedSink& NewTable() {
    ledger = std::make_shared<testing::MemoryLedger>();
    return Watch({.merges_by_day = true, .days_by_arrival = by_arrival(), .shares_commits = true});
  }
};

INSTANTIATE_TEST_SUITE_P(ByArrival, TableOfDays, ::testing::Bool());

TEST_P(TableOfDays, VerifyingADateCostsTheSameWhateverTheHistory) {
  const auto cost_with = [&](int days) {
    for (int day = 5 - days; day <= 4; ++day) {
      store->Put(Key(day, "a.json"), Event("a", day) + Event("b", day), clock->Now());
    }
    WatchedSink& watched = NewTable();
    Load({Label(5 - days), Label(4)});
    watched.reads = watched.rows_read = 0;
    std::map<std::string, int> cost;
    hook = [&](const Call& call) {
      ++cost[std::string(call.operation)];
      return absl::OkStatus();
    };
    const VerifyResult result = Verify(Worker(), {Label(1), Label(1)}).value();
    hook = nullptr;
    EXPECT_TRUE(result.ok());
    EXPECT_EQ(result.rows_matched, 2);
    EXPECT_EQ(watched.rows_read, 4);
    return cost;
  };
  const std::map<std::string, int> little = cost_with(100);
  EXPECT_EQ(cost_with(400), little);
}

TEST_P(TableOfDays, VerifyKnowsWhichRowsCompete) {
  NewTable();
  store->Put(Key(1, "a.json"), Event("twice", 1) + Event("twice", -400) + Event("late", 1),
             clock->Now());
  store->Put(Key(2, "a.json"), Event("late", 1, "read"), clock->Now());
  Load({Label(1), Label(2)});
  EXPECT_EQ(Rows().size(), 3U);
  const VerifyResult result = Verify(Worker(), {Label(1), Label(1)}).value();
  EXPECT_TRUE(result.ok());
  EXPECT_EQ(result.rows_matched, 2);
  EXPECT_EQ(result.rows_from_elsewhere, by_arrival() ? 0 : 1);
}

TEST_P(TableOfDays, VerifyFindsWinnersFromPipelinesOfOtherPeriods) {
  NewTable();
  // 1 June 2026 is a Monday.
  const int day = -60;
  store->Put(Key(day, "a.json"), Event("m", day) + Event("w", day), clock->Now());
  clock->Advance(absl::Seconds(1));
  store->Put("month=2026-06/a.json", Event("m", day, "read"), clock->Now());
  store->Put("week=2026-23/a.json", Event("w", day, "read"), clock->Now());
  const DateRange range{Label(day), Label(day)};
  for (const auto& [name, layout] :
       {std::pair("monthly", "month={YYYY}-{MM}/"), std::pair("weekly", "week={YYYY}-{WW}/"),
        std::pair("daily", "dt={YYYY}-{MM}-{DD}/")}) {
    options.name = name;
    options.sink.table = "events";
    options.source.layout = layout;
    Load(range);
  }
  const VerifyResult result = Verify(Worker(), range).value();
  EXPECT_TRUE(result.ok());
  EXPECT_EQ(result.rows_from_elsewhere, 2);
}

TEST_P(TableOfDays, AChangeOfTimeIsRefusedOnlyIfItMovesRows) {
  NewTable();
  store->Put(Key(3, "a.json"),
             R"({"id":"a","status":"sent","at":"2026-08-03T10:00:00Z",)"
             R"("seen":"2026-08-01T10:00:00Z"})",
             clock->Now());
  Load();
  options.records.time = "seen";
  EXPECT_EQ(Worker().Run().status().code(),
            by_arrival() ? absl::StatusCode::kOk : absl::StatusCode::kFailedPrecondition);
}

}  // namespace
}  // namespace partingest
