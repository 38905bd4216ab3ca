#include <fstream>
#include <sstream>

#include "adapters/iceberg/lake.h"
#include "adapters/lake/sink_by_name.h"
#include "gmock/gmock.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Json = nlohmann::json;

const SinkUnderTest kIceberg([] {
  return StorageOfLakes([](const std::string& name) { return std::make_shared<Lake>(name); });
});
INSTANTIATE_TEST_SUITE_P(Iceberg, SinkCommitConformance, ::testing::Values(kIceberg));
INSTANTIATE_TEST_SUITE_P(Iceberg, SinkConformance, ::testing::Values(kIceberg));
INSTANTIATE_TEST_SUITE_P(Iceberg, SinkUpkeepConformance, ::testing::Values(kIceberg));

std::vector<ProbeRow> TenRows() {
  std::vector<ProbeRow> rows(10);
  for (int i = 0; i < 10; ++i) rows[i] = {std::to_string(i), "old", "k", i + 1};
  return rows;
}

TEST(IcebergDeletes, AFileKeepsOneFileOfDeletesUntilCompactionFoldsItIn) {
  const Lake lake;
  const auto sink = lake.Connect();
  ASSERT_OK(lake.Commit(*sink, 1, TenRows()));
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK(lake.Commit(*sink, i + 2, {{std::to_string(i), "new", "l", 1, 1}}));
    EXPECT_EQ(lake.Total("delete-files"), 1);
    EXPECT_EQ(lake.Total("position-deletes"), i + 1);
    EXPECT_EQ(lake.Total("records"), 11 + i);
  }
  const Names values = lake.Values();
  EXPECT_EQ(std::ranges::count(values, "new"), 3);
  EXPECT_EQ(values.size(), 10);
  ASSERT_OK(sink->Vacuum(kVacuumAll));
  EXPECT_EQ(lake.Keys("data/").size(), 5);
  EXPECT_EQ(lake.Values(), values);

  ASSERT_OK(sink->Compact({}));
  ASSERT_OK(sink->Vacuum(kVacuumAll));
  EXPECT_EQ(lake.Total("delete-files"), 0);
  EXPECT_EQ(lake.Total("files-size"), lake.Bytes("data/"));
  EXPECT_EQ(lake.Keys("data/").size(), 1);
  EXPECT_EQ(lake.Values(), values);
}

// An hourly partition of one row, that many hours after SinkProbe::kTime.
StoredChange HourOf(const TableSpec& table, int hour, int64_t commit = 1) {
  const absl::Time time = SinkProbe::kTime + absl::Hours(hour);
  StoredChange change(table, "s", absl::FormatTime("%Y-%m-%dT%H", time, absl::UTCTimeZone()),
                      commit);
  StoredRow row = RowOnDay(0, std::to_string(hour), "v", change.partition + "/k", 1);
  row.time = time;
  change.Add(row);
  return change;
}

struct RoutineCost {
  int requests = 0;
  size_t bytes = 0;
};

// Of 16 runs, each a new process that brings one hour.
RoutineCost RoutineRuns(const Lake& lake, int first_hour) {
  std::mutex mutex;
  RoutineCost cost;
  const auto count = [&](const Call& call) {
    const std::scoped_lock lock(mutex);
    cost.requests += call.moment == Call::kBefore ? 1 : 0;
    if (call.moment == Call::kAfter && call.operation != "ObjectStore::Stat") {
      cost.bytes += lake.store->Stat(call.subject).value_or(ObjectInfo()).size;
    }
    return absl::OkStatus();
  };
  for (int hour = first_hour; hour < first_hour + 16; ++hour) {
    const auto sink = lake.Connect(count, /*compact_after=*/16);
    EXPECT_OK(sink->Open(lake.table, /*create=*/false));
    EXPECT_OK(HourOf(lake.table, hour).CommitTo(*sink));
  }
  return cost;
}

TEST(IcebergHistory, ARoutineRunCostsTheSameAfter50000PartitionsAsAfter5000) {
  for (const Mode mode : {Mode::kMerge, Mode::kAppend}) {
    const Lake lake(mode);
    const auto sink = lake.Connect();
    const auto load = [&](int hour, int end, int together) {
      while (hour < end) {
        std::vector<StoredChange> changes;
        for (int i = 0; i < together && hour < end; ++i, ++hour)
          changes.push_back(HourOf(lake.table, hour, 1 + (hour * 7919 % 13)));
        ASSERT_OK(CommitAll(*sink, changes));
      }
    };
    load(0, 5000, 40);
    const RoutineCost early = RoutineRuns(lake, 5000);
    load(5016, 50'000, 1000);
    const RoutineCost late = RoutineRuns(lake, 50'000);
    EXPECT_LE(late.requests, early.requests * 1.15);
    EXPECT_LE(late.bytes, early.bytes * 1.3);
    EXPECT_LT(lake.Text(lake.MetadataKey()).size(), 150'000);
    EXPECT_LE(lake.Metadata()["snapshots"].size(), 120);
    EXPECT_EQ(lake.Total("records"), 50'016);
    EXPECT_EQ(Checked(lake.Connect()->Mark(lake.table, "s", HourOf(lake.table, 20'001).partition)),
              2 * (1 + (20'001 * 7919 % 13)));
  }
}

TEST(IcebergHistory, VacuumKeepsAFileForTheRetentionThoughItsSnapshotsHaveExpired) {
  const Lake lake(Mode::kReplace);
  const auto sink = lake.Connect();
  ASSERT_OK(lake.Commit(*sink, 1, {{"a", "old"}}));
  const Names old = lake.Keys("data/");
  const Names earlier = lake.Keys("metadata/");
  ASSERT_OK(lake.Commit(*sink, 2, {{"a", "new"}}));
  for (const std::string& key : lake.Keys("metadata/")) {
    if (std::ranges::count(earlier, key) == 0)
      lake.store->Put(key, lake.Text(key), lake.clock->Now());
  }
  for (int commit = 1; commit <= 125; ++commit) ASSERT_OK(lake.Commit(*sink, commit, {}, "x"));
  ASSERT_GT(lake.Metadata()["snapshots"][0]["sequence-number"], 2);

  lake.clock->Advance(absl::Hours(6 * 24));
  EXPECT_EQ(Checked(sink->Vacuum({})).files, 0);
  lake.clock->Advance(absl::Hours(2 * 24));
  EXPECT_EQ(Checked(sink->Vacuum({})).keys, old);
  // Each vacuum has made one, and the last commit's was current until two days ago.
  EXPECT_EQ(lake.Metadata()["snapshots"].size(), 3);
  EXPECT_THAT(lake.Values(), ElementsAre("new"));
}

TEST(IcebergHistory, ATagKeepsItsSnapshotAndFiles) {
  const Lake lake(Mode::kReplace);
  ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "old"}}));
  lake.Edit([](Json& it) {
    it["refs"]["audit"] = {{"type", "tag"}, {"snapshot-id", it["current-snapshot-id"]}};
  });
  ASSERT_OK(lake.Commit(*lake.Connect(), 2, {{"a", "new"}}));
  EXPECT_EQ(Checked(lake.Connect()->Vacuum(kVacuumAll)).files, 0);
  lake.Edit([](Json& it) { it["refs"].erase("audit"); });
  EXPECT_EQ(Checked(lake.Connect()->Vacuum(kVacuumAll)).files, 1);
}

// Another engine's snapshot, with the files of the current one.
void AddSnapshot(Json& metadata, int64_t id, const Json& summary) {
  Json snapshot = metadata["snapshots"].back();
  metadata["last-sequence-number"] = metadata["last-sequence-number"].get<int64_t>() + 1;
  snapshot.update({{"snapshot-id", id},
                   {"parent-snapshot-id", metadata["current-snapshot-id"]},
                   {"sequence-number", metadata["last-sequence-number"]},
                   {"summary", summary}});
  metadata["snapshots"].push_back(snapshot);
  metadata["current-snapshot-id"] = id;
}

TEST(IcebergHistory, CommitsKeepWhatTheBranchAsksForAndDropUnusedSchemas) {
  Lake lake;
  ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "a"}}));
  lake.Edit([](Json& it) {
    const Json current = it["current-snapshot-id"];
    AddSnapshot(it, 7, Json::object());  // It is only staged.
    it["current-snapshot-id"] = current;
    it["refs"]["main"]["min-snapshots-to-keep"] = 3;
  });
  const auto sink = lake.Connect();
  for (int commit = 2; commit <= 24; ++commit) {
    lake.table.columns.push_back({fmt::format("c{}", commit)});
    ASSERT_OK(sink->Open(lake.table, /*create=*/false));
    ASSERT_OK(lake.Commit(*sink, commit, {}));
  }
  const Json metadata = lake.Metadata();
  EXPECT_EQ(metadata["snapshots"][0]["snapshot-id"], 7);
  EXPECT_EQ(metadata["snapshots"].size(), 4);
  EXPECT_LE(metadata["schemas"].size(), 6);
  EXPECT_THAT(lake.Values(), ElementsAre("a"));
}

Names NotesOf(const Lake& lake, int64_t first = 0) {
  Names notes;
  EXPECT_OK(lake.Connect()->ReadNotes(lake.table, first, [&](std::string_view note) {
    notes.emplace_back(note);
    return absl::OkStatus();
  }));
  return notes;
}

TEST(IcebergNotes, TheyAreInTheMetadataUntilTheyOutgrowIt) {
  const Lake lake;
  const std::string large(200'000, 'x');
  // A small one takes the number while this one stores its file.
  const auto overtaken = lake.Connect([&](const Call& call) {
    if (call.moment != Call::kAfter || !call.subject.starts_with("_partingest/"))
      return absl::OkStatus();
    return lake.Connect()->AddNote(lake.table, 0, "first");
  });
  EXPECT_EQ(overtaken->AddNote(lake.table, 0, large + "lost").code(), absl::StatusCode::kAborted);
  ASSERT_OK(lake.Connect()->AddNote(lake.table, 1, "second"));
  const Names orphans = lake.Keys("_partingest/");
  ASSERT_EQ(orphans.size(), 1);
  EXPECT_THAT(NotesOf(lake), ElementsAre("first", "second"));

  ASSERT_OK(lake.Connect()->AddNote(lake.table, 2, large));
  ASSERT_OK(lake.Connect()->AddNote(lake.table, 3, "last"));
  EXPECT_EQ(lake.Keys("_partingest/").size(), 3);
  EXPECT_TRUE(NotesOf(lake, 1) == (Names{"second", large, "last"}));
  EXPECT_THAT(NotesOf(lake, 3), ElementsAre("last"));
}

TEST(IcebergHistory, ARollbackOrReplaceIsNoticedAndAnExpiryIsNot) {
  const Json optimised = {{"operation", "replace"},
                          {"deleted-data-files", "2"},
                          {"total-records", "2"},
                          {"added-records", "2"}};
  const Json filled = {{"operation", "append"}, {"total-records", "2"}, {"added-records", "2"}};
  const auto roll_back = [](Json& it) {
    it["current-snapshot-id"] = it["snapshots"][0]["snapshot-id"];
  };
  const auto expire = [](Json& it) { it["snapshots"] = Json::array({it["snapshots"].back()}); };
  const auto orphan = [](Json& it) { it["snapshots"].back().erase("parent-snapshot-id"); };
  const auto optimise = [&](Json& it) { AddSnapshot(it, it["last-sequence-number"], optimised); };
  const auto fill = [&](Json& it) { AddSnapshot(it, 99, filled); };
  const auto empty = [](Json& it) { it["current-snapshot-id"] = -1; };
  const auto expire_first = [](Json& it) { it["snapshots"].erase(0); };
  const std::vector<std::pair<bool, std::vector<std::function<void(Json&)>>>> stories = {
      {true, {roll_back}},
      {true, {roll_back, optimise}},
      {true, {roll_back, optimise, expire_first}},
      {true, {empty}},
      {true, {fill, orphan}},
      {true, {fill, orphan, expire}},
      {false, {optimise}},
      {false, {optimise, expire}},
      {false, {optimise, optimise, expire}},
      {false, {optimise, expire, orphan}}};
  for (size_t i = 0; i < stories.size(); ++i) {
    SCOPED_TRACE(i);
    const Lake lake;
    ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "a"}}));
    ASSERT_OK(lake.Commit(*lake.Connect(), 2, {{"b", "b"}}));
    const std::string identity = Checked(lake.Connect()->Open(lake.table, /*create=*/false));
    for (const auto& edit : stories[i].second) lake.Edit(edit);
    const auto sink = lake.Connect();
    if (stories[i].first) {
      EXPECT_THAT(sink->Open(lake.table, /*create=*/false).status().message(),
                  HasSubstr("reset --force"));
      EXPECT_EQ(lake.Commit(*sink, 3, {{"c", "c"}}).code(), absl::StatusCode::kFailedPrecondition);
      EXPECT_EQ(sink->Vacuum(kVacuumAll).status().code(), absl::StatusCode::kFailedPrecondition);
    }
    EXPECT_EQ(Checked(sink->Open(lake.table, /*create=*/true)) != identity, stories[i].first);
    EXPECT_EQ(Checked(sink->Mark(lake.table, "s", "d")), 4);
    EXPECT_OK(lake.Commit(*sink, 3, {{"c", "c"}}));
  }
}

TEST(IcebergTable, WhatItCannotHonourIsRefusedByName) {
  const auto field = [](Json& it) -> Json& { return it["schemas"][0]["fields"][0]; };
  const std::map<std::string, std::function<void(Json&)>> edits = {
      {"format-version 3", [](Json& it) { it["format-version"] = 3; }},
      {"upgrade partingest", [](Json& it) { it["properties"]["partingest.format"] = "2"; }},
      {"not made by partingest", [](Json& it) { it["properties"].erase("partingest.format"); }},
      {"partitioned by dt alone",
       [](Json& it) { it["partition-specs"][0]["fields"][0]["transform"] = "month"; }},
      {"partition spec 0",
       [](Json& it) { it["partition-specs"][0]["spec-id"] = it["default-spec-id"] = 1; }},
      {"requires the column v", [&](Json& it) { field(it)["required"] = true; }},
      {"the type \"uuid\"", [&](Json& it) { field(it)["type"] = "uuid"; }},
      {"lost its column _id", [](Json& it) { it["schemas"][0]["fields"].erase(1); }},
      {"holds its marks, is damaged", [](Json& it) {
         for (const auto& [name, value] : it["properties"].items()) {
           if (name.starts_with("partingest.counters.")) value = "AAAA";
         }
       }}};
  for (const auto& [words, edit] : edits) {
    const Lake lake;
    ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "a"}}));
    lake.Edit(edit);
    EXPECT_THAT(lake.Commit(*lake.Connect(), 2, {{"b", "b"}}).message(), HasSubstr(words));
    EXPECT_EQ(lake.Keys("data/").size(), 1);
  }
}

TEST(IcebergTable, DamagedMetadataIsNeverTakenForFewerRows) {
  const Lake lake;
  ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "a"}}));
  int files = 0;
  for (const std::string& key : lake.Keys("metadata/")) {
    if (!key.ends_with(".avro") && key != lake.MetadataKey()) continue;
    ++files;
    const std::string whole = lake.Text(key);
    // An Avro file may end after any block, and so after its header.
    const size_t header =
        std::min(whole.find(whole.substr(whole.size() - 16)) + 16, whole.size() - 2);
    for (const size_t size : {size_t{0}, size_t{100}, header, whole.size() - 1}) {
      SCOPED_TRACE(fmt::format("{} of {}", size, key));
      lake.store->Put(key, whole.substr(0, size));
      EXPECT_EQ(lake.Commit(*lake.Connect(), 2, {{"a", "b"}}).code(), absl::StatusCode::kDataLoss);
      EXPECT_EQ(lake.Connect()->Vacuum(kVacuumAll).status().code(), absl::StatusCode::kDataLoss);
    }
    lake.store->Put(key, whole);
  }
  EXPECT_EQ(files, 3);
  EXPECT_THAT(lake.Values(), ElementsAre("a"));
}

TEST(IcebergTable, ItIsNotMadeOverAnotherThatTheCatalogHasLost) {
  const Lake lake;
  ASSERT_OK(lake.Commit(*lake.Connect(), 1, {{"a", "a"}}));
  std::filesystem::remove(lake.folder->path("catalog.db"));
  EXPECT_THAT(lake.Connect()->Open(lake.table, /*create=*/true).status().message(),
              HasSubstr("that catalog.db lacks"));
}

// A new version of the format adds a folder, and the earlier ones never change:
//
//   PARTINGEST_STORE_AS=VERSION iceberg_test --gtest_filter=IcebergStored.*
TEST(IcebergStored, EachVersionOpensAndCarriesOn) {
  namespace fs = std::filesystem;
  if (const std::string version = EnvironmentVariable("PARTINGEST_STORE_AS"); !version.empty()) {
    const Lake lake;
    ASSERT_OK(lake.Commit(*lake.Connect(), 1, TenRows()));
    ASSERT_OK(lake.Commit(*lake.Connect(), 2, {{"0", "new", "l", 1, 1}}));
    ASSERT_OK(lake.Connect()->AddNote(lake.table, 0, "note"));
    for (const std::string& key : lake.Keys("")) lake.folder->Write("table/" + key, lake.Text(key));
    fs::copy(lake.folder->path(), fs::path(STORED_FOLDER) / version, fs::copy_options::recursive);
  }
  int versions = 0;
  for (const fs::path& stored : fs::directory_iterator(STORED_FOLDER)) {
    ++versions;
    const Lake lake("events");
    fs::copy(stored / "catalog.db", lake.folder->path());
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(stored / "table")) {
      if (!file.is_regular_file()) continue;
      lake.store->Put(fs::relative(file, stored / "table"),
                      (std::ostringstream() << std::ifstream(file.path()).rdbuf()).str());
    }
    const auto sink = lake.Connect();
    EXPECT_EQ(Checked(sink->Mark(lake.table, "s", "d")), 4);
    EXPECT_THAT(NotesOf(lake), ElementsAre("note"));
    StoredChange change = SinkProbe::Make(lake.table, 3, {{"1", "new", "m", 1, 1}});
    change.notes = 1;
    ASSERT_OK(change.CommitTo(*sink));
    Names expected(10, "old");
    expected[0] = expected[1] = "new";
    EXPECT_EQ(lake.Values(), expected);
  }
  EXPECT_GT(versions, 0);
}

}  // namespace
}  // namespace partingest::testing
