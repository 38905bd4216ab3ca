// What becomes of a partition's objects: bad data, `replace`, sinks without marks, the binding.

#include <stdexcept>
#include <thread>

#include "engine/site.h"
#include "support/temp_folder.h"

namespace partingest {
namespace {

using Loading = Site;
using Binding = Site;
using testing::Call;

const DateRange kFirst = {"2026-08-01", "2026-08-01"};

class Replace : public Site {
 protected:
  Replace() { options.sink.mode = Mode::kReplace; }
};

TEST_F(Loading, AnObjectLargerThanMemorySpillsAndLoadsWhole) {
  const TempFolder folder;
  folder.Write("file", "");
  options.limits.memory = size_t{16} << 20;
  std::string data;
  for (int i = 0; i < 12'000; ++i) data += Events({std::to_string(i)}, std::string(1000, 'x'));
  store->Put(Key(1, "big"), data);

  options.limits.temp_dir = folder.path("file/spill");
  EXPECT_ERROR(Worker().Run(), kResourceExhausted, "limits.temp_dir");
  EXPECT_EQ(Day(1).objects_failed, 0);
  options.limits.temp_dir = folder.path("spill");
  EXPECT_EQ(Load().bytes_read, data.size());
  EXPECT_EQ(Rows().size(), 12'000);
  EXPECT_EQ(Rows().front(), "0=" + std::string(1000, 'x'));
}

TEST_F(Replace, ARebuildOfVeryManyObjectsKeepsEachRowWithItsKey) {
  // Past 10,000 objects small batches are bundled, here on both sides of a large one.
  constexpr int kObjects = 11'500;
  for (int i = 0; i < kObjects; ++i) {
    const std::string name = std::to_string(100'000 + i);
    store->Put(Key(1, name), Events({name}, std::string(i == 11'000 ? 100'000 : 1, 'x')));
  }
  EXPECT_EQ(Load(kFirst).commits, 1);
  const std::vector<testing::StoredRow> rows = sink->Rows("events");
  EXPECT_EQ(rows.size(), kObjects);
  for (const testing::StoredRow& row : rows) ASSERT_EQ(row.key, Key(1, row.id.value_or("")));
}

TEST_F(Loading, RejectsBeyondOneIntentPartAreAllKept) {
  options.records.max_rejected = 1;
  std::string data = Events({"a"});
  for (int i = 0; i < 3000; ++i) data += R"({"pad":")" + std::string(1000, 'x') + "\"}\n";
  store->Put(Key(1, "a"), data);
  EXPECT_EQ(Load().records_rejected, 3000);
  int64_t row = 1;
  ASSERT_OK(ForEachReject(options, *ledger, [&](const Reject& reject) {
    EXPECT_EQ(reject.row, ++row);
    return absl::OkStatus();
  }));
  EXPECT_EQ(row, 3001);
}

TEST_F(Loading, WorkersOnManyThreadsLoadEachObjectOnce) {
  options.records.id = {};
  for (int i = 0; i < 600; ++i) store->Put(Key(-(i % 30), std::to_string(i)), ManyEvents(5, ""));
  std::vector<int64_t> ingested(3);
  {
    std::vector<std::jthread> workers;
    workers.reserve(ingested.size());
    for (int64_t& count : ingested) workers.emplace_back([&] { count = Load().objects_ingested; });
  }
  EXPECT_EQ(ingested[0] + ingested[1] + ingested[2], 600);
  EXPECT_EQ(Rows().size(), 3000);
}

TEST_F(Loading, AnObjectReplacedBetweenListAndReadIsListedAgain) {
  options.limits.requests = 1;
  store->Put(Key(1, "a"), Events({"a"}));
  store->Put(Key(1, "b"), Events({"b"}));
  Once("ObjectStore::Read", Call::kBefore, Key(1, "b"), [&] {
    store->Put(Key(1, "b"), Events({"b"}, "read"));
    return absl::OkStatus();
  });
  const Report report = Load();
  EXPECT_EQ(report.objects_ingested, 2);
  EXPECT_EQ(report.objects_skipped, 0);
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=read"));
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Loading, AnArchivedObjectFailsAndIsTriedOnEveryRun) {
  store->Put(Key(1, "a"), Events({"a"}));
  store->Archive(Key(1, "a"));
  EXPECT_EQ(Load().failures.at(0).key, Key(1, "a"));
  store->Restore(Key(1, "a"));
  EXPECT_THAT(Load().failures, IsEmpty());
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Loading, AStoreThatStopsAnsweringIsAnErrorAndNotAHeapOfFailures) {
  for (int i = 0; i < 100; ++i) store->Put(Key(1, std::to_string(i)), Events({"a"}));
  hook = [](const Call& call) {
    return call.operation == "ObjectStore::Read" ? absl::UnavailableError("down")
                                                 : absl::OkStatus();
  };
  EXPECT_ERROR(Worker().Run(), kUnavailable, "down");
  EXPECT_EQ(Day(1).objects_failed, 0);
}

TEST_F(Loading, BadContentIsReadAgainOnlyWhenTheSettingsChange) {
  store->Put(Key(1, "a"), Events({"a"}) + "{}\n{}\n");
  EXPECT_THAT(Load().failures.at(0).reason, HasSubstr("records.max_rejected"));
  const Report again = Load();
  EXPECT_EQ(again.bytes_read, 0);
  EXPECT_EQ(again.objects_failed, 1);
  options.records.max_rejected = 0.9;
  EXPECT_EQ(Load().records_rejected, 2);
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Loading, ReplayReadsOnlyTheObjectsWithRejects) {
  options.records.columns.push_back({.name = "channel", .required = true});
  store->Put(Key(1, "clean"), R"({"id":"a","status":"sent","channel":"sms"})");
  const ObjectInfo rejected = store->Put(Key(1, "rejected"), Events({"b"}));
  EXPECT_EQ(Load().records_rejected, 1);
  options.records.columns.back().required = false;
  EXPECT_EQ(Worker().Replay().value().bytes_read, rejected.size);
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
  EXPECT_EQ(Day(1).records_rejected, 0);
}

TEST_F(Loading, ADismissalCoversOneVersion) {
  store->Put(Key(1, "a"), "{}\n{}\n");
  Load();
  EXPECT_ERROR(Worker().Dismiss("nothing"), kInvalidArgument, "nothing");
  ASSERT_OK(Worker().Dismiss(Key(1, "a")));
  EXPECT_THAT(Load(kFirst, {.reprocess = true}).failures, IsEmpty());
  EXPECT_EQ(State(1), "complete");
  store->Put(Key(1, "a"), "{}\n{}\n{}\n");
  EXPECT_EQ(Load(kFirst).failures.size(), 1);
}

TEST_F(Loading, AStopKeepsWhatWasCommitted) {
  options.limits.requests = 1;
  store->Put(Key(1, "a"), Events({"a"}));
  store->Put(Key(2, "b"), Events({"b"}));
  std::stop_source stop;
  Once("ObjectStore::Read", Call::kAfter, Key(2, "b"), [&] {
    stop.request_stop();
    return absl::OkStatus();
  });
  const Report report = Load({.stop = stop.get_token()});
  EXPECT_TRUE(report.stopped);
  EXPECT_EQ(report.objects_ingested, 1);
  EXPECT_NE(State(2), "complete");
  EXPECT_EQ(Load().objects_ingested, 1);
}

TEST_F(Loading, ASinkWithoutMarksEndsOnTheCurrentVersionAfterABA) {
  options.limits.requests = 1;
  for (const Mode mode : {Mode::kAppend, Mode::kReplace}) {
    options.name = ToString(mode);
    options.sink.mode = mode;
    std::string last;
    own_sink = NewCallbackSink([&](const Change& change) {
      return change.ForEachRow([&](const Row& row) {
        last = std::get<std::string_view>(row.values[0]);
        return absl::OkStatus();
      });
    });
    store->Put(Key(1, "a"), Events({"a"}, "A"));
    Load();
    store->Put(Key(1, "a"), Events({"a"}, "B"));
    Once("Ledger::Settle", Call::kBefore, "", [] { return absl::InternalError("crash"); });
    EXPECT_ERROR(Worker().Backfill(kFirst), kInternal);
    EXPECT_EQ(last, "B");
    store->Put(Key(1, "a"), Events({"a"}, "A"));
    Load();
    EXPECT_EQ(last, "A");
  }
}

TEST_F(Loading, ASinkThatThrowsIsAnError) {
  own_sink =
      NewCallbackSink([](const Change&) -> absl::Status { throw std::runtime_error("boom"); });
  store->Put(Key(1, "a"), Events({"a"}));
  EXPECT_ERROR(Worker().Run(), kInternal, "boom");
  EXPECT_EQ(Day(1).objects, 0);
}

TEST_F(Replace, FollowsRemovalsOnlyUntilThePartitionIsComplete) {
  for (const int day : {1, 4}) {
    store->Put(Key(day, "a"), Events({"a" + std::to_string(day)}));
    store->Put(Key(day, "b"), Events({"b" + std::to_string(day)}));
  }
  Load();
  store->Remove(Key(1, "b"));
  store->Remove(Key(4, "b"));
  Load({"2026-08-01", "2026-08-04"});
  EXPECT_THAT(Rows(), ElementsAre("a1=sent", "a4=sent", "b1=sent"));
  EXPECT_EQ(Day(4).objects, 1);
}

TEST_F(Replace, OneFailedObjectLeavesThePartitionAsItWasUntilDismissed) {
  store->Put(Key(4, "a"), Events({"a"}));
  Load();
  store->Put(Key(4, "b"), Events({"b"}));
  store->Put(Key(4, "bad"), "{}\n{}\n");
  EXPECT_EQ(Load().objects_ingested, 0);
  EXPECT_EQ(Load().bytes_read, 0);
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  ASSERT_OK(Worker().Dismiss(Key(4, "bad")));
  EXPECT_THAT(Load().failures, IsEmpty());
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
  EXPECT_EQ(Load().bytes_read, 0);
}

TEST_F(Replace, TheShrinkGuardCountsIdsAndOutlivesTheLedger) {
  store->Put(Key(4, "a"), ManyEvents(6, ""));
  Load();
  ledger = std::make_shared<testing::MemoryLedger>();
  store->Put(Key(4, "a"), Events({"0", "0", "0", "0", "1", "1"}));
  EXPECT_THAT(Load().failures.at(0).reason, HasSubstr("2 of its 6 rows"));
  const Report again = Load();
  EXPECT_EQ(again.bytes_read, 0);
  EXPECT_EQ(again.failures.size(), 1);
  ASSERT_OK(Worker().Dismiss("2026-08-04"));
  EXPECT_THAT(Load().failures, IsEmpty());
  EXPECT_EQ(Rows().size(), 6);
  Load({.force = true});
  EXPECT_EQ(Rows().size(), 2);
}

TEST_F(Replace, APartitionPastRetentionIsNeverRebuilt) {
  options.source.retention = absl::Hours(24);
  store->Put(Key(1, "a"), Events({"a"}));
  Load();
  store->Remove(Key(1, "a"));
  store->Put(Key(1, "b"), Events({"b"}));
  EXPECT_THAT(Load(kFirst, {.force = true}).failures.at(0).reason, HasSubstr("source.retention"));
  ASSERT_OK(Worker().Reset());
  EXPECT_THAT(Load(kFirst).failures.at(0).reason, HasSubstr("source.retention"));
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
}

TEST_F(Replace, AReopenedPartitionFollowsRemovalsAgain) {
  options.source.marker = "done";
  store->Put(Key(1, "old"), Events({"old"}));
  store->Put(Key(1, "done"), "");
  Load();
  store->Remove(Key(1, "done"));
  store->Put(Key(1, "new"), Events({"new"}));
  Load(kFirst);
  store->Remove(Key(1, "old"));
  store->Put(Key(1, "done"), "");
  Load();
  EXPECT_THAT(Rows(), ElementsAre("new=sent"));
  EXPECT_EQ(State(1), "complete");
}

TEST_F(Replace, AHintRebuildsFromTheWholePartition) {
  store->Put(Key(4, "a"), Events({"a"}));
  store->Put(Key(4, "b"), Events({"b"}));
  ASSERT_OK(Worker().Ingest(std::vector{Key(4, "b")}));
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
}

TEST_F(Binding, ARestoredTableIsRefusedUntilAReset) {
  store->Put(Key(1, "a"), Events({"a"}));
  Load();
  const auto backup = sink->Clone();
  store->Put(Key(2, "b"), Events({"b"}));
  Load({"2026-08-02", "2026-08-02"});
  const int64_t revision = Day(2).revision;
  sink = backup;
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "partingest reset");
  ASSERT_OK(Worker().Reset());
  Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
  EXPECT_GT(Day(2).revision, revision);
}

TEST_F(Binding, ARestoredLedgerReadsAgainAndAddsNoDuplicates) {
  options.sink.mode = Mode::kAppend;
  store->Put(Key(4, "a"), Events({"a"}));
  Load();
  const auto backup = ledger->Clone();
  store->Put(Key(4, "b"), Events({"b"}));
  Load();
  ledger = backup;
  store->Put(Key(4, "c"), Events({"c"}));
  EXPECT_EQ(Load().objects_ingested, 2);
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent", "c=sent"));
}

TEST_F(Binding, ChangedSettingsNeedANewTable) {
  store->Put(Key(1, "a"), Events({"a"}));
  Load();
  const PipelineOptions loaded = options;
  options.records.columns[0].type.kind = ColumnType::kJson;
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "status");
  options = loaded;
  options.sink.mode = Mode::kAppend;
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "sink.mode");
  options = loaded;
  ASSERT_OK(Worker().Reset());
  options.records.id = {"status"};
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "records.id");
  EXPECT_ERROR(Worker().Reset(), kFailedPrecondition, "records.id");
  sink->DropTable("events");
  ASSERT_OK(Worker().Reset());
  Load();
  EXPECT_THAT(Rows(), ElementsAre("sent=sent"));
}

TEST_F(Binding, AWrongIdThatLoadedNothingCanSimplyBeMended) {
  options.records.id = {"uuid"};
  store->Put(Key(1, "a"), Events({"a", "b"}));
  store->Put(Key(1, "b"), Events({"c"}));
  EXPECT_EQ(Load().objects_failed, 1);
  options.records.id = {"id"};
  EXPECT_THAT(Load().failures, IsEmpty());
  EXPECT_EQ(Rows().size(), 3);
}

TEST_F(Binding, ANewerLedgerEntryIsRefused) {
  ASSERT_OK(ledger->SwapNote("events", "binding", "", R"({"format":2})"));
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "upgrade partingest");
}

}  // namespace
}  // namespace partingest
