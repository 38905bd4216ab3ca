// What runs cost and how soon they find late files, on feeds of many small partitions. The same
// feeds are measured at full size in bench/discovery_bench.cc.

#include <string>

#include "engine/site.h"
#include "partingest/monitor.h"
#include "support/steady_feed.h"

namespace partingest {
namespace {

using ::testing::Contains;
using testing::FeedRuns;
using testing::SteadyFeed;

TEST(Discovery, AnHourlyFeedTakesFewRequestsAndItsLateFilesAreFoundInProportion) {
  for (const bool seeks : {true, false}) {
    SteadyFeed feed({.days = 30, .seeks = seeks});
    feed.Run();
    const FeedRuns runs = feed.Follow(60, absl::Hours(1), 7);
    EXPECT_LE(runs.most_requests, seeks ? 18 : 26);
    EXPECT_GT(runs.late_files, 200);
    EXPECT_EQ(runs.never_found, 0);
    EXPECT_LE(runs.worst_share, 0.25);
    EXPECT_LE(runs.worst_to_predicted, 1.3);
    EXPECT_THAT(runs.last_warnings, IsEmpty());
    EXPECT_NEAR(feed.Predicted(absl::Hours(1)).run.list_requests, runs.mean_requests,
                seeks ? 1 : 2.5);
  }
}

TEST(Discovery, NightlyRunsFindADailyFeedsLateFileWithinTwo) {
  SteadyFeed feed({.period = Period::kDay, .days = 365});
  feed.Run();
  const FeedRuns runs = feed.Follow(20, absl::Hours(24), 1);
  EXPECT_LE(runs.worst_share, 0.25);
  EXPECT_THAT(runs.last_warnings, IsEmpty());
}

TEST(Discovery, NightlyRunsOfAnHourlyFeedNameTheSweepThatTheyNeed) {
  SteadyFeed feed({.days = 30});
  feed.Run();
  const FeedRuns behind = feed.Follow(5, absl::Hours(24), 7);
  EXPECT_GT(behind.worst_share, 0.25);
  const int64_t needed = feed.Status().sweep_needed;
  EXPECT_THAT(behind.last_warnings,
              ElementsAre(HasSubstr("raise source.sweep from 8 to " + std::to_string(needed))));

  SteadyFeed mended({.days = 30});
  mended.options.source.sweep = static_cast<int>(needed);
  mended.Run();
  const FeedRuns runs = mended.Follow(5, absl::Hours(24), 7);
  EXPECT_LE(runs.worst_share, 0.25);
  EXPECT_THAT(runs.last_warnings, IsEmpty());
}

TEST(Discovery, SweepEveryListsAllHistoryThatOftenAtThePredictedCost) {
  SteadyFeed feed({.days = 20});
  feed.options.source.sweep = 0;
  feed.options.source.sweep_every = absl::Hours(6);
  feed.Run();
  const FeedRuns runs = feed.Follow(18, absl::Hours(1), 1'000'000);
  EXPECT_NEAR(feed.Predicted(absl::Hours(1)).run.list_requests, runs.mean_requests, 2);
  EXPECT_EQ(feed.Status().sweep_waits.back().wait, absl::Hours(6));
  for (int day = 10; day < 25; ++day) {
    feed.store->Overwrite(fmt::format("2021/03/{}/{:02}/1000000", day, day - 1));
  }
  int64_t found = 0;
  for (int run = 0; run < 6; ++run) {
    feed.Pass(absl::Hours(1));
    found += feed.Run().objects_changed;
  }
  EXPECT_EQ(found, 15 + 1);  // And the one that Follow left.
}

TEST(Discovery, AnIdleRegionCostsAboutOneRequest) {
  const SteadyFeed feed({.per_period = 1, .days = 5, .accounts = 10, .regions = 15});
  feed.Run();
  EXPECT_LE(feed.Run().list_requests, 1.2 * 150);
}

TEST(Discovery, AFirstLoadCostsAtMostTwiceAFlatListing) {
  const Report report = SteadyFeed({.per_period = 1, .days = 365}).Run();
  EXPECT_EQ(report.objects_ingested, 8760);
  EXPECT_LE(report.list_requests, 2 * 9);
}

using OneDay = Site;

TEST_F(OneDay, ItsHoursAreListedOnceThoughTheClocksGoBack) {
  options.source.layout = "{YYYY}-{MM}-{DD}/{HH}/";
  options.source.timezone = "America/New_York";
  store = std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.unordered = true});
  store->Put("2025-11-02/01/a", Events({"a"}));
  // The first does not know how large a partition is, and the second does.
  for (const int ingested : {1, 0}) {
    ASSERT_OK_AND_ASSIGN(const Report report, Worker().Backfill({"2025-11-02", "2025-11-02"}));
    EXPECT_EQ(report.objects_ingested, ingested);
    EXPECT_EQ(report.list_requests, 1);
    EXPECT_EQ(report.keys_listed, 1);
  }
}

using FarDates = Site;

TEST_F(FarDates, AFolderOfTheYearOneCostsNeitherRequestsNorLedgerRows) {
  options.source.layout = "{YYYY}/{MM}/{DD}/{HH}/";
  options.source.sweep = 8;
  for (const bool unordered : {false, true}) {
    options.name = unordered ? "unordered" : "ordered";
    store =
        std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.unordered = unordered});
    store->Put("0001/01/01/00/a", Events({"zero"}));
    store->Put("2026/08/04/11/a", Events({"today"}));
    const Report report = Load();
    EXPECT_EQ(report.objects_ingested, 2);
    EXPECT_THAT(report.warnings, Contains(HasSubstr("0001/01/01/00/a")));
    EXPECT_LE(report.list_requests, 20);
    EXPECT_LE(ledger->ListPartitions(options.name, {})->size(), 40);
    for (int run = 0; run < 3; ++run) {
      clock->Advance(absl::Minutes(1));
      EXPECT_LE(Load().list_requests, 12);
    }
    EXPECT_LE(ReadStatus(options, *ledger)->partitions.size(), 40);
    EXPECT_OK(ReadMetrics(options, *ledger, clock->Now()));
  }
}

TEST_F(FarDates, EarlierHistoryIsFoundUnderALayoutThatDoesNotSortWithoutHoldingUpLateFiles) {
  options.source.layout = "{DD}-{MM}-{YYYY}/";
  options.source.sweep = 8;
  store = std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.page_size = 2});
  const auto put = [&](int days_ago, const std::string& name) {
    const absl::Time day = clock->Now() - absl::Hours(24 * days_ago);
    store->Put(absl::FormatTime("%d-%m-%Y/", day, absl::UTCTimeZone()) + name, Events({name}));
  };
  for (int day = 0; day < 60; ++day) put(day, "a");
  Load();
  put(2000, "earlier");
  int64_t found = 0;
  for (int run = 0; run < 60; ++run) {
    clock->Advance(absl::Hours(6));
    put(3, "late" + std::to_string(run));
    found += Load().objects_ingested;
    EXPECT_GE(found, run - 1);
  }
  EXPECT_THAT(Rows(), Contains("earlier=sent"));
}

using LateData = Site;

TEST_F(LateData, ALongerLatenessReopensPartitionsAtOnce) {
  store->Put(Key(1, "a"), Events({"a"}));
  Load();
  EXPECT_EQ(State(1), "complete");
  store->Put(Key(1, "b"), Events({"b"}));
  options.source.lateness = absl::Hours(24 * 10);
  EXPECT_EQ(Load().objects_ingested, 1);
  EXPECT_EQ(State(1), "open");
}

TEST_F(LateData, ADayWithNoMarkerIsWarnedOfAndLetGoAtRetention) {
  options.source.marker = "_SUCCESS";
  options.source.retention = absl::Hours(24 * 5);
  store->Put(Key(1, "a"), Events({"a"}));
  EXPECT_THAT(Load().warnings,
              ElementsAre(HasSubstr("from 2026-08-01 on still lacks \"_SUCCESS\"")));
  clock->Advance(absl::Hours(24 * 5));
  Load();
  const Report report = Load();
  EXPECT_EQ(report.keys_listed, 0);
  EXPECT_THAT(report.warnings, IsEmpty());
  EXPECT_EQ(State(1), "open");
}

}  // namespace
}  // namespace partingest
