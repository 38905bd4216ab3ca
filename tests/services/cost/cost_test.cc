// The cost model's predictions against what the real pipeline's requests come to.

#include "partingest/cost.h"

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "base/digest.h"
#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "partingest/inspect.h"
#include "partingest/inventory.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_queue.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "partingest/watch.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

// A producer that delivers 48 objects a day into each folder, evenly, and a store with pages of 12.
class CostTest : public ::testing::Test {
 protected:
  static constexpr int kPerDay = 48;

  absl::Time ArrivalOf(int object) const { return origin + absl::Minutes(15 + 30 * object); }

  // Moves the clock, and returns the keys that arrived meanwhile.
  std::vector<std::string> Pass(absl::Duration span) {
    clock->Advance(span);
    std::vector<std::string> keys;
    for (; ArrivalOf(delivered) <= clock->Now(); ++delivered) {
      const absl::Time arrival = ArrivalOf(delivered);
      for (const std::string& folder : folders) {
        keys.push_back(folder + absl::FormatTime("dt=%Y-%m-%d/%H%M", arrival, absl::UTCTimeZone()));
        store->Put(keys.back(), "", arrival);
      }
    }
    return keys;
  }

  Pipeline Open(const std::shared_ptr<ObjectStore>& through = nullptr) const {
    return Pipeline::Create(options, through ? through : store, ledger, sink, {.clock = clock})
        .value();
  }

  // Noon, after this many whole days, with everything loaded.
  void Load(int days) {
    Pass(absl::Hours(24 * days + 12));
    ASSERT_OK(Open().Run());
  }

  Workload Measured() const { return MeasureWorkload(Open()).value(); }

  static CostForecast Forecast(const Workload& workload) {
    return PredictCost(workload, BundledPrices("s3").value()).value();
  }
  static CostPrediction Now(const Workload& workload) { return Forecast(workload).predictions[0]; }

  // Compares a day of hourly runs with the prediction.
  void ExpectADayOfRunsAsPredicted() {
    const DiscoveryCost predicted = Now(Measured()).partitioned;
    double requests = 0;
    for (int run = 0; run < 24; ++run) {
      Pass(absl::Hours(1));
      requests += static_cast<double>(Open().Run().value().list_requests);
    }
    EXPECT_NEAR(24 * predicted.run.list_requests, requests, 0.05 * requests);
  }

  const absl::Time origin = absl::FromCivil(absl::CivilDay(2026, 1, 1), absl::UTCTimeZone());
  PipelineOptions options = {
      .name = "p", .source = {.layout = "dt={YYYY}-{MM}-{DD}/"}, .limits = {.requests = 1}};
  std::vector<std::string> folders = {""};
  int delivered = 0;
  std::shared_ptr<testing::FakeClock> clock = std::make_shared<testing::FakeClock>(origin);
  std::shared_ptr<testing::MemoryStore> store =
      std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.page_size = 12});
  std::shared_ptr<Ledger> ledger = std::make_shared<testing::MemoryLedger>();
  std::shared_ptr<Sink> sink = std::make_shared<testing::MemorySink>();
};

TEST_F(CostTest, FlatIsExactAPageAtATimeAndCloseInRanges) {
  options.source.layout = "";
  Load(60);
  const Report serial = Open().Run().value();
  const Usage predicted = Now(Measured()).flat.run;
  EXPECT_EQ(predicted.list_requests, serial.list_requests);
  EXPECT_EQ(predicted.keys, serial.keys_listed);

  options.limits.requests = 16;
  const auto ranged = static_cast<double>(Open().Run().value().list_requests);
  const double with_ranges = Now(Measured()).flat.run.list_requests;
  EXPECT_GT(with_ranges, predicted.list_requests);
  EXPECT_NEAR(with_ranges, ranged, 0.3 * ranged);
}

TEST_F(CostTest, TheWindowOfADaysRunsIsExact) {
  options.source.layout = "{*}/dt={YYYY}-{MM}-{DD}/";
  options.source.start = "2026-01-01";
  options.source.sweep = 0;
  folders = {"a/", "b/", "c/"};
  Pass(absl::Minutes(30));
  Load(6);
  const DiscoveryCost predicted = Now(Measured()).partitioned;
  Report counted;
  for (int hour = 0; hour < 24; ++hour) {
    Pass(absl::Hours(1));
    const Report report = Open().Run().value();
    counted.list_requests += report.list_requests;
    counted.keys_listed += report.keys_listed;
  }
  EXPECT_NEAR(24 * predicted.run.list_requests, static_cast<double>(counted.list_requests), 1e-6);
  EXPECT_NEAR(24 * predicted.run.keys, static_cast<double>(counted.keys_listed), 1e-6);
  EXPECT_NEAR(predicted.month.dollars, 30 * 5e-6 * static_cast<double>(counted.list_requests),
              1e-9);
  EXPECT_EQ(predicted.cycle, absl::InfiniteDuration());
  EXPECT_EQ(Measured().interval, absl::Hours(1));
}

TEST_F(CostTest, RunsThatSweepAreClose) {
  Load(13);
  ExpectADayOfRunsAsPredicted();
}

TEST_F(CostTest, RunsThatSweepAreCloseBehindAWildcard) {
  options.source.layout = "{*}/dt={YYYY}-{MM}-{DD}/";
  options.source.sweep = 7;
  folders = {"a/", "b/"};
  Load(8);
  ExpectADayOfRunsAsPredicted();
}

TEST_F(CostTest, RunsThatSweepAreCloseWithinRetention) {
  options.source.start = "2026-01-01";
  options.source.retention = absl::Hours(9 * 24);
  Load(20);
  ExpectADayOfRunsAsPredicted();
  const CostForecast forecast = Forecast(Measured());
  EXPECT_EQ(forecast.predictions.back().objects, forecast.predictions.front().objects);
}

TEST_F(CostTest, AnInventoryIsExact) {
  Load(5);
  Pass(absl::Hours(24));
  std::string rows;
  for (ListRequest request; true;) {
    const ListPage page = store->List(request).value();
    for (const ObjectInfo& object : page.objects) rows += object.key + "," + object.version + "\n";
    request.page = page.next_page;
    if (request.page.empty()) break;
  }
  const auto md5 = [](std::string_view text) {
    Digest digest(Digest::kMd5);
    digest.Add(text);
    return digest.Finish().value();
  };
  const std::string manifest = fmt::format(
      R"({{"sourceBucket":"b","creationTimestamp":"0","fileFormat":"CSV","fileSchema":"Key, ETag",
           "files":[{{"key":"rows","size":{},"MD5checksum":"{}"}}]}})",
      rows.size(), md5(rows));
  const auto reports = std::make_shared<testing::MemoryStore>();
  reports->Put("rows", rows);
  reports->Put("manifest.json", manifest);
  reports->Put("manifest.checksum", md5(manifest));

  const InventoryReconciliation counted =
      ReconcileInventory(Open(), {reports, "manifest.json"}).value();
  const Usage predicted = Now(Measured()).inventory.run;
  EXPECT_EQ(predicted.list_requests, counted.found.report.list_requests);
  EXPECT_EQ(predicted.stat_requests, counted.found.report.read_requests);
  EXPECT_EQ(predicted.keys, counted.keys);
  EXPECT_DOUBLE_EQ(predicted.dollars, 96 * 0.0004e-3 + 312 * 0.0025e-6);
}

TEST_F(CostTest, ADayOfAQueueIsExact) {
  // Polls for two seconds at most, as the SQS adapter does, and counts what SQS would bill.
  struct BilledQueue : testing::MemoryQueue {
    using MemoryQueue::MemoryQueue;

    absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
      ++requests;
      before_receive();
      ReceiveRequest poll = request;
      poll.wait = std::min(poll.wait, absl::Seconds(2));
      return MemoryQueue::Receive(poll);
    }
    std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
      ++requests;
      return MemoryQueue::Delete(receipts);
    }

    std::function<void()> before_receive;
    int64_t requests = 0;
  };
  options.source.layout = "";
  Load(2);
  Workload workload = Measured();
  workload.objects_per_period = kPerDay;
  const Usage predicted = Now(workload).queue.run;

  const auto queue = std::make_shared<BilledQueue>(clock);
  std::stop_source stop;
  const absl::Time end = clock->Now() + absl::Hours(24) - absl::Seconds(2);
  queue->before_receive = [&] {
    for (const std::string& key : Pass(absl::ZeroDuration())) {
      ++queue->requests;
      queue->Send(fmt::format(R"({{"source":"aws.s3","detail-type":"Object Created",
          "detail":{{"bucket":{{"name":"b"}},"object":{{"key":"{}"}}}}}})",
                              key));
    }
    if (clock->Now() >= end) stop.request_stop();
  };
  const WatchTotals counted = Watch(Open(), {.run = {.stop = stop.get_token()},
                                             .interval = absl::Hours(24),
                                             .queue = queue,
                                             .events_url = "s3://b/"})
                                  .value();
  EXPECT_EQ(counted.report.objects_ingested, kPerDay);
  EXPECT_EQ(predicted.list_requests, counted.report.list_requests);
  EXPECT_EQ(predicted.stat_requests, counted.report.read_requests);
  EXPECT_EQ(predicted.queue_requests, queue->requests);
}

TEST_F(CostTest, TheTimeOfAFlatListingFollowsTheMeasuredLatency) {
  options.source.layout = "";
  Load(10);
  const Pipeline distant = Open(testing::WithFaults(store, [&](const testing::Call& call) {
    if (call.moment == testing::Call::kBefore) clock->Advance(absl::Milliseconds(80));
    return absl::OkStatus();
  }));
  const Usage predicted = Now(MeasureWorkload(distant).value()).flat.run;
  EXPECT_NEAR(absl::FDivDuration(predicted.time, distant.Run().value().elapsed), 1, 0.01);
}

TEST_F(CostTest, BeforeAFirstRunTheStoreIsSampledAtBoundedCost) {
  store = std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.page_size = 20});
  Pass(absl::Hours(24 * 100 + 12));
  const auto counts = std::make_shared<RequestCounts>();
  const Workload sampled = MeasureWorkload(Open(WithCounting(store, counts))).value();
  EXPECT_EQ(sampled.objects_per_period, kPerDay);
  EXPECT_EQ(sampled.objects, delivered);
  EXPECT_EQ(sampled.page_size, 20);
  EXPECT_LE(counts->lists, 24);

  options.source.layout = "";
  counts->lists = 0;
  const Workload flat = MeasureWorkload(Open(WithCounting(store, counts))).value();
  EXPECT_LE(counts->lists, 24);
  EXPECT_THAT(flat.doubts.at("objects"), ::testing::HasSubstr("holds more"));
  EXPECT_EQ(counts->reads + counts->stats, 0);
  EXPECT_TRUE(ReadStatus(options, *ledger).value().partitions.empty());
}

TEST_F(CostTest, OnlyFlatRunsGrowAndTheyCannotOverlap) {
  const CostForecast forecast = Forecast({.objects = 100'000'000,
                                          .objects_per_period = 100'000,
                                          .interval = absl::Minutes(1),
                                          .seeks = false});
  const CostPrediction& now = forecast.predictions.front();
  const CostPrediction& later = forecast.predictions.back();
  EXPECT_EQ(later.objects, 100'000'000 + 5 * 365 * 100'000);
  EXPECT_EQ(later.flat.run.list_requests, 282'500);
  EXPECT_EQ(later.flat.interval, later.flat.run.time);
  EXPECT_NEAR(absl::ToDoubleHours(later.flat.month.time), 30 * 24, 1e-3);
  EXPECT_NEAR(later.partitioned.run.list_requests, now.partitioned.run.list_requests, 0.01);
  EXPECT_GT(later.partitioned.cycle, 2 * now.partitioned.cycle);
}

TEST_F(CostTest, NonsenseIsRefusedByName) {
  for (const auto& [name, workload] : std::vector<std::pair<std::string, Workload>>{
           {"objects_per_period", {}},
           {"objects_per_period", {.objects_per_period = std::nan("")}},
           {"period", {.objects_per_period = 1, .period = Period::kAll}},
           {"thousand years", {.objects = 1'000'000, .objects_per_period = 1}},
           {"interval", {.objects_per_period = 1, .interval = absl::InfiniteDuration()}},
           {"page_size", {.objects_per_period = 1, .page_size = 0}}}) {
    const absl::Status status = PredictCost(workload, {}).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << name;
    EXPECT_THAT(status.ToString(), ::testing::HasSubstr(name));
  }
  EXPECT_TRUE(absl::IsInvalidArgument(BundledPrices("azure").status()));
}

}  // namespace
}  // namespace partingest
