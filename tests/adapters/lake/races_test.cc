// Something happens before or after each single request to the store, and no row is lost or
// doubled. Each format's test program has these, with its own lake.h.

#include <functional>

#include "lake.h"

namespace partingest::testing {
namespace {

// Three files, and in Delta one commit short of a checkpoint.
Lake LakeToDisturb(size_t kind) {
  Lake lake = KindsOfLake()[kind]({.unordered = true});
  const auto sink = lake.Connect();
  for (int64_t commit = 1; commit <= 6; ++commit) EXPECT_OK(lake.Commit(*sink, commit, {}, "x"));
  EXPECT_OK(lake.Commit(*sink, 1, {{"a", "a-old"}, {"b", "b-old", "k", 2}, {"x", "x", "x"}}));
  EXPECT_OK(lake.Commit(*sink, 1, {{"y", "y", "y"}}, "y"));
  EXPECT_OK(lake.Commit(*sink, 1, {{"z", "z", "z"}}, "z"));
  return lake;
}

absl::Status Correct(const Lake& lake, Sink& sink) {
  return lake.Commit(sink, 2, {{"a", "a-new"}, {"c", "c-new", "k", 2}});
}

Names Uncorrected() { return {"a-old", "b-old", "x", "y", "z"}; }

Names Corrected(const Lake& lake) {
  if (lake.table.mode == Mode::kMerge) return {"a-new", "b-old", "c-new", "x", "y", "z"};
  return {"a-new", "c-new", "x", "y", "z"};
}

// Runs `story` again and again with a sink whose first, second ... request meets `event`.
void AtEachRequest(const std::function<absl::Status(const Lake&)>& event,
                   const std::function<void(const Lake&, LakeSink&)>& story, bool lasts = false) {
  for (size_t kind = 0; kind < KindsOfLake().size(); ++kind) {
    int index = 0;
    for (bool met = true; met && !::testing::Test::HasFailure(); ++index) {
      SCOPED_TRACE(fmt::format("kind {}, request {}", kind, index));
      const Lake lake = LakeToDisturb(kind);
      int calls = 0;
      met = false;
      const auto sink = lake.Connect([&](const Call& call) {
        // Around a read, the two moments are those of its neighbours.
        if (call.moment == Call::kAfter && call.operation != "ObjectStore::PutIfAbsent") {
          return absl::OkStatus();
        }
        const bool now = calls++ == index || (met && lasts);
        met |= now;
        return now ? event(lake) : absl::OkStatus();
      });
      story(lake, *sink);
    }
    EXPECT_GT(index, 20);
  }
}

TEST(LakeRaces, ALostRequestOrAnswerIsRepeatedOrRecognised) {
  AtEachRequest([](const Lake&) { return absl::UnavailableError("connection reset"); },
                [](const Lake& lake, Sink& sink) {
                  EXPECT_OK(Correct(lake, sink));
                  EXPECT_EQ(lake.Values(), Corrected(lake));
                });
}

TEST(LakeRaces, ACrashLeavesTheOldRowsOrTheNewAndTheMarkSaysWhich) {
  AtEachRequest([](const Lake&) { return absl::InternalError("crashed"); },
                [](const Lake& lake, Sink& sink) {
                  const bool succeeded = Correct(lake, sink).ok();
                  const int64_t mark = Checked(lake.Connect()->Fence(lake.table, "s", "d", 2));
                  EXPECT_TRUE(mark == 4 || !succeeded);
                  EXPECT_OK(lake.Connect()->Vacuum(kVacuumAll));
                  EXPECT_EQ(lake.Values(), mark == 4 ? Corrected(lake) : Uncorrected());
                },
                /*lasts=*/true);
}

TEST(LakeRaces, AClientThatRepeatsAPutByItselfLosesNothing) {
  const Lake lake = LakeToDisturb(0);
  const auto sink = lake.Connect([](const Call& call) {
    const bool repeats =
        call.operation == "ObjectStore::PutIfAbsent" && call.moment == Call::kAfter;
    return repeats ? absl::AlreadyExistsError("the key exists") : absl::OkStatus();
  });
  EXPECT_OK(Correct(lake, *sink));
  EXPECT_EQ(lake.Values(), Corrected(lake));
}

TEST(LakeRaces, AFenceStopsACommitInFlightOrSeesIt) {
  int64_t mark = 4;
  AtEachRequest(
      [&](const Lake& lake) {
        mark = Checked(lake.Connect()->Fence(lake.table, "s", "d", 2));
        return absl::OkStatus();
      },
      [&](const Lake& lake, Sink& sink) {
        mark = 4;
        const absl::Status status = Correct(lake, sink);
        EXPECT_EQ(status.code(), mark == 4 ? absl::StatusCode::kOk : absl::StatusCode::kAborted);
        EXPECT_EQ(lake.Values(), mark == 4 ? Corrected(lake) : Uncorrected());
      });
}

TEST(LakeRaces, ACommitOutlivesCompactionAndTheHarshestVacuum) {
  for (const bool compacts : {false, true}) {
    AtEachRequest(
        [&](const Lake& lake) {
          if (compacts) PARTINGEST_RETURN_IF_ERROR(lake.Connect()->Compact({}).status());
          EXPECT_OK(lake.Connect()->Vacuum(kVacuumAll));
          return absl::OkStatus();
        },
        [](const Lake& lake, Sink& sink) {
          EXPECT_OK(Correct(lake, sink));
          EXPECT_EQ(lake.Values(), Corrected(lake));
        });
  }
}

TEST(LakeRaces, CompactionAndVacuumOutliveACommit) {
  AtEachRequest([](const Lake& lake) { return Correct(lake, *lake.Connect()); },
                [](const Lake& lake, LakeSink& sink) {
                  EXPECT_OK(sink.Compact({}));
                  EXPECT_OK(sink.Vacuum(kVacuumAll));
                  EXPECT_OK(Correct(lake, *lake.Connect()));
                  EXPECT_EQ(lake.Values(), Corrected(lake));
                });
}

TEST(LakeRaces, TwoCompactionsDoubleNothing) {
  AtEachRequest(
      [](const Lake& lake) {
        EXPECT_OK(lake.Connect()->Compact({}));
        return lake.Connect()->Vacuum(kVacuumAll).status();
      },
      [](const Lake& lake, LakeSink& sink) {
        EXPECT_EQ(Checked(sink.Compact({})).files_after, 1);
        EXPECT_EQ(lake.Values(), Uncorrected());
      });
}

TEST(LakeRaces, TwoPartitionsThatMergeOneNewIdKeepTheHigherRow) {
  for (const int64_t rank : {-1, 1}) {
    const auto rival = [rank](const Lake& lake) {
      return lake.Commit(*lake.Connect(), 1, {{"c", "c-rival", "r", 1, rank}}, "r");
    };
    AtEachRequest(rival, [&](const Lake& lake, Sink& sink) {
      EXPECT_OK(Correct(lake, sink));
      EXPECT_OK(rival(lake));
      Names expected = Corrected(lake);
      if (lake.table.mode == Mode::kAppend) {
        expected.insert(expected.begin() + 2, "c-rival");
      } else if (rank > 0) {
        expected[2] = "c-rival";
      }
      EXPECT_EQ(lake.Values(), expected);
    });
  }
}

TEST(LakeRaces, ASharedCommitLandsWholeOrNotAtAllWhateverBecomesOfOneChange) {
  const auto changes = [](const Lake& lake) {
    return std::vector{SinkProbe::Make(lake.table, 2, {{"a", "a-new"}, {"c", "c-new", "k", 2}}),
                       SinkProbe::Make(lake.table, 1, {{"w", "zw", "w"}}, "w")};
  };
  AtEachRequest(
      [](const Lake& lake) { return lake.Connect()->Fence(lake.table, "s", "w", 1).status(); },
      [&](const Lake& lake, Sink& sink) {
        const absl::Status status = CommitAll(sink, changes(lake));
        const bool landed = Checked(lake.Connect()->Mark(lake.table, "s", "w")) == 2;
        EXPECT_EQ(status.code(), landed ? absl::StatusCode::kOk : absl::StatusCode::kAborted);
        Names expected = landed ? Corrected(lake) : Uncorrected();
        if (landed) expected.emplace_back("zw");
        EXPECT_EQ(lake.Values(), expected);
      });
  AtEachRequest([](const Lake& lake) { return Correct(lake, *lake.Connect()); },
                [&](const Lake& lake, Sink& sink) {
                  EXPECT_OK(CommitAll(sink, changes(lake)));
                  Names expected = Corrected(lake);
                  expected.emplace_back("zw");
                  EXPECT_EQ(lake.Values(), expected);
                });
}

TEST(LakeRaces, TwoCommitsThatReplaceRowsOfOneFileKeepBothChanges) {
  const auto rival = [](const Lake& lake) {
    return lake.Commit(*lake.Connect(), 1, {{"x", "x-new", "x", 1, 1}}, "r");
  };
  AtEachRequest(rival, [&](const Lake& lake, Sink& sink) {
    EXPECT_OK(Correct(lake, sink));
    EXPECT_OK(rival(lake));
    Names expected = Corrected(lake);
    expected.insert(expected.end() - 2, "x-new");
    if (lake.table.mode == Mode::kMerge) std::erase(expected, "x");
    EXPECT_EQ(lake.Values(), expected);
  });
}

}  // namespace
}  // namespace partingest::testing
