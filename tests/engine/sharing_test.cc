// Backfills that go on side by side, and the work items that feed them.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "engine/site.h"
#include "partingest/work.h"

namespace partingest {
namespace {

using testing::Call;

const DateRange kThreeDays = {"2026-08-01", "2026-08-03"};

class SharedRange : public Site {
 protected:
  SharedRange() {
    options.limits.requests = 1;
    for (int day = 1; day <= 3; ++day) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  }

  // Another worker, which has the first day for an hour or as long as the handle lasts.
  std::shared_ptr<Ledger> Holder() {
    std::shared_ptr<Ledger> holder = ledger->Connect();
    const absl::Time now = clock->Now();
    EXPECT_OK(holder->Acquire("events", "2026-08-01", now, now + absl::Hours(1)));
    return holder;
  }

  // A backfill that has begun, and done nothing yet, while `other` runs from start to end.
  Report Beside(const std::function<void()>& other, const RunOptions& run = {}) {
    Once("Ledger::Acquire", Call::kBefore, "2026-08-01", [&] {
      other();
      return absl::OkStatus();
    });
    return Load(kThreeDays, run);
  }
};

TEST_F(SharedRange, TheLastToLeaveTakesOverFromADeadWorkerAtOnce) {
  std::shared_ptr<Ledger> holder = Holder();
  Once("Sink::Commit", Call::kAfter, "2026-08-03", [&] {
    holder = nullptr;
    return absl::OkStatus();
  });
  const Report report = Load(kThreeDays, {.wait = absl::ZeroDuration()});
  EXPECT_THAT(report.partitions_busy, IsEmpty());
  EXPECT_EQ(report.objects_ingested, 3);
}

TEST_F(SharedRange, AWorkerThatOutlivesAResetMakesNoLaterOneSkip) {
  options.source.layout = "dt={YYYY}-{MM}-{DD}/{*}/";
  for (int round = 0; round < 3; ++round) Load(kThreeDays);
  Beside([&] { EXPECT_OK(Worker().Reset()); });
  clock->Advance(absl::Seconds(1));
  store->Put(Key(1, "eu/late"), Events({"late"}));
  EXPECT_EQ(Load(kThreeDays).objects_ingested, 1);
}

TEST_F(SharedRange, WorkersWithALedgerEachLoseNothing) {
  const DateRange day = {"2026-08-01", "2026-08-01"};
  store->Put(Key(1, "b"), Events({"b"}));
  Once("Sink::Commit", Call::kBefore, "2026-08-01", [&] {
    clock->Advance(absl::Microseconds(7));
    const auto own = std::make_shared<testing::MemoryLedger>();
    const auto other = Pipeline::Create(options, store, own, sink, {.clock = clock});
    return other->Backfill(day, {.max_objects = 1}).status();
  });
  Worker().Backfill(day).IgnoreError();
  Load(day);
  EXPECT_THAT(Rows(), ElementsAre("1=sent", "b=sent"));
}

TEST_F(SharedRange, AStalledWorkerIsWaitedOut) {
  const std::shared_ptr<Ledger> holder = Holder();
  std::vector<Progress> steps;
  ASSERT_OK_AND_ASSIGN(const Pipeline pipeline,
                       Pipeline::Create(options, store, ledger, sink,
                                        {.clock = clock, .progress = [&](const Progress& p) {
                                           steps.push_back(p);
                                         }}));
  ASSERT_OK_AND_ASSIGN(const Report report, pipeline.Backfill(kThreeDays));
  EXPECT_EQ(report.objects_ingested, 3);
  EXPECT_EQ(report.list_requests, 3);
  EXPECT_GE(report.elapsed, absl::Hours(1));
  EXPECT_LE(report.elapsed, absl::Hours(1) + absl::Seconds(1));
  EXPECT_EQ(steps.back().partitions_done, 3);
  EXPECT_EQ(steps.back().partitions_total, 3);
}

TEST_F(SharedRange, WhatOutlastsTheWaitIsReported) {
  const std::shared_ptr<Ledger> holder = Holder();
  const Report report = Load(kThreeDays, {.wait = absl::Minutes(1)});
  EXPECT_THAT(report.partitions_busy, ElementsAre("2026-08-01"));
  EXPECT_EQ(report.objects_ingested, 2);
  EXPECT_EQ(report.elapsed, absl::Minutes(1));
  EXPECT_ERROR(Worker().Backfill(kThreeDays, {.wait = -absl::Seconds(1)}), kInvalidArgument);
}

TEST_F(SharedRange, AStopEndsTheWait) {
  const std::shared_ptr<Ledger> holder = Holder();
  const absl::Time later = clock->Now() + absl::Seconds(1);
  std::stop_source stop;
  hook = [&](const Call&) {
    if (clock->Now() > later) stop.request_stop();
    return absl::OkStatus();
  };
  const Report report = Load(kThreeDays, {.stop = stop.get_token()});
  EXPECT_TRUE(report.stopped);
  EXPECT_THAT(report.partitions_busy, ElementsAre("2026-08-01"));
}

TEST_F(SharedRange, ALostLeaseIsTakenAgainButNotForever) {
  int losses = 1;
  hook = [&](const Call& call) {
    const bool lose = call.operation == "Ledger::Intend" && call.moment == Call::kBefore &&
                      call.subject == "2026-08-02" && losses-- > 0;
    return lose ? absl::AbortedError("the lease has ended") : absl::OkStatus();
  };
  EXPECT_EQ(Load(kThreeDays).objects_ingested, 3);
  losses = 100;
  store->Put(Key(2, "b"), Events({"b"}));
  EXPECT_THAT(Load(kThreeDays).partitions_busy, ElementsAre("2026-08-02"));
}

TEST_F(SharedRange, WhatAnotherHasJustFinishedIsNotListedAgain) {
  const Report report = Beside([&] { EXPECT_EQ(Load(kThreeDays).objects_ingested, 3); });
  EXPECT_EQ(report.list_requests, 0);
  EXPECT_THAT(report.partitions_busy, IsEmpty());
  EXPECT_EQ(Load(kThreeDays).partitions_listed, 3);
}

TEST_F(SharedRange, AListingFromBeforeTheCallDoesNotCount) {
  // The second worker begins behind the first's listing of the first day, and looks when it ends.
  std::promise<void> joined;
  std::promise<void> first_ended;
  std::future<Report> second;
  const std::thread::id first = std::this_thread::get_id();
  const std::shared_future<void> may_go_on = first_ended.get_future();
  hook = [&](const Call& call) {
    if (call.moment != Call::kAfter) return absl::OkStatus();
    if (std::this_thread::get_id() != first) {
      if (call.operation != "Ledger::SwapNote" || call.subject != "backfill") {
        return absl::OkStatus();
      }
      joined.set_value();
      may_go_on.wait();
    } else if (call.operation == "ObjectStore::List" && call.subject == Key(1, "")) {
      store->Put(Key(1, "b"), Events({"b"}));
      second = std::async(std::launch::async, [&] { return Load(kThreeDays); });
      joined.get_future().wait();
    }
    return absl::OkStatus();
  };
  EXPECT_EQ(Load(kThreeDays).objects_ingested, 3);
  first_ended.set_value();
  const Report report = second.get();
  EXPECT_EQ(report.objects_ingested, 1);
  EXPECT_EQ(report.list_requests, 1);
}

TEST_F(SharedRange, WhatAnotherHasJustReprocessedIsNotReadAgain) {
  const RunOptions again = {.reprocess = true};
  EXPECT_EQ(Beside([&] { Load(kThreeDays); }, again).objects_ingested, 3);
  EXPECT_EQ(Beside([&] { Load(kThreeDays, again); }, again).bytes_read, 0);
  EXPECT_EQ(Load(kThreeDays, again).objects_ingested, 3);
  const auto with_other_columns = [&] {
    options.records.columns.push_back({.name = "channel"});
    Load(kThreeDays, again);
  };
  EXPECT_EQ(Beside(with_other_columns, again).objects_ingested, 3);
}

TEST_F(SharedRange, AnotherWorkersCapOrClockLeavesNothingUndone) {
  store->Put(Key(1, "b"), Events({"b"}));
  EXPECT_EQ(Beside([&] { Load(kThreeDays, {.max_objects = 1}); }).objects_ingested, 3);
  clock->Advance(absl::Hours(48));
  Beside([&] { Load(kThreeDays, {.now = clock->Now() - absl::Hours(48)}); });
  EXPECT_EQ(State(3), "complete");
}

TEST_F(SharedRange, EveryWorkerReportsAFailure) {
  store->Put(Key(2, "bad"), "\x1f\x8b\x08 cut short");
  const Report report = Beside([&] { Load(kThreeDays); });
  ASSERT_EQ(report.failures.size(), 1);
  EXPECT_EQ(report.failures.front().key, Key(2, "bad"));
}

TEST_F(SharedRange, AWorkerThatWaitsForItsSinkHoardsNoLeases) {
  options.limits = {.threads = 16, .memory = size_t{1} << 30};
  for (int day = -60; day < 1; ++day) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  // Each commit lasts until every leased partition has been read, so the sink sets the pace.
  std::mutex mutex;
  std::condition_variable changed;
  int held = 0;
  int most = 0;
  int unread = 0;
  hook = [&](const Call& call) {
    std::unique_lock lock(mutex);
    if (call.moment != Call::kBefore) return absl::OkStatus();
    if (call.operation == "Ledger::Acquire") {
      most = std::max(most, ++held);
      ++unread;
    }
    if (call.operation == "Ledger::Release") --held;
    if (call.operation == "ObjectStore::Read") --unread;
    changed.notify_all();
    if (call.operation == "Sink::Commit") {
      changed.wait(lock, [&] { return unread == 0; });
      changed.wait_for(lock, std::chrono::milliseconds(5), [] { return false; });
    }
    return absl::OkStatus();
  };
  EXPECT_EQ(Load({"2026-06-01", "2026-08-03"}).objects_ingested, 64);
  EXPECT_LT(most, 16);
}

class WorkItems : public Site {
 protected:
  // "first day-last day:bytes", of a plan with these bytes by day.
  std::vector<std::string> Split(const std::map<int, int64_t>& days, const WorkOptions& limits) {
    Plan plan;
    for (const auto& [day, bytes] : days) {
      plan.items.push_back({absl::FormatCivilTime(absl::CivilDay(2026, 8, day)), 1, bytes});
    }
    const std::vector<WorkItem> work = SplitWork(Worker(), plan, limits).value();
    std::vector<std::string> items;
    items.reserve(work.size());
    for (const WorkItem& item : work) {
      items.push_back(item.range.from.substr(8) + "-" + item.range.to.substr(8) + ":" +
                      std::to_string(item.bytes));
    }
    return items;
  }
};

TEST_F(WorkItems, AreBalancedByBytes) {
  const std::map<int, int64_t> days = {{1, 10}, {2, 10}, {3, 10}, {4, 30}, {5, 20}, {6, 5}};
  EXPECT_THAT(Split(days, {.max_items = 3}), ElementsAre("01-03:30", "04-04:30", "05-06:25"));
  EXPECT_THAT(Split(days, {.item_bytes = 80}), ElementsAre("01-03:30", "04-06:55"));
  EXPECT_THAT(Split(days, {.item_bytes = 20}),
              ElementsAre("01-02:20", "03-03:10", "04-04:30", "05-05:20", "06-06:5"));
  EXPECT_THAT(Split(days, {.max_items = 1, .item_bytes = 20}), ElementsAre("01-06:85"));
  EXPECT_EQ(Split(days, {}).size(), 6);
  EXPECT_THAT(Split({{1, 0}, {2, 0}}, {.max_items = 5}), ElementsAre("01-01:0", "02-02:0"));
}

TEST_F(WorkItems, CoverTheirRange) {
  const DateRange month = {"2026-08", "2026-08"};
  EXPECT_THAT(Split({{3, 7}, {9, 8}}, {.range = month}), ElementsAre("01-03:7", "04-31:8"));
  EXPECT_THAT(Split({}, {.range = month, .max_items = 4}), ElementsAre("01-31:0"));
  EXPECT_THAT(Split({}, {}), IsEmpty());
  EXPECT_ERROR(SplitWork(Worker(), {.items = {{"2026-09-01", 1, 1}}}, {.range = month}),
               kInvalidArgument);
  EXPECT_ERROR(SplitWork(Worker(), {}, {.max_items = -1}), kInvalidArgument);
}

}  // namespace
}  // namespace partingest
