// A host's code that throws, hangs or is not thread-safe.

#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

#include "engine/site.h"
#include "partingest/decoder.h"
#include "partingest/testing/memory_queue.h"
#include "partingest/watch.h"

namespace partingest {
namespace {

using testing::Call;

class HostCode : public Site {
 protected:
  HostCode() {
    for (int day = 1; day <= 4; ++day) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  }

  Pipeline With(Host host) {
    host.clock = clock;
    return Pipeline::Create(options, store, ledger, sink, std::move(host)).value();
  }
};

TEST_F(HostCode, AnExceptionFromAnyCallOfAStoreLedgerOrSinkIsAnError) {
  for (const std::string operation :
       {"ObjectStore::List", "Ledger::Acquire", "Ledger::FindObjects", "Ledger::Intend",
        "Ledger::Settle", "Sink::Open", "Sink::Commit"}) {
    ledger = std::make_shared<testing::MemoryLedger>();
    sink = std::make_shared<testing::MemorySink>();
    hook = [&](const Call& call) {
      if (call.operation == operation) throw std::runtime_error("boom");
      return absl::OkStatus();
    };
    EXPECT_ERROR(Worker().Run(), kInternal, "threw: boom") << operation;
    hook = nullptr;
    Load();
    EXPECT_EQ(Rows().size(), 4) << operation;
  }
}

TEST_F(HostCode, ADecoderThatThrowsOrCannotBeMadeLosesNothing) {
  struct Thrower : Decoder {
    absl::Status Decode(Input& /*input*/, RecordWriter& /*out*/) override {
      throw std::runtime_error("boom");
    }
  };
  options.records.format = "mine";
  const auto outcome = [&](const decltype(Format::new_decoder)& make) {
    const absl::StatusOr<Pipeline> pipeline = Pipeline::Create(
        options, store, ledger, sink, {.clock = clock, .formats = {{"mine", "", make}}});
    const absl::StatusOr<Report> report = pipeline.ok() ? pipeline->Run() : pipeline.status();
    return report.ok() ? ToJson(*report) : report.status().ToString();
  };
  EXPECT_THAT(outcome([](const PipelineOptions&) { return std::make_unique<Thrower>(); }),
              HasSubstr("threw: boom"));
  EXPECT_THAT(outcome([](const PipelineOptions&) -> std::unique_ptr<Decoder> {
                throw std::runtime_error("bang");
              }),
              HasSubstr("threw: bang"));
  options.records.format = "json";
  EXPECT_EQ(Load().objects_ingested, 4);
}

TEST_F(HostCode, ALayoutThatThrowsIsAnError) {
  struct Thrower : LayoutPolicy {
    std::string Identity() const override { return "thrower"; }
    Period period() const override { return Period::kDay; }
    std::optional<Match> MatchKey(std::string_view /*key*/) const override {
      throw std::runtime_error("boom");
    }
    std::optional<std::string> Prefix(std::string_view /*root*/,
                                      absl::CivilHour start) const override {
      return "dt=" + absl::FormatCivilTime(absl::CivilDay(start));
    }
  };
  options.source.layout = "";
  options.source.layout_policy = std::make_shared<Thrower>();
  EXPECT_ERROR(Worker().Run(), kInternal, "threw: boom");
  EXPECT_ERROR(Worker().Reconcile(), kInternal, "threw: boom");
  EXPECT_ERROR(Worker().PlanRun(), kInternal, "threw: boom");
}

TEST_F(HostCode, AQueueOrWatcherThatThrowsEndsTheWatch) {
  struct Thrower : testing::MemoryQueue {
    using MemoryQueue::MemoryQueue;
    absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& /*request*/) override {
      throw std::runtime_error("boom");
    }
  };
  EXPECT_ERROR(
      Watch(Worker(), {.queue = std::make_shared<Thrower>(clock), .events_url = "s3://b/"}),
      kInternal, "threw: boom");
  EXPECT_ERROR(
      Watch(Worker(), {.on_run = [](const WatchedRun&) { throw std::runtime_error("bang"); }}),
      kInternal, "threw: bang");
}

TEST_F(HostCode, CallbacksNeverOverlapAndTheirExceptionsAreDropped) {
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  std::atomic<int> calls = 0;
  const auto callback = [&](const auto& /*event*/) {
    ++calls;
    overlaps += ++inside > 1 ? 1 : 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --inside;
    throw std::runtime_error("boom");
  };
  const Pipeline pipeline = With({.log = callback, .progress = callback});
  {
    std::vector<std::jthread> threads;
    for (int day = 1; day <= 4; ++day) {
      const std::string date = "2026-08-0" + std::to_string(day);
      threads.emplace_back([&, date] { EXPECT_OK(pipeline.Backfill({date, date})); });
    }
  }
  EXPECT_GE(calls, 8);
  EXPECT_EQ(overlaps, 0);
  EXPECT_EQ(Rows().size(), 4);
}

// The keeper is paced by real time, so these leases are real too.
TEST_F(HostCode, ALeaseIsRenewedThroughALongCommitButNotThroughAHungOne) {
  options.limits = {.requests = 1, .lease = absl::Seconds(1)};
  std::promise<void> hung;
  std::promise<void> released;
  std::atomic<int> renewals = 0;
  const testing::FaultHook hang = [&](const Call& call) {
    if (call.moment != Call::kBefore) return absl::OkStatus();
    if (call.operation == "Ledger::Renew") ++renewals;
    if (call.operation != "Sink::Commit") return absl::OkStatus();
    hung.set_value();
    released.get_future().wait();
    return absl::OkStatus();
  };
  const DateRange day{"2026-08-01", "2026-08-01"};
  auto first = std::async(std::launch::async, [&] {
    return Pipeline::Create(options, store, WithFaults(ledger->Connect(), hang),
                            WithFaults(sink, hang))
        ->Backfill(day);
  });
  hung.get_future().wait();
  const auto second =
      Pipeline::Create(options, store, ledger, sink)->Backfill(day, {.wait = absl::Minutes(2)});
  released.set_value();
  ASSERT_OK(second);
  EXPECT_EQ(second->objects_ingested, 1);
  EXPECT_GT(renewals, 1);
  EXPECT_OK(first.get());
  EXPECT_THAT(Rows(), ElementsAre("1=sent"));
}

}  // namespace
}  // namespace partingest
