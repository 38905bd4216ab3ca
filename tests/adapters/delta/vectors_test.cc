// Deletion vectors: ours, and other engines'.

#include <random>
#include <sstream>

#include "adapters/delta/lake.h"
#include "nlohmann/json.hpp"

namespace partingest::testing {
namespace {

constexpr const char* kVectors = "deletion_vector_";

// Rows "00" to "29" in one file, at version 1.
Lake LakeOfThirty(bool vectors = true) {
  Lake lake(Mode::kMerge, {}, {.deletion_vectors = vectors});
  std::vector<ProbeRow> rows;
  rows.reserve(30);
  for (int i = 0; i < 30; ++i) {
    rows.push_back({fmt::format("{:02}", i), fmt::format("old-{:02}", i), "k", i + 1});
  }
  EXPECT_OK(lake.Commit(*lake.Connect(), 1, rows));
  return lake;
}

absl::Status Update(const Lake& lake, int commit, const Names& ids) {
  std::vector<ProbeRow> rows;
  for (const std::string& id : ids)
    rows.push_back({id, "new-" + id, "k", std::ssize(rows) + 1, commit});
  return lake.Commit(*lake.Connect(), commit, rows);
}

// The bodies of a version's actions of one kind.
std::vector<nlohmann::json> BodiesIn(const Lake& lake, int version, const char* kind) {
  std::vector<nlohmann::json> bodies;
  std::istringstream lines(lake.Text(Lake::CommitKey(version)));
  for (std::string line; std::getline(lines, line);) {
    if (const auto action = nlohmann::json::parse(line); action.contains(kind))
      bodies.push_back(action[kind]);
  }
  return bodies;
}

// As another engine would, at version 2.
void AttachVector(const Lake& lake, const nlohmann::json& vector) {
  nlohmann::json add = BodiesIn(lake, 1, "add").at(0);
  const nlohmann::json remove = {{"remove", {{"path", add["path"]}}}};
  add["deletionVector"] = vector;
  lake.store->Put(Lake::CommitKey(2), nlohmann::json{{"add", add}}.dump() + "\n" + remove.dump());
}

absl::Status ReadEveryRow(const Lake& lake) {
  return lake.Connect()->Read(lake.table, {}, [](const Row&) { return absl::OkStatus(); });
}

TEST(DeltaVectors, AFileThatLosesARowStaysAndItsVectorGrows) {
  const Lake lake = LakeOfThirty();
  ASSERT_OK(Update(lake, 2, {"03"}));
  ASSERT_OK(Update(lake, 3, {"07", "29"}));
  EXPECT_EQ(lake.Keys("dt=").size(), 3U);
  const nlohmann::json before = BodiesIn(lake, 2, "add").at(0);
  const nlohmann::json after = BodiesIn(lake, 3, "add").at(0);
  EXPECT_EQ(after["path"], BodiesIn(lake, 1, "add").at(0)["path"]);
  EXPECT_EQ(BodiesIn(lake, 3, "remove").at(0)["deletionVector"], before["deletionVector"]);
  EXPECT_EQ(after["deletionVector"]["cardinality"], 3);
  const auto stats = nlohmann::json::parse(after["stats"].get<std::string>());
  EXPECT_EQ(stats["numRecords"], 30);
  EXPECT_EQ(stats["tightBounds"], false);
  EXPECT_EQ(stats["maxValues"]["_id"], "29");
  const Names values = lake.Values();
  EXPECT_EQ(values.size(), 30U);
  EXPECT_EQ(Names(values.begin(), values.begin() + 4),
            (Names{"new-03", "new-07", "new-29", "old-00"}));
}

TEST(DeltaVectors, TheyOutlastCheckpointsAndVacuumUntilCompactionFoldsThemIn) {
  const Lake lake = LakeOfThirty();
  for (int commit = 2; commit <= 12; ++commit)
    ASSERT_OK(Update(lake, commit, {fmt::format("{:02}", commit)}));
  const Names values = lake.Values();
  EXPECT_EQ(values.size(), 30U);
  EXPECT_EQ(Checked(lake.Connect()->Vacuum({})).files, 0);
  EXPECT_EQ(Checked(lake.Connect()->Vacuum(kVacuumAll)).files, 10);
  EXPECT_EQ(lake.Keys(kVectors).size(), 1U);
  EXPECT_EQ(lake.Values(), values);
  EXPECT_EQ(Checked(lake.Connect()->Compact({})).files_after, 1);
  ASSERT_OK(lake.Connect()->Vacuum(kVacuumAll));
  EXPECT_EQ(lake.Keys(kVectors), Names{});
  EXPECT_EQ(lake.Values(), values);
}

TEST(DeltaVectors, AFileThatHasLostHalfItsRowsIsWrittenAgain) {
  const Lake lake = LakeOfThirty();
  Names ids;
  for (int i = 10; i < 24; ++i) ids.push_back(std::to_string(i));
  ASSERT_OK(Update(lake, 2, ids));
  EXPECT_TRUE(BodiesIn(lake, 2, "add").at(0).contains("deletionVector"));
  ASSERT_OK(Update(lake, 3, {"00"}));
  for (const auto& add : BodiesIn(lake, 3, "add")) EXPECT_FALSE(add.contains("deletionVector"));
  EXPECT_EQ(lake.Values().size(), 30U);
}

TEST(DeltaVectors, AnErasureLeavesNoHiddenRowBehind) {
  const Lake lake = LakeOfThirty();
  ASSERT_OK(Update(lake, 2, {"29"}));
  const auto sink = lake.Connect();
  EXPECT_EQ(
      Checked(sink->RemoveRows(lake.table, {}, [](const Row& row) { return row.id == "29"; })), 1);
  ASSERT_OK(sink->PurgeRemoved(lake.table));
  ASSERT_OK(sink->Vacuum(kVacuumAll));
  EXPECT_EQ(lake.Values().size(), 29U);
  // The last row's value would be in its file's statistics.
  for (const std::string& key : lake.Keys("dt="))
    EXPECT_EQ(lake.Text(key).find("old-29"), std::string::npos);
}

TEST(DeltaVectors, OpenTurnsThemOnOnceAndAWriterWithoutTheOptionFoldsThemIn) {
  Lake lake = LakeOfThirty(/*vectors=*/false);
  lake.delta.deletion_vectors = true;
  ASSERT_OK(Update(lake, 2, {"01"}));
  EXPECT_EQ(lake.Keys(kVectors), Names{});
  for (int i = 0; i < 2; ++i) ASSERT_OK(lake.Connect()->Open(lake.table, /*create=*/false));
  EXPECT_EQ(lake.Version(), 3);
  EXPECT_EQ(BodiesIn(lake, 3, "protocol").at(0), nlohmann::json::parse(R"({
      "minReaderVersion": 3, "readerFeatures": ["deletionVectors"],
      "minWriterVersion": 7, "writerFeatures": ["appendOnly", "invariants", "deletionVectors"]})"));
  ASSERT_OK(Update(lake, 3, {"02"}));
  lake.delta.deletion_vectors = false;
  ASSERT_OK(Update(lake, 4, {"03"}));
  EXPECT_EQ(lake.Keys(kVectors).size(), 1U);
  EXPECT_EQ(lake.Values().size(), 30U);
}

TEST(DeltaVectors, AnInlineVectorIsRead) {
  const Lake lake = LakeOfThirty();
  // Rows 3, 4, 7, 11, 18 and 29.
  AttachVector(lake, {{"storageType", "i"},
                      {"pathOrInlineDv", "^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"},
                      {"sizeInBytes", 44},
                      {"cardinality", 6}});
  const Names values = lake.Values();
  EXPECT_EQ(values.size(), 24U);
  EXPECT_EQ(Names(values.begin() + 2, values.begin() + 6),
            (Names{"old-02", "old-05", "old-06", "old-08"}));
}

TEST(DeltaVectors, AVectorInAFolderIsReadByEitherPathAndDamageIsReported) {
  const Lake ours = LakeOfThirty();
  ASSERT_OK(Update(ours, 2, {"05"}));
  const std::string name = ours.Keys(kVectors).at(0);
  const nlohmann::json vector = BodiesIn(ours, 2, "add").at(0)["deletionVector"];
  const auto with = [&](const nlohmann::json& changes, const std::string& bytes) {
    Lake lake = LakeOfThirty();
    lake.store->Put("ab/" + name, bytes);
    nlohmann::json changed = vector;
    changed["pathOrInlineDv"] = "ab" + vector["pathOrInlineDv"].get<std::string>();
    changed.update(changes);
    AttachVector(lake, changed);
    return lake;
  };
  const nlohmann::json same = nlohmann::json::object();
  std::string bytes = ours.Text(name);
  EXPECT_EQ(with(same, bytes).Values().size(), 29U);
  EXPECT_EQ(with({{"storageType", "p"}, {"pathOrInlineDv", "s3://lake/t/ab/" + name}}, bytes)
                .Values()
                .size(),
            29U);
  EXPECT_ERROR(ReadEveryRow(with({{"cardinality", 2}}, bytes)), kDataLoss, "count");
  EXPECT_ERROR(ReadEveryRow(with({{"sizeInBytes", -1}}, bytes)), kDataLoss, "beyond the end");
  EXPECT_ERROR(ReadEveryRow(with({{"pathOrInlineDv", "short"}}, bytes)), kDataLoss, "place");
  EXPECT_ERROR(ReadEveryRow(with({{"pathOrInlineDv", vector["pathOrInlineDv"]}}, bytes)), kDataLoss,
               "missing");
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_ERROR(ReadEveryRow(with(same, bytes)), kDataLoss, "checksum");
}

TEST(DeltaVectors, WithoutThemARunIsWarnedOnceThatUpdatesRewriteFarMoreThanTheyBring) {
  for (const bool vectors : {false, true}) {
    Lake lake(Mode::kMerge, {}, {.deletion_vectors = vectors});
    Names warnings;
    lake.table.log = [&](const LogEvent& event) {
      warnings.push_back(event.fields.begin()->second);
    };
    std::mt19937 random(1);
    std::vector<ProbeRow> rows;
    for (int i = 0; i < 50; ++i) {
      std::string value(100'000, ' ');
      for (char& c : value) c = static_cast<char>('0' + (random() % 64));
      rows.push_back({std::to_string(i), value, "k", i + 1});
    }
    const auto sink = lake.Connect();
    ASSERT_OK(lake.Commit(*sink, 1, rows));
    const size_t loaded = lake.Bytes("");
    for (const int commit : {2, 3}) {
      ASSERT_OK(lake.Commit(*sink, commit, {{std::to_string(commit), "new", "k", 1, commit}}));
    }
    const size_t written = lake.Bytes("") - loaded;
    EXPECT_TRUE(vectors ? written < loaded / 100 : written > loaded) << written;
    ASSERT_EQ(warnings.size(), vectors ? 0U : 1U);
    for (const std::string& text : warnings)
      EXPECT_NE(text.find("sink.options.deletion_vectors"), std::string::npos);
  }
}

}  // namespace
}  // namespace partingest::testing
