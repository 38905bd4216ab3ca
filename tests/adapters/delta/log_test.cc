// The log: what it costs, what it refuses, and its upkeep.

#include "absl/strings/str_replace.h"
#include "adapters/delta/lake.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest::testing {
namespace {

// `days` partitions of one file and one mark each, in a checkpoint. The files need not exist.
void AddHistory(const Lake& lake, int days) {
  std::string commit;
  for (int i = 0; i < days; ++i) {
    const std::string day = absl::FormatCivilTime(absl::CivilDay(1990, 1, 1) + i);
    commit += fmt::format(
        R"({{"add":{{"path":"dt={0}/{1:x}.parquet","partitionValues":{{"dt":"{0}"}},"size":9999999,)"
        R"("tags":{{"partingest.partitions":"{0}/{0}"}},"stats":"{1:x}{1:o}{1}"}}}})"
        "\n"
        R"({{"txn":{{"appId":"partingest/s/{0}","version":{2}}}}})"
        "\n",
        day, std::hash<std::string>()(day), 2 * i);
  }
  lake.store->Put(Lake::CommitKey(1), commit);
  const auto sink = lake.Connect();
  for (int version = 2; version <= 10; ++version) EXPECT_OK(lake.Commit(*sink, version, {}));
  EXPECT_EQ(lake.Keys("_delta_log/00000000000000000010.checkpoint").size(), 1U);
}

TEST(DeltaLog, ACommitReadsLittleOfALongHistory) {
  for (const Mode mode : {Mode::kMerge, Mode::kReplace}) {
    const Lake lake(mode, {.unordered = mode == Mode::kMerge});
    AddHistory(lake, 10'000);
    const auto counts = std::make_shared<RequestCounts>();
    const auto sink = NewDeltaSink(WithCounting(lake.store, counts));
    ASSERT_OK(sink->Open(lake.table, /*create=*/false));
    EXPECT_EQ(counts->puts, 0);
    EXPECT_LE(counts->lists + counts->stats + counts->reads, 10);
    EXPECT_EQ(Checked(sink->Mark(lake.table, "s", "1990-01-11")), 20);
    ASSERT_OK(lake.Commit(*sink, 1, {{"a", "new"}}, "2026-08-03"));
    EXPECT_LE(counts->keys_listed, 3);
    const size_t checkpoint =
        lake.Text("_delta_log/00000000000000000010.checkpoint.parquet").size();
    EXPECT_LT(counts->bytes_read, checkpoint / 3);
  }
}

TEST(DeltaLog, AWriterThatSleptWhileTheLogExpiredCommitsAtItsEnd) {
  for (const bool unordered : {false, true}) {
    const Lake lake(Mode::kMerge, {.unordered = unordered});
    const auto sleeper = lake.Connect();
    ASSERT_OK(lake.Commit(*sleeper, 1, {{"a", "a"}}));
    const auto other = lake.Connect();
    for (int commit = 2; commit <= 24; ++commit) ASSERT_OK(lake.Commit(*other, commit, {}));
    EXPECT_EQ(Checked(other->Vacuum({})).log_files, 21);
    lake.store->Put("_delta_log/_last_checkpoint", R"({"version":10})");
    ASSERT_OK(lake.Commit(*sleeper, 25, {{"b", "b"}}));
    EXPECT_EQ(lake.Keys("_delta_log/0").back(), Lake::CommitKey(25));
    EXPECT_EQ(lake.Values(), (Names{"a", "b"}));
  }
}

constexpr const char* kHint = "_delta_log/_last_checkpoint";

TEST(DeltaLog, TheNextWriterReplacesAHintThatIsLostOrDamaged) {
  for (const bool unordered : {false, true}) {
    const Lake lake(Mode::kMerge, {.unordered = unordered});
    for (int commit = 1; commit <= 12; ++commit)
      ASSERT_OK(lake.Commit(*lake.Connect(), commit, {}));
    const std::string sound = lake.Text(kHint);
    ASSERT_OK(lake.store->Delete(kHint));
    ASSERT_OK(lake.Connect()->Open(lake.table, /*create=*/false));
    EXPECT_EQ(lake.Text(kHint), sound);

    int commit = 12;
    for (const char* damaged : {R"({"vers)", R"({"version":99})"}) {
      lake.store->Put(kHint, damaged);
      ASSERT_OK(lake.Commit(*lake.Connect(), ++commit, {}));
      EXPECT_EQ(lake.Text(kHint), sound);
    }
  }
}

TEST(DeltaLog, VacuumTrimsNothingUntilTheHintNamesACheckpointThatStays) {
  const Lake lake(Mode::kMerge, {.unordered = true});
  for (int commit = 1; commit <= 24; ++commit) ASSERT_OK(lake.Commit(*lake.Connect(), commit, {}));
  const std::string sound = lake.Text(kHint);
  lake.store->Put(kHint, R"({"version":10})");
  const FaultHook refuse = [](const Call& call) {
    const bool writes =
        call.moment == Call::kBefore && call.operation == "ObjectStore::PutIfAbsent";
    return writes && call.subject == kHint ? absl::PermissionDeniedError("no") : absl::OkStatus();
  };
  EXPECT_ERROR(lake.NewSink(WithFaults(lake.store, refuse), 0)->Vacuum({}), kPermissionDenied);
  EXPECT_EQ(lake.Version(), 24);
  EXPECT_EQ(Checked(lake.Connect()->Vacuum({})).log_files, 21);
  EXPECT_EQ(lake.Text(kHint), sound);
}

TEST(DeltaLog, DamageIsReportedAndNeverTakenForAnEmptyTable) {
  const auto read = [](const Lake& lake) {
    return lake.Connect()->Read(lake.table, {}, [](const Row&) { return absl::OkStatus(); });
  };
  const Lake lake;
  for (int commit = 1; commit <= 2; ++commit) {
    ASSERT_OK(lake.Commit(*lake.Connect(), commit, {{"a", "x"}}));
  }
  for (const std::string& key : lake.Keys("dt=")) lake.store->Put(key, "PAR1 no Parquet PAR1");
  EXPECT_ERROR(read(lake), kDataLoss, "dt=2026-08-03/part-");
  for (const std::string& key : lake.Keys("dt=")) lake.store->Remove(key);
  EXPECT_ERROR(read(lake), kDataLoss, "is missing");
  lake.store->Put(Lake::CommitKey(1), "{\"add\":");
  EXPECT_ERROR(read(lake), kDataLoss, Lake::CommitKey(1));
  lake.store->Remove(Lake::CommitKey(1));
  EXPECT_ERROR(lake.Connect()->Open(lake.table, /*create=*/true), kDataLoss, Lake::CommitKey(1));
}

TEST(DeltaLog, WhatItCannotHonourIsRefused) {
  constexpr const char* kFormat = R"("partingest.format":"1")";
  const std::vector<std::array<std::string, 3>> edits = {
      {R"("minWriterVersion":2)", R"("minWriterVersion":4)", "writer version 4"},
      {R"("minReaderVersion":1)", R"("minReaderVersion":3,"readerFeatures":["columnMapping"])",
       "columnMapping"},
      {kFormat, R"("partingest.format":"3")", "upgrade"},
      {kFormat, R"("a":"b")", "not made by partingest"},
      {kFormat, kFormat + std::string(R"(,"delta.setTransactionRetentionDuration":"1 day")"),
       "expire"},
      {kFormat, kFormat + std::string(R"(,"delta.appendOnly":"true")"), "appendOnly"},
      {R"(\"v\",\"nullable\":true)", R"(\"v\",\"nullable\":false)", "constraint"},
      {R"(\"fields\":[)", R"(\"fields\":[{\"name\":\"f\",\"type\":\"float\"},)", "float"}};
  for (const auto& [from, to, message] : edits) {
    const Lake lake;
    ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "old"}}));
    lake.store->Put(Lake::CommitKey(2),
                    absl::StrReplaceAll(lake.Text(Lake::CommitKey(0)), {{from, to}}));
    const Names before = lake.Keys("");
    EXPECT_ERROR(lake.Commit(*lake.Connect(), 2, {{"a", "new"}}), kFailedPrecondition, message);
    EXPECT_EQ(lake.Keys(""), before);
  }
}

TEST(DeltaLog, AStoreThatOverwritesIsRefused) {
  const auto store = std::make_shared<MemoryStore>();
  const auto careless = WithFaults(store, [&](const Call& call) {
    if (call.operation == "ObjectStore::PutIfAbsent" && call.moment == Call::kBefore) {
      store->Remove(call.subject);
    }
    return absl::OkStatus();
  });
  EXPECT_ERROR(NewDeltaSink(careless)->Open(SinkProbe::Spec(Mode::kMerge), /*create=*/true),
               kFailedPrecondition, "overwrote");
  EXPECT_ERROR(store->Stat(Lake::CommitKey(0)), kNotFound);
}

TEST(DeltaUpkeep, ACrowdedDayIsCompactedByItself) {
  const Lake lake;
  const auto sink = lake.Connect(nullptr, /*compact_after=*/4);
  for (int commit = 1; commit <= 4; ++commit) {
    ASSERT_OK(lake.Commit(*sink, commit, {{std::to_string(commit), "x"}}));
    EXPECT_EQ(lake.Keys("_delta_log/").size(), commit < 4 ? commit + 1U : 6U);
  }
  EXPECT_EQ(lake.Text(Lake::CommitKey(5)).find(R"("dataChange":true)"), std::string::npos);
  EXPECT_EQ(Checked(sink->Compact({})).files_before, 1);
  EXPECT_EQ(lake.Values(), Names(4, "x"));
}

TEST(DeltaUpkeep, CompactionCommitsNothingIfItsFilesReadBackOtherwise) {
  const Lake other(Mode::kAppend);
  ASSERT_OK(other.Commit(*other.Connect(), 1, {{"a", "x"}, {"a", "y"}}));
  const Lake lake(Mode::kAppend);
  for (const char* day : {"d", "e"}) ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "x"}}, day));
  const auto sink = lake.Connect([&](const Call& call) {
    if (call.operation == "ObjectStore::PutIfAbsent" && call.moment == Call::kAfter &&
        call.subject.starts_with("dt=")) {
      lake.store->Put(std::string(call.subject), other.Text(other.Keys("dt=").front()));
    }
    return absl::OkStatus();
  });
  EXPECT_ERROR(sink->Compact({}), kDataLoss, "nothing was committed");
  EXPECT_EQ(lake.Values(), Names(2, "x"));
}

TEST(DeltaUpkeep, VacuumKeepsAFileForTheRetentionAfterItsLastUse) {
  const Lake lake;
  const auto sink = lake.Connect();
  ASSERT_OK(lake.Commit(*sink, 1, {{"a", "old"}}));
  const Names replaced = lake.Keys("dt=");
  ASSERT_OK(lake.Commit(*sink, 2, {{"a", "new"}}));
  lake.store->Put(Lake::CommitKey(2), lake.Text(Lake::CommitKey(2)), lake.clock->Now());
  lake.store->Put("dt=2026-08-03/uncommitted.parquet", "x", lake.clock->Now() + absl::Hours(48));
  for (const char* key : {"notes.txt", "dt=2026-08-03/_x.parquet", "raw/dt=1/a.parquet"}) {
    lake.store->Put(key, "not ours");
  }
  lake.clock->Advance(absl::Hours(6 * 24));
  EXPECT_EQ(Checked(sink->Vacuum({})).files, 0);
  EXPECT_ERROR(sink->Vacuum({.retain = absl::Hours(1)}), kInvalidArgument, "--force");

  // The checkpoint that these bring no longer has the removal.
  lake.clock->Advance(absl::Hours(2 * 24));
  for (int commit = 3; commit <= 10; ++commit) ASSERT_OK(lake.Commit(*sink, commit, {}));
  EXPECT_EQ(Checked(sink->Vacuum({.retain = absl::Hours(9 * 24)})).files, 0);
  const Names before = lake.Keys("");
  EXPECT_EQ(Checked(sink->Vacuum({.dry_run = true})).keys, replaced);
  EXPECT_EQ(lake.Keys(""), before);
  EXPECT_EQ(Checked(sink->Vacuum({})).keys, replaced);
  EXPECT_ERROR(lake.store->Stat(replaced[0]), kNotFound);
  EXPECT_EQ(lake.Values(), Names{"new"});
}

}  // namespace
}  // namespace partingest::testing
