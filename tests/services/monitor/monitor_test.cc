// What the command's tests cannot arrange: faults, races, a fake clock and large ledgers.

#include "partingest/monitor.h"

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "partingest/layout.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "state/documents.h"

namespace partingest {
namespace {

using testing::Call;
using ::testing::HasSubstr;

class MonitorTest : public ::testing::Test {
 protected:
  absl::StatusOr<Report> Load(std::shared_ptr<Ledger> through) {
    return Pipeline::Create(options, std::make_shared<testing::MemoryStore>(), std::move(through),
                            sink, {.clock = clock})
        ->Backfill({"2026-08-01", "2026-08-01"});
  }

  // The ledger, with `hook` run at one moment of each write of the history.
  std::shared_ptr<Ledger> OnRecording(Call::Moment moment, std::function<absl::Status()> hook) {
    return testing::WithFaults(ledger, [moment, hook = std::move(hook)](const Call& call) {
      const bool recording = call.operation == "Ledger::SwapNote" && call.subject == "runs";
      return recording && call.moment == moment ? hook() : absl::OkStatus();
    });
  }

  std::vector<RunRecord> Runs() { return ReadHistory(options, *ledger).value().runs; }

  PipelineOptions options = {.name = "p", .source = {.layout = "{YYYY}-{MM}-{DD}/"}};
  const absl::Time start = absl::FromCivil(absl::CivilDay(2026, 9, 1), absl::UTCTimeZone());
  std::shared_ptr<testing::FakeClock> clock = std::make_shared<testing::FakeClock>(start);
  std::shared_ptr<Ledger> ledger = std::make_shared<testing::MemoryLedger>();
  std::shared_ptr<Sink> sink = std::make_shared<testing::MemorySink>();
};

TEST_F(MonitorTest, HistoryIsBoundedAndItsTotalsAreNot) {
  for (int run = 0; run < 205; ++run) ASSERT_TRUE(Load(ledger).ok());
  ASSERT_EQ(Runs().size(), 200U);
  EXPECT_EQ(Runs().front().number, 6);
  EXPECT_THAT(ToPrometheusText(ReadMetrics(options, *ledger, start).value()),
              HasSubstr(R"(runs_total{kind="backfill",outcome="ok",pipeline="p"} 205)"));
}

TEST_F(MonitorTest, RunsThatEndTogetherAreAllRecorded) {
  int rivals = 3;
  const auto overtake = [&] { return rivals-- > 0 ? Load(ledger).status() : absl::OkStatus(); };
  ASSERT_TRUE(Load(OnRecording(Call::kBefore, overtake)).ok());
  EXPECT_EQ(Runs().size(), 4U);
}

TEST_F(MonitorTest, RecordingNeitherFailsARunNorRepeatsIt) {
  const auto fail = [] { return absl::UnavailableError("recording"); };
  EXPECT_TRUE(Load(OnRecording(Call::kBefore, fail)).ok());
  EXPECT_TRUE(Load(OnRecording(Call::kAfter, fail)).ok());
  EXPECT_EQ(Runs().size(), 1U);
  sink = testing::WithFaults(sink, [](const Call&) { return absl::InternalError("sink"); });
  EXPECT_TRUE(absl::IsInternal(Load(OnRecording(Call::kBefore, fail)).status()));
}

TEST_F(MonitorTest, ANewerHistoryIsLeftAloneAndADamagedOneStartsAgain) {
  const std::string newer = R"({"format":2})";
  ASSERT_TRUE(ledger->SwapNote("p", "runs", "", newer).ok());
  EXPECT_TRUE(Load(ledger).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(ReadHistory(options, *ledger).status()));
  ASSERT_TRUE(ledger->SwapNote("p", "runs", newer, "{").ok());
  EXPECT_TRUE(absl::IsDataLoss(ReadHistory(options, *ledger).status()));
  EXPECT_TRUE(Load(ledger).ok());
  EXPECT_EQ(Runs().size(), 1U);
}

TEST_F(MonitorTest, WaitOutlastsAnOutageAndEndsOnTime) {
  ASSERT_TRUE(Load(ledger).ok());
  const auto flaky = testing::WithFaults(ledger, [&](const Call&) {
    const bool down = clock->Now() < start + absl::Minutes(1);
    return down ? absl::UnavailableError("down") : absl::OkStatus();
  });
  const auto wait = [&](const WaitOptions& how) {
    return WaitUntilComplete(options, *flaky, *clock, "2026-08-01", how);
  };
  EXPECT_TRUE(absl::IsUnavailable(wait({.timeout = absl::Seconds(10)}).status()));
  EXPECT_TRUE(wait({.allow_empty = true}).value().complete);
  EXPECT_EQ(clock->Now(), start + absl::Minutes(1));
  EXPECT_EQ(wait({.poll = absl::Minutes(7)}).value().reason, "empty");
  EXPECT_EQ(clock->Now(), start + absl::Minutes(11));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(wait({.stop = stop.get_token()}).status()));
}

TEST_F(MonitorTest, LatenessCountsEachObjectOnceAcrossPages) {
  options.source.layout = "{YYYY}-{MM}-{DD}/{HH}/";
  const Layout layout = Layout::Parse(options.source.layout).value();
  Partition partition = layout.At(start);
  for (int minutes = 1; minutes <= 1000; ++minutes, partition = layout.Next(partition)) {
    const Lease lease = ledger->Acquire("p", partition.label, start, start).value();
    const LedgerUpdate update = {
        .objects = {{.key = "a", .modified = partition.end + absl::Minutes(minutes)}},
        .summary = Encode(PartitionSummary{.objects = 1})};
    ASSERT_TRUE(ledger->Record(lease, update).ok());
  }
  const Lateness lateness = MeasureLateness(options, *ledger).value();
  EXPECT_EQ(lateness.objects, 1000);
  EXPECT_GE(lateness.median, absl::Minutes(500));
  EXPECT_LE(lateness.median, absl::Minutes(505));
  EXPECT_EQ(lateness.maximum, absl::Minutes(1000));
}

TEST(PrometheusTextTest, GroupsByNameAndEscapesLabels) {
  const MetricsSnapshot snapshot = {
      {{.name = "a", .help = "A.", .labels = {{"pipeline", "\\\"\n"}}, .value = 1.5},
       {.name = "b_total", .help = "B.", .type = Metric::kCounter, .labels = {{"pipeline", "p"}}},
       {.name = "a", .help = "A.", .labels = {{"pipeline", "q"}}, .value = 1754179200}}};
  EXPECT_EQ(ToPrometheusText(snapshot), R"(# HELP a A.
# TYPE a gauge
a{pipeline="\\\"\n"} 1.5
a{pipeline="q"} 1754179200
# HELP b_total B.
# TYPE b_total counter
b_total{pipeline="p"} 0
)");
}

}  // namespace
}  // namespace partingest
