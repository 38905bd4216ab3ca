#include "partingest/watch.h"

#include <algorithm>
#include <functional>

#include "absl/time/clock.h"
#include "engine/site.h"
#include "event_samples.h"
#include "partingest/monitor.h"
#include "partingest/testing/memory_queue.h"

namespace partingest {
namespace {

using testing::Call;
using ::testing::SizeIs;

class FlakyQueue final : public testing::MemoryQueue {
 public:
  using MemoryQueue::MemoryQueue;

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
    PARTINGEST_RETURN_IF_ERROR(receive_error);
    return MemoryQueue::Receive(request);
  }
  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
    if (delete_error.ok()) return MemoryQueue::Delete(receipts);
    return {receipts.size(), delete_error};
  }

  absl::Status receive_error;
  absl::Status delete_error;
};

class Watching : public Site {
 protected:
  Watching() {
    options.source.url = "s3://vendor/v1/";
    options.sink.mode = Mode::kAppend;
    options.limits.requests = 1;
    UseQueue({.max_receives = 3});
    watch.run.stop = stop.get_token();
  }

  void UseQueue(testing::MemoryQueueOptions queue_options) {
    watch.queue = queue = std::make_shared<FlakyQueue>(clock, queue_options);
  }

  // An object with one row, and its event. The 1st has closed, so no routine run looks there first.
  void Deliver(const std::string& id, int day = 1) {
    store->Put(Key(day, id), Events({id}));
    queue->Send(DirectEvent("v1/" + Key(day, id)));
  }

  // Watches for `count` routine runs, and calls `after` with the number of each.
  absl::StatusOr<WatchTotals> WatchFor(int count, const std::function<void(int)>& after = {}) {
    store->Put(Key(1, "first"), "");
    int routine_runs = 0;
    watch.on_run = [&](const WatchedRun& run) {
      runs.push_back(run);
      if (run.messages > 0) return;
      ++routine_runs;
      if (after) after(routine_runs);
      if (routine_runs == count) stop.request_stop();
    };
    return Watch(Worker(), watch);
  }

  void FailAll(const std::string& part, const absl::Status& error) {
    hook = [=](const Call& call) {
      return call.operation.starts_with(part) ? error : absl::OkStatus();
    };
  }

  std::stop_source stop;
  WatchOptions watch;
  std::shared_ptr<FlakyQueue> queue;
  std::vector<WatchedRun> runs;
};

TEST_F(Watching, RunsOnAnIntervalWithoutAQueue) {
  watch.queue = nullptr;
  const absl::Time start = clock->Now();
  const auto put = [&](int run) { store->Put(Key(4, std::to_string(run)), Events({"a"})); };
  ASSERT_OK_AND_ASSIGN(const WatchTotals totals, WatchFor(4, put));
  EXPECT_EQ(clock->Now() - start, absl::Minutes(3));
  EXPECT_EQ(totals.report.records_read, 3);
  EXPECT_EQ(nlohmann::json::parse(ToJson(totals))["routine_runs"], 4);
}

TEST_F(Watching, LoadsEachObjectOnceWhateverTheEventsDo) {
  UseQueue({.duplicates = true, .reversed = true});
  ASSERT_OK_AND_ASSIGN(const WatchTotals totals, WatchFor(3, [&](int run) {
                         if (run > 1) return;
                         Deliver("a");
                         queue->Send(DirectEvent("v1/" + Key(1, "a"), "ObjectRemoved:Delete"));
                         queue->Send(ThroughSns(DirectEvent("v1/" + Key(1, "a"))));
                         store->Put(Key(1, "b+c"), Events({"b"}));
                         queue->Send(BridgeEvent("v1/" + Key(1, "b+c")));
                         store->Put(Key(4, "no event"), Events({"c"}));
                         queue->Send(DirectEvent("v1/" + Key(1, "gone")));
                         queue->Send(DirectEvent("v2/" + Key(1, "a")));
                         queue->Send(kTestEvent);
                       }));
  EXPECT_THAT(Rows(), ::testing::UnorderedElementsAre("a=sent", "b=sent", "c=sent"));
  EXPECT_THAT(queue->Remaining(), IsEmpty());
  EXPECT_EQ(totals.event_runs, 1);
  EXPECT_EQ(totals.messages_received, 14);
  EXPECT_EQ(totals.messages_deleted, 7);
  EXPECT_EQ(totals.queue_errors, 0);
}

TEST_F(Watching, LeavesPoisonButNotBadDataToTheDeadLetters) {
  ASSERT_OK_AND_ASSIGN(const WatchTotals totals, WatchFor(10, [&](int run) {
                         if (run > 1) return;
                         queue->Send("not json");
                         for (const char* id : {"a", "b", "denied", "c"}) Deliver(id);
                         hook = [](const Call& call) {
                           const bool deny = call.operation == "ObjectStore::Stat" &&
                                             call.subject.ends_with("denied");
                           return deny ? absl::PermissionDeniedError("no") : absl::OkStatus();
                         };
                         store->Put(Key(2, "bad"), "\x1f\x8b\x08 cut short");
                         queue->Send(DirectEvent("v1/" + Key(2, "bad")));
                       }));
  // The others reopened the partition, so a listing found the object that had no look-up.
  EXPECT_THAT(Rows(), SizeIs(4));
  EXPECT_THAT(totals.report.failures, SizeIs(1));
  EXPECT_EQ(totals.messages_poison, 2 * 3);
  EXPECT_EQ(totals.messages_deleted, 4);
  ASSERT_THAT(queue->DeadLetters(), SizeIs(2));
  EXPECT_EQ(queue->DeadLetters()[0].body, "not json");
}

TEST_F(Watching, ABurstIsBoundedAndStarvesNothing) {
  watch.max_messages = 15;
  size_t most_hidden = 0;
  std::vector<size_t> backlog;
  ASSERT_OK(WatchFor(8, [&](int run) {
    for (int i = 0; run == 1 && i < 100; ++i) Deliver(std::to_string(i));
    backlog.push_back(queue->Remaining().size());
    hook = [&](const Call& call) {
      most_hidden = std::max(most_hidden, queue->Hidden().size());
      if (call.operation == "ObjectStore::Stat") clock->Advance(absl::Seconds(3));
      return absl::OkStatus();
    };
  }));
  EXPECT_EQ(most_hidden, 15);
  EXPECT_THAT(backlog, ElementsAre(100, 85, 70, 55, 40, 25, 10, 0));
  EXPECT_THAT(Rows(), SizeIs(100));
}

TEST_F(Watching, HoldsOnlyTheMessagesOfABusyPartition) {
  Lease lease;
  ASSERT_OK(WatchFor(3, [&](int run) {
    if (run == 1) {
      lease = ledger->Acquire("events", "2026-08-01", clock->Now(), clock->Now() + absl::Hours(1))
                  .value();
      Deliver("a", 1);
      Deliver("b", 2);
    } else if (run == 2) {
      EXPECT_THAT(Rows(), ElementsAre("b=sent"));
      EXPECT_THAT(queue->Remaining(), SizeIs(1));
      EXPECT_OK(ledger->Release(lease));
    }
  }));
  EXPECT_THAT(Rows(), SizeIs(2));
  EXPECT_THAT(queue->Remaining(), IsEmpty());
}

TEST_F(Watching, ExtendsVisibilityDuringALongRead) {
  ASSERT_OK_AND_ASSIGN(const WatchTotals totals, WatchFor(2, [&](int /*run*/) {
                         if (stop.stop_requested() || !Rows().empty()) return;
                         Deliver("a");
                         Once("ObjectStore::Read", Call::kBefore, "", [&] {
                           clock->Advance(watch.visibility);
                           // Only an extension ends this wait.
                           while (queue->Hidden().empty()) absl::SleepFor(absl::Milliseconds(5));
                           return absl::OkStatus();
                         });
                       }));
  EXPECT_EQ(totals.messages_received, 1);
  EXPECT_EQ(totals.messages_deleted, 1);
}

TEST_F(Watching, AStopGivesUnsettledMessagesBack) {
  ASSERT_OK(WatchFor(2, [&](int /*run*/) {
    Deliver("a");
    Once("ObjectStore::Stat", Call::kAfter, "", [&] {
      stop.request_stop();
      return absl::OkStatus();
    });
  }));
  EXPECT_TRUE(runs.back().report->stopped);
  EXPECT_THAT(queue->Remaining(), SizeIs(1));
  EXPECT_THAT(queue->Hidden(), IsEmpty());
}

class Outages : public Watching, public ::testing::WithParamInterface<std::string> {};

TEST_P(Outages, AreWaitedOut) {
  const absl::Status down = absl::UnavailableError("down");
  UseQueue({});
  ASSERT_OK_AND_ASSIGN(const WatchTotals totals, WatchFor(12, [&](int run) {
                         if (run == 1) {
                           Deliver("a");
                           FailAll(GetParam(), down);
                           if (GetParam() == "Receive") queue->receive_error = down;
                           if (GetParam() == "Delete") queue->delete_error = down;
                         } else if (run == 6) {
                           EXPECT_THAT(queue->Remaining(), SizeIs(1));
                           hook = nullptr;
                           queue->receive_error = queue->delete_error = absl::OkStatus();
                         }
                       }));
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  EXPECT_THAT(queue->Remaining(), IsEmpty());
  EXPECT_GT(totals.run_errors + totals.queue_errors, 0);
  EXPECT_LT(totals.run_errors + totals.queue_errors, 25);
}

INSTANTIATE_TEST_SUITE_P(Of, Outages,
                         ::testing::Values("ObjectStore", "Ledger", "Sink", "Receive", "Delete"));

TEST_F(Watching, EndsAtOnceOnWhatNeverWorked) {
  queue->receive_error = absl::NotFoundError("no such queue");
  EXPECT_ERROR(WatchFor(5), kNotFound, "queue");
  EXPECT_THAT(runs, SizeIs(1));
}

TEST_F(Watching, EndsWhenAccessStaysDenied) {
  const auto deny = [&](int) { FailAll("ObjectStore", absl::PermissionDeniedError("revoked")); };
  EXPECT_ERROR(WatchFor(20, deny), kPermissionDenied);
  EXPECT_THAT(runs, SizeIs(1 + 8));
}

TEST_F(Watching, EndsWhenEventsMeetWrongSettings) {
  watch.interval = absl::Hours(1);
  const absl::Time start = clock->Now();
  const auto drop_table = [&](int run) {
    if (run == 1) Deliver("a");
    FailAll("Sink", absl::FailedPreconditionError("dropped"));
  };
  EXPECT_ERROR(WatchFor(5, drop_table), kFailedPrecondition, "dropped");
  EXPECT_LT(clock->Now() - start, watch.interval);
  EXPECT_THAT(queue->Remaining(), SizeIs(1));
}

TEST_F(Watching, AHostsParserServesAnyStoreAndMayThrow) {
  options.source.url = "vault://vendor/v1";
  watch.parse_event = [](const QueueMessage& message) {
    return std::vector{"vault://vendor/v1/" + message.attributes.at("key")};
  };
  ASSERT_OK_AND_ASSIGN(const WatchTotals totals, WatchFor(2, [&](int run) {
                         if (run > 1) return;
                         store->Put(Key(1, "a"), Events({"a"}));
                         queue->SendWithAttributes("", {{"key", Key(1, "a")}});
                         queue->Send("it has no key");
                       }));
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  EXPECT_EQ(totals.event_runs, 1);
  EXPECT_EQ(totals.messages_deleted, 1);
  EXPECT_EQ(totals.messages_poison, 1);
}

TEST_F(Watching, RefusesBadOptions) {
  EXPECT_ERROR(Watch(Worker(), {.interval = absl::ZeroDuration()}), kInvalidArgument, "interval");
  EXPECT_ERROR(Watch(Worker(), {.max_messages = 0}), kInvalidArgument, "message");
  EXPECT_ERROR(Watch(Worker(), {.queue = queue, .events_url = "/in"}), kInvalidArgument, "s3:");
}

TEST_F(Watching, AFloodOfEventsDoesNotHideRoutineRuns) {
  const Pipeline pipeline = Worker();
  const absl::Time start = clock->Now();
  ASSERT_OK(pipeline.Run());
  clock->Advance(absl::Hours(1));
  for (int i = 0; i < 220; ++i) ASSERT_OK(pipeline.Ingest({}));
  ASSERT_OK_AND_ASSIGN(const RunHistory history, ReadHistory(options, *ledger));
  ASSERT_THAT(history.runs, SizeIs(200));
  EXPECT_EQ(history.runs.front().kind, "run");
  EXPECT_EQ(history.runs.back().number, 221);
  EXPECT_EQ(ReadStatus(options, *ledger, {}).value().freshness.last_success, start);
}

}  // namespace
}  // namespace partingest
