// New versions of objects that must not undo or double what is loaded.

#include "engine/site.h"

namespace partingest {
namespace {

using Versions = Site;

TEST_F(Versions, AFileThatIsNowEmptyCannotChangePartitionWhileAMergeKeepsItsRows) {
  store->Put(Key(3, "a"), Events({"a"}));
  Load();
  store->Put(Key(3, "a"), "");
  Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  options.source.layout = "dt={YYYY}-{DD}-{MM}/";
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "was loaded into the partition 2026-08-03");
}

TEST_F(Versions, TheSameBytesKeepTheirRankEvenAfterAFailedVersion) {
  for (const Mode mode : {Mode::kMerge, Mode::kReplace}) {
    sink = std::make_shared<testing::MemorySink>();
    ledger = std::make_shared<testing::MemoryLedger>();
    options.sink.mode = mode;
    store->Put(Key(4, "first"), Events({"a"}), clock->Now() - absl::Hours(2));
    store->Put(Key(4, "correction"), Events({"a"}, "bounced"), clock->Now() - absl::Hours(1));
    Load();
    store->Touch(Key(4, "first"), clock->Now());
    Load();
    EXPECT_THAT(Rows(), ElementsAre("a=bounced"));

    store->Put(Key(4, "first"), "\x1f\x8b\x08", clock->Now());
    EXPECT_EQ(Load().objects_failed, 1);
    store->Put(Key(4, "first"), Events({"a"}), clock->Now());
    Load();
    EXPECT_THAT(Rows(), ElementsAre("a=bounced"));

    store->Put(Key(4, "first"), Events({"a"}, "read"), clock->Now());
    Load();
    EXPECT_THAT(Rows(), ElementsAre("a=read"));
  }
}

TEST_F(Versions, ACutOverwriteFailsAndAnEmptyOneIsWarnedOf) {
  for (const Mode mode : {Mode::kMerge, Mode::kReplace, Mode::kAppend}) {
    sink = std::make_shared<testing::MemorySink>();
    ledger = std::make_shared<testing::MemoryLedger>();
    options.sink.mode = mode;
    store->Put(Key(4, "a"), Events({"a"}));
    store->Put(Key(4, "b"), Events({"b", "c"}));
    Load();
    store->Put(Key(4, "a"), R"({"id":"a)");
    const Report report = Load();
    ASSERT_EQ(report.failures.size(), 1);
    EXPECT_EQ(report.failures[0].key, Key(4, "a"));
    EXPECT_EQ(Rows().size(), 3);
  }
  store->Put(Key(4, "a"), "");
  EXPECT_THAT(Load().warnings, ElementsAre(HasSubstr(Key(4, "a") + " is now empty")));
  EXPECT_THAT(Rows(), ElementsAre("b=sent", "c=sent"));
}

TEST_F(Versions, AnUnfinishedUploadIsDataOnlyIfIncludedOrAlreadyLoaded) {
  options.sink.mode = Mode::kAppend;
  for (const std::string ending :
       {".filepart", ".partial", ".crdownload", ".inprogress", "._COPYING_"}) {
    store->Put(Key(4, "a.json" + ending), Events({"a"}));
  }
  EXPECT_EQ(Load().objects_ignored, 5);
  options.source.include = {"*.partial"};
  EXPECT_EQ(Load().objects_ingested, 1);
  options.source.include = {};
  store->Put(Key(4, "a.json.partial"), Events({"a"}, "read"));
  store->Put(Key(4, "b.tmp"), Events({"b"}));
  EXPECT_THAT(Load().warnings, ElementsAre(HasSubstr(R"(add "*.tmp" to source.exclude)")));
  EXPECT_THAT(Rows(), ElementsAre("a=read", "b=sent"));
}

TEST_F(Versions, AColumnIsWarnedOfUntilSomeRecordHasFilledIt) {
  options.records.columns.push_back({.name = "reason", .from = "bounce.reason"});
  store->Put(Key(4, "a"), Events({"a"}));
  EXPECT_THAT(Load().warnings, ElementsAre(HasSubstr(R"("from": "bounce.reason")")));
  store->Put(Key(4, "b"), R"({"id":"b","status":"bounced","bounce":{"reason":"full"}})");
  EXPECT_THAT(Load().warnings, IsEmpty());
  store->Put(Key(4, "c"), Events({"c"}));
  EXPECT_THAT(Load().warnings, IsEmpty());
}

TEST_F(Versions, ReadingAgainDoesNotBlankARetiredColumnUnasked) {
  store->Put(Key(4, "a"), Events({"a"}));
  Load();
  options.records.columns = {{.name = "state", .from = "status"}};
  Load();
  EXPECT_ERROR(Worker().Run({.reprocess = true}), kFailedPrecondition, R"(set "status" to null)");
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
  EXPECT_EQ(Load({.force = true, .reprocess = true}).objects_ingested, 1);
}

TEST_F(Versions, ARangeThatHasLostARetiredColumnIsReadAgainUnforced) {
  for (const int day : {2, 3}) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  Load();
  options.records.columns = {{.name = "state", .from = "status"}};
  const DateRange third{"2026-08-03", "2026-08-03"};
  const DateRange both{"2026-08-02", "2026-08-03"};
  Load(third, {.force = true, .reprocess = true});
  EXPECT_EQ(Load(third, {.reprocess = true}).objects_ingested, 1);
  EXPECT_ERROR(Worker().Backfill(both, {.reprocess = true}), kFailedPrecondition, "to null");
  Load(both, {.force = true, .reprocess = true});
  EXPECT_OK(Worker().Replay());
}

TEST_F(Versions, TooFewObjectsFailAPartitionUntilTheyComeOrItIsDismissed) {
  options.source.min_objects = 2;
  options.source.start = "2026-07-31";
  for (const int day : {1, 2, 4}) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  EXPECT_EQ(Load().failures.size(), 3);
  EXPECT_EQ(State(0), "failed");
  EXPECT_EQ(State(4), "open");
  store->Put(Key(1, "b"), Events({"b"}));
  ASSERT_OK(Worker().Dismiss("2026-07-31"));
  const Report report = Load();
  ASSERT_EQ(report.failures.size(), 1);
  EXPECT_EQ(report.failures[0].partition, "2026-08-02");
  EXPECT_THAT(report.failures[0].reason, HasSubstr("source.min_objects"));
  EXPECT_EQ(State(0), "empty");
  EXPECT_EQ(State(1), "complete");
}

}  // namespace
}  // namespace partingest
