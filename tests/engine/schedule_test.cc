// Which partitions a run lists, and when they close.

#include <atomic>

#include "engine/site.h"

namespace partingest {
namespace {

using Schedule = Site;
using Sweep = Site;
using Marker = Site;
using Reconcile = Site;
using testing::Call;

TEST_F(Schedule, ARoutineRunMakesTheSameCallsWhateverTheHistory) {
  std::vector<int> costs;
  for (const int days : {2000, 4000}) {
    ledger = std::make_shared<testing::MemoryLedger>();
    options.source.sweep = 0;
    for (int day = 4; day > -days; --day) store->Put(Key(day, "a"), "");
    Load();
    options.source.sweep = 3;
    std::atomic<int> calls = 0;
    hook = [&](const Call&) {
      ++calls;
      return absl::OkStatus();
    };
    EXPECT_EQ(Load().list_requests, 1 + 3);
    hook = nullptr;
    costs.push_back(calls);
  }
  EXPECT_EQ(costs[0], costs[1]);
}

TEST_F(Schedule, AListingThatBeganBeforeTheCloseDoesNotComplete) {
  options.limits.requests = 1;
  store->Put(Key(3, "a"), Events({"a"}));
  Once("ObjectStore::List", Call::kAfter, Key(3, ""), [&] {
    store->Put(Key(3, "b"), Events({"b"}));
    clock->Advance(absl::Hours(13));
    return absl::OkStatus();
  });
  Load({"2026-08-03", "2026-08-03"});
  EXPECT_EQ(State(3), "open");
  Load();
  EXPECT_EQ(State(3), "complete");
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
}

TEST_F(Schedule, ATimeInTheFutureClosesNothing) {
  store->Put(Key(4, "a"), Events({"a"}));
  Load({.now = clock->Now() + absl::Hours(240)});
  EXPECT_EQ(State(4), "open");
  store->Put(Key(4, "b"), Events({"b"}));
  EXPECT_EQ(Load().partitions_listed, 3);
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
}

TEST_F(Schedule, StartAndEndBoundTheRunAndCanBeWidened) {
  for (int day = -3; day <= 4; ++day) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  options.source.start = "2026-08-01";
  options.source.end = "2026-08-02";
  EXPECT_EQ(Load().objects_ingested, 2);
  options.source.start = "2026-07-30";
  options.source.end = "";
  EXPECT_EQ(Load().objects_ingested, 4);
}

TEST_F(Schedule, MendingTheLayoutOrFilterListsClosedPartitionsAgain) {
  store->Put(Key(1, "a.json"), Events({"a"}));
  options.source.start = "2026-08-01";
  options.source.include = {"*.gz"};
  EXPECT_EQ(Load().objects_ignored, 1);
  EXPECT_EQ(State(1), "empty");
  options.source.include = {};
  EXPECT_EQ(Load().objects_late, 0);
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Schedule, HistoryDeliveredToAnEmptyStoreIsFound) {
  Load();
  store->Put(Key(-100, "a"), Events({"a"}));
  EXPECT_EQ(Load().objects_ingested, 1);
}

TEST_F(Schedule, APartitionLeasedElsewhereIsReportedAndTakenUpLater) {
  store->Put(Key(1, "a"), Events({"a"}));
  Load({"2026-08-04", "2026-08-04"});
  ASSERT_OK(ledger->Acquire("events", "2026-08-01", clock->Now(), clock->Now() + absl::Minutes(1)));
  EXPECT_THAT(Load().partitions_busy, ElementsAre("2026-08-01"));
  clock->Advance(absl::Minutes(2));
  EXPECT_EQ(Load().objects_ingested, 1);
}

TEST_F(Schedule, APartitionThatCannotBeListedHoldsUpNoOther) {
  for (int day = 1; day <= 4; ++day) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  options.source.start = "2026-08-01";
  hook = [](const Call& call) {
    const bool covers = call.subject.starts_with("dt=") && Key(1, "").starts_with(call.subject);
    return covers ? absl::PermissionDeniedError("no") : absl::OkStatus();
  };
  EXPECT_EQ(Load().failures.size(), 1);
  EXPECT_EQ(Rows().size(), 3);
  hook = nullptr;
  EXPECT_EQ(Load().objects_ingested, 1);
}

TEST_F(Schedule, ALayoutThatNeedsAFullScanListsOnceAndFindsLateObjects) {
  options.source.layout = "{*}_{YYYY}{MM}{DD}.";
  store->Put("sms_20260701.json", Events({"a"}));
  store->Put("sms_20260803.json", Events({"b"}));
  Report report = Load();
  EXPECT_TRUE(report.full_scan);
  EXPECT_EQ(report.list_requests, 1);
  store->Put("push_20260701.json", Events({"c"}));
  report = Load();
  EXPECT_THAT(report.late, ElementsAre("push_20260701.json"));
  EXPECT_EQ(report.list_requests, 1);
}

TEST_F(Schedule, APlanNamesWhatARunThenReadsAndWritesNothing) {
  const ObjectInfo a = store->Put(Key(1, "a"), Events({"a", "b"}));
  store->Put(Key(4, "a"), Events({"c"}));
  ASSERT_OK_AND_ASSIGN(const Plan plan, Worker().PlanRun());
  ASSERT_EQ(plan.items.size(), 2);
  EXPECT_EQ(plan.items[0].partition, "2026-08-01");
  EXPECT_EQ(plan.items[0].bytes, a.size);
  EXPECT_THAT(ledger->ListPartitions("events", {}).value(), IsEmpty());
  EXPECT_THAT(ledger->GetNotes("events", "").value(), IsEmpty());
  EXPECT_EQ(Load().bytes_read, plan.items[0].bytes + plan.items[1].bytes);
  EXPECT_THAT(Worker().PlanRun().value().items, IsEmpty());
}

TEST_F(Schedule, ACapNeverCompletesWhatItLeftUnread) {
  for (const int day : {1, 2}) {
    for (const std::string name : {"a", "b"}) store->Put(Key(day, name), Events({Key(day, name)}));
  }
  const RunOptions capped{.max_objects = 3, .newest_first = true};
  const Report report = Load({"2026-08-01", "2026-08-02"}, capped);
  EXPECT_TRUE(report.capped);
  EXPECT_EQ(report.objects_ingested, 3);
  EXPECT_EQ(State(2), "complete");
  EXPECT_EQ(State(1), "open");
  EXPECT_FALSE(Load({"2026-08-01", "2026-08-02"}, capped).capped);
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Schedule, RateLimitsPaceABackfill) {
  options.limits.requests = 1;
  for (int i = 0; i < 30; ++i) store->Put(Key(1, std::to_string(i)), std::string(1000, ' '));
  const DateRange day{"2026-08-01", "2026-08-01"};
  EXPECT_GE(Load(day, {.rate = {.requests_per_second = 2}}).elapsed, absl::Seconds(14));
  EXPECT_GE(Load(day, {.reprocess = true, .rate = {.bytes_per_second = 1000}}).elapsed,
            absl::Seconds(28));
}

TEST_F(Schedule, IngestLoadsHintedKeysButCompletesNothing) {
  store->Put(Key(1, "a"), Events({"a"}));
  const std::vector<std::string> keys = {Key(1, "a"), Key(1, "a"), Key(1, "gone"), "elsewhere"};
  ASSERT_OK_AND_ASSIGN(const Report report, Worker().Ingest(keys));
  EXPECT_EQ(report.list_requests, 0);
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  EXPECT_EQ(State(1), "open");
}

TEST_F(Sweep, ResumesInsideALargePartitionOnItsBudget) {
  for (const bool unordered : {false, true}) {
    store = std::make_shared<testing::MemoryStore>(
        testing::MemoryStoreOptions{.page_size = 2, .unordered = unordered});
    ledger = std::make_shared<testing::MemoryLedger>();
    options.source.start = "2026-07-31";
    options.source.sweep = 0;
    for (int i = 10; i < 30; ++i) store->Put(Key(0, std::to_string(i)), Events({"a"}));
    Load();
    const absl::Time first_listed = Day(0).listed_at.value();
    store->Put(Key(0, "late"), Events({"late"}));
    options.source.sweep = 2;
    int runs = 0;
    for (int64_t late = 0; late == 0 && runs < 20; ++runs) {
      clock->Advance(absl::Minutes(1));
      const Report report = Load();
      EXPECT_EQ(report.list_requests, 1 + 2);
      late = report.objects_late;
    }
    EXPECT_LE(runs, 6);
    // It was found by a part of a listing, so a whole one must follow.
    EXPECT_EQ(State(0), "open");
    Load();
    EXPECT_EQ(State(0), "complete");
    EXPECT_GT(Day(0).listed_at, first_listed);
  }
}

TEST_F(Sweep, FindsAStartThatHasMovedEarlierAndSparesWhatHasExpired) {
  options.source.sweep = 8;
  options.source.retention = absl::Hours(24 * 10);
  store->Put(Key(-20, "a"), Events({"a"}));
  Load();
  store->Put(Key(-20, "expired"), Events({"expired"}));
  store->Put(Key(-2, "late"), Events({"late"}));
  store->Put(Key(-25, "earlier"), Events({"earlier"}));
  for (int run = 0; run < 4; ++run) Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "earlier=sent", "late=sent"));
}

TEST_F(Sweep, ComesRoundEvenWhenPartitionsCloseFasterThanItGoes) {
  options.source.sweep = 1;
  options.source.start = "2026-07-30";
  Load();
  for (int run = 0; run < 12; ++run) {
    if (run == 2) store->Put(Key(-1, "late"), Events({"late"}));
    clock->Advance(absl::Hours(48));
    Load();
  }
  EXPECT_THAT(Rows(), ElementsAre("late=sent"));
}

TEST_F(Schedule, ALayoutThatNoKeyFollowsIsPointedOut) {
  EXPECT_THAT(Load().warnings, IsEmpty());
  store->Put("date=2026-08-04/a", Events({"a"}));
  EXPECT_THAT(Load().warnings, ElementsAre(HasSubstr("date=2026-08-04/a")));
  store->Put(Key(4, "a"), Events({"a"}));
  EXPECT_THAT(Load().warnings, IsEmpty());
}

TEST_F(Schedule, AFlatLayoutNeverClosesAndCannotBeBounded) {
  options.source.layout = "";
  options.source.end = "2026-08-01";
  store->Put("a", Events({"a"}));
  EXPECT_THAT(Load().warnings, ElementsAre(HasSubstr("source.end")));
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  EXPECT_EQ(State(1), "open");
}

TEST_F(Schedule, AnUnreadableObjectDoesNotUseUpEveryCap) {
  store->Put(Key(1, "archived"), Events({"a"}));
  store->Archive(Key(1, "archived"));
  store->Put(Key(2, "b"), Events({"b"}));
  for (const Mode mode : {Mode::kAppend, Mode::kReplace}) {
    options.name = ToString(mode);
    options.sink.mode = mode;
    for (int run = 0; run < 2; ++run) Load({"2026-08-01", "2026-08-02"}, {.max_objects = 1});
    EXPECT_EQ(State(2), "complete") << options.name;
  }
}

TEST_F(Marker, AProducerThatHasNotBegunHoldsThePartitionOpenUntilTheClockClosesIt) {
  options.source.layout = "{*}/dt={YYYY}-{MM}-{DD}/";
  options.source.marker = "_SUCCESS";
  store->Put("us/" + Key(1, "_SUCCESS"), "");
  for (const int day : {2, 4}) {
    store->Put("eu/" + Key(day, "a"), Events({"a"}));
    store->Put("eu/" + Key(day, "_SUCCESS"), "");
  }
  store->Put("eu/" + Key(3, "_SUCCESS"), "");
  store->Put("us/" + Key(3, "_SUCCESS"), "");
  Load();
  EXPECT_EQ(State(2), "complete");
  EXPECT_EQ(State(3), "open");
  EXPECT_EQ(State(4), "open");
  store->Put("us/" + Key(4, "_SUCCESS"), "");
  Load();
  EXPECT_EQ(State(4), "complete");

  options.source.layout = "ev-{YYYY}{MM}{DD}";
  EXPECT_ERROR(ResolveOptions(options), kInvalidArgument, "source.marker");
}

TEST_F(Marker, CompletesOnlyOnceEveryPrefixHasOne) {
  options.source.layout = "{*}/dt={YYYY}-{MM}-{DD}/";
  options.source.marker = "_SUCCESS";
  store->Put("sms/" + Key(1, "a"), Events({"a"}));
  store->Put("sms/" + Key(1, "_SUCCESS"), "");
  store->Put("push/" + Key(1, "b"), Events({"b"}));
  store->Put("push/" + Key(1, "hour=1/_SUCCESS"), "");
  Load();
  EXPECT_EQ(State(1), "open");
  EXPECT_EQ(State(2), "empty");
  store->Put("push/" + Key(1, "_SUCCESS"), "");
  EXPECT_EQ(Load().objects_skipped, 2);
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Marker, AnObjectBehindTheListingThatFirstSawItIsLoaded) {
  options.limits.requests = 1;
  options.source.marker = "done";
  store->Put(Key(4, "done"), "");
  store->Put(Key(4, "b"), Events({"b"}));
  Once("ObjectStore::List", Call::kAfter, Key(4, ""), [&] {
    store->Put(Key(4, "a"), Events({"a"}));
    return absl::OkStatus();
  });
  EXPECT_EQ(Load({"2026-08-04", "2026-08-04"}).objects_late, 0);
  EXPECT_EQ(State(4), "complete");
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
}

TEST_F(Reconcile, NamesWhatIsLateChangedVanishedOrStray) {
  options.source.start = "2026-08-01";
  for (const char* name : {"same", "changed", "gone"}) store->Put(Key(1, name), Events({name}));
  Load();
  store->Put(Key(1, "changed"), Events({"changed"}, "read"));
  store->Remove(Key(1, "gone"));
  store->Put(Key(2, "late"), Events({"late"}));
  for (const std::string& key : {Key(0, "early"), std::string("misc/a"), std::string("_logs/a")}) {
    store->Put(key, Events({"stray"}));
  }
  ASSERT_OK_AND_ASSIGN(Reconciliation found,
                       Worker().Reconcile(DateRange{"2026-08-02", "2026-08-02"}));
  EXPECT_THAT(found.report.late, ElementsAre(Key(2, "late")));
  EXPECT_EQ(found.report.keys_listed, 1);
  EXPECT_EQ(found.objects_vanished + found.objects_stray, 0);

  ASSERT_OK_AND_ASSIGN(found, Worker().Reconcile());
  EXPECT_THAT(found.report.changed, ElementsAre(Key(1, "changed")));
  EXPECT_THAT(found.vanished, ElementsAre(Key(1, "gone")));
  EXPECT_THAT(found.strays, ElementsAre(Key(0, "early"), "misc/a"));
  EXPECT_THAT(Rows(), ElementsAre("changed=read", "gone=sent", "late=sent", "same=sent"));

  options.source.retention = absl::Hours(24);
  EXPECT_THAT(Worker().Reconcile().value().vanished, IsEmpty());
}

TEST_F(Reconcile, WhatABackfillLoadedBeforeTheStartIsNoStray) {
  options.source.start = "2026-08-03";
  for (const char* name : {"loaded", "changed"}) store->Put(Key(1, name), Events({name}));
  Load({"2026-08-01", "2026-08-01"});
  store->Put(Key(1, "changed"), Events({"changed"}, "read"));
  store->Put(Key(1, "new"), Events({"new"}));
  EXPECT_THAT(Worker().Reconcile().value().strays, ElementsAre(Key(1, "changed"), Key(1, "new")));
}

TEST_F(Reconcile, AFlatPrefixWithDatedNamesIsListedAsRanges) {
  class RangeCounter final : public ObjectStore {
   public:
    absl::StatusOr<ListPage> List(const ListRequest& request) override {
      ranges += request.start_after.empty() ? 0 : 1;
      return objects.List(request);
    }
    bool SeeksInListings() const override { return true; }
    absl::StatusOr<ObjectInfo> Stat(std::string_view key) override { return objects.Stat(key); }
    absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                                std::span<char> out) override {
      return objects.Read(object, offset, out);
    }

    testing::MemoryStore objects{{.page_size = 10}};
    std::atomic<int> ranges = 0;
  };
  const auto flat = std::make_shared<RangeCounter>();
  for (int i = 0; i < 600; ++i) flat->objects.Put(std::to_string(1000 + i) + "_20260801", "");
  options.source.layout = "{*}_{YYYY}{MM}{DD}";
  const Pipeline pipeline = Pipeline::Create(options, flat, ledger, sink, {.clock = clock}).value();
  EXPECT_EQ(pipeline.Reconcile().value().report.objects_ingested, 600);
  EXPECT_GT(flat->ranges.exchange(0), 5);
  EXPECT_EQ(pipeline.Backfill({"2026-08-01", "2026-08-01"}).value().objects_skipped, 600);
  EXPECT_GT(flat->ranges, 5);
}

TEST_F(Reconcile, AListingLargerThanMemoryLosesNothing) {
  options.limits.memory = size_t{16} << 20;
  for (int i = 0; i < 3000; ++i) {
    store->Put(Key(1 + (i % 2), std::string(200, 'x') + std::to_string(i)), "");
  }
  for (int i = 0; i < 1200; ++i) store->Put("misc/" + std::to_string(i), "");
  ASSERT_OK_AND_ASSIGN(const Reconciliation found, Worker().Reconcile());
  EXPECT_EQ(found.report.objects_ingested, 3000);
  EXPECT_EQ(found.objects_stray, 1200);
  EXPECT_EQ(found.strays.size(), 1000);
}

}  // namespace
}  // namespace partingest
