// PARTINGEST_SIMULATION_SEEDS sets how many random stories each shape of table gets, and
// PARTINGEST_SIMULATION_FIRST_SEED where they start, so that one can be played again.

#include <functional>
#include <map>
#include <string>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "simulation/fixture.h"
#include "simulation/random_story.h"
#include "simulation/world.h"

namespace partingest::simulation {

namespace {

using testing::Call;

INSTANTIATE_TEST_SUITE_P(Shapes, SimulationTest,
                         ::testing::Values(Shape{Mode::kMerge, true},
                                           Shape{Mode::kMerge, true, true}, Shape{Mode::kAppend},
                                           Shape{Mode::kAppend, true}, Shape{Mode::kReplace},
                                           Shape{Mode::kReplace, true},
                                           Shape{Mode::kReplace, true, true}),
                         ::testing::PrintToStringParamName());

TEST_P(SimulationTest, RandomStories) { ASSERT_OK(PlayStories(1, InMemory, Marks::kKept)); }

TEST_P(SimulationTest, EverySettingCanChange) { ExpectEveryChangeIsSafe(GetParam(), InMemory); }

TEST_P(SimulationTest, RandomStoriesWithASinkThatHasCommitAlone) {
  ASSERT_OK(PlayStories(3, InMemory, Marks::kNone));
}

TEST_P(SimulationTest, RandomStoriesExposeASinkThatIgnoresItsMarks) {
  absl::Status status;
  for (uint64_t seed = 1; seed <= 200 && status.ok(); ++seed) {
    status = PlayRandomStory(seed, GetParam(), InMemory(), Marks::kIgnored);
  }
  EXPECT_ERROR(status, kInternal, "the table has version");
}

const char* const kKey = "2026-08-02/a.json";

Content Version(const std::string& payload) { return {{{"e1", 1, payload}, {"e2", 1, payload}}}; }

bool IsAtCommit(const Call& call, Call::Moment moment) {
  return call.operation == "Sink::Commit" && call.moment == moment;
}

void ExpectOnly(const World& world, const std::string& payload) {
  const std::vector<std::string> rows = world.Rows();
  EXPECT_EQ(rows.size(), 2U);
  for (const std::string& row : rows) EXPECT_TRUE(row.ends_with(" " + payload)) << row;
}

// With "commit, then record" the table would end with the old version, the ledger with the new.
void CommitAnOldVersionAfterAPause(World& world) {
  world.Put(kKey, Version("old"));
  bool paused = false;
  ASSERT_OK(world.Run([&](const Call& call) {
    if (IsAtCommit(call, Call::kBefore) && !std::exchange(paused, true)) {
      world.ExpireLeases();
      world.Put(kKey, Version("new"), -absl::Hours(1));
      EXPECT_OK(world.Run());
    }
    return Fault::kNone;
  }));
  ASSERT_TRUE(paused);
}

TEST_P(SimulationTest, APausedWorkerCannotCommitAnOldVersion) {
  World world(GetParam(), InMemory());
  CommitAnOldVersionAfterAPause(world);
  EXPECT_OK(world.Finish());
  ExpectOnly(world, "new");

  World broken(GetParam(), InMemory(), Marks::kIgnored);
  CommitAnOldVersionAfterAPause(broken);
  EXPECT_ERROR(broken.Finish(), kInternal, "the table has version");
}

// With "commit, then record" the ledger would say A all along, and the table would keep B.
TEST_P(SimulationTest, AnObjectThatGoesABAAroundACrashEndsAsA) {
  for (const Marks marks : {Marks::kKept, Marks::kNone}) {
    World world(GetParam(), InMemory(), marks);
    world.Put(kKey, Version("A"));
    ASSERT_OK(world.CatchUp());
    world.Put(kKey, Version("B"), absl::Minutes(1));
    const Script crash = [](const Call& call) {
      return IsAtCommit(call, Call::kAfter) ? Fault::kCrash : Fault::kNone;
    };
    EXPECT_FALSE(world.Run(crash).ok());
    ExpectOnly(world, "B");
    world.Put(kKey, Version("A"), absl::Minutes(2));
    EXPECT_OK(world.Finish());
    ExpectOnly(world, "A");
  }
}

// The second try has taken in objects when it fails, and a third would send them twice.
TEST_P(SimulationTest, AFaultInTheRetryOfADroppedCommitAddsNoRowTwice) {
  World world(GetParam(), InMemory());
  for (const std::string name : {"a", "b", "c"}) {
    world.Put("2026-08-02/" + name + ".json", Version(name));
  }
  int commits = 0;
  int lookups = 0;
  const Script script = [&](const Call& call) {
    if (IsAtCommit(call, Call::kBefore)) return ++commits == 1 ? Fault::kError : Fault::kNone;
    const bool lookup = call.operation == "Ledger::FindObjects" && call.moment == Call::kBefore;
    return commits == 1 && lookup && ++lookups == 2 ? Fault::kError : Fault::kNone;
  };
  EXPECT_ERROR(world.Run(script), kUnavailable, "injected");
  EXPECT_OK(world.Finish());
}

// A run that finds an intent to resolve, a correction, a new object and a corrupt one.
void PrepareABusyRun(World& world) {
  world.Put(kKey, Version("A"));
  ASSERT_OK(world.Run());
  world.Put(kKey, Version("B"));
  world
      .Run([](const Call& call) {
        if (IsAtCommit(call, Call::kBefore)) return Fault::kInFlight;
        return IsAtCommit(call, Call::kAfter) ? Fault::kCrash : Fault::kNone;
      })
      .IgnoreError();
  world.Put("2026-08-02/b.json", {.events = {{"e2", 2, "b"}, {"e3", 0, "b"}}, .has_reject = true});
  world.Put("2026-08-01/c.json", {.corrupt = true});
}

// A run in which both days have something to commit, and share that commit.
void PrepareASharedCommit(World& world) {
  PrepareABusyRun(world);
  world.Put("2026-08-01/c.json", {.events = {{"e2", 1, "c"}, {"e4", 0, "c"}}, .has_reject = true});
  world.ShareCommits();
}

TEST_P(SimulationTest, ASharedCommitThatLandsLateAddsNoRowTwice) {
  World world(GetParam(), InMemory());
  PrepareASharedCommit(world);
  std::vector<std::string> commits;
  EXPECT_OK(world.Run([&](const Call& call) {
    if (call.operation != "Sink::Commit") return Fault::kNone;
    commits.emplace_back(call.subject);
    return commits.size() == 1 ? Fault::kInFlight : Fault::kNone;
  }));
  ASSERT_EQ(commits.size(), 8U) << "before and after each day, together and then alone";
  EXPECT_NE(commits[0], commits[1]);
  world.LandInFlight();
  EXPECT_OK(world.Finish());
}

// Returns false once `index` is past the run's last call.
bool DisturbOneCall(Shape shape, bool shared, int index,
                    const std::function<Fault(World&)>& disturb) {
  World world(shape, InMemory());
  shared ? PrepareASharedCommit(world) : PrepareABusyRun(world);
  int calls = 0;
  std::string where;
  world
      .Run([&](const Call& call) {
        if (calls++ != index) return Fault::kNone;
        where =
            fmt::format("{} {}", call.moment == Call::kBefore ? "before" : "after", call.operation);
        return disturb(world);
      })
      .IgnoreError();
  SCOPED_TRACE(fmt::format("call {}, {}", index, where));
  EXPECT_OK(world.CheckTable());
  world.Put(kKey, Version("A"));
  world.Put("2026-08-01/c.json", {{{"e1", 0, "mended"}}});
  EXPECT_OK(world.Finish());
  return calls > index;
}

TEST_P(SimulationTest, EveryCallOfARunCanGoWrong) {
  const std::map<std::string, std::function<Fault(World&)>> disturbances = {
      {"crash", [](World&) { return Fault::kCrash; }},
      {"error", [](World&) { return Fault::kError; }},
      {"late commit and overwrite",
       [](World& world) {
         world.LandInFlight();
         world.Put(kKey, Version("C"));
         return Fault::kNone;
       }},
      {"takeover", [](World& world) {
         world.ExpireLeases();
         world.Put(kKey, Version("A"));
         EXPECT_OK(world.Run());
         return Fault::kNone;
       }}};
  for (const auto& [name, disturb] : disturbances) {
    for (const bool shared : {false, true}) {
      SCOPED_TRACE(name + (shared ? ", with a shared commit" : ""));
      int index = 0;
      while (!HasFailure() && DisturbOneCall(GetParam(), shared, index, disturb)) ++index;
      ASSERT_GT(index, 40) << "the run is too short to prove much";
    }
  }
}

// The first key changes and keeps its size, and at once the partition closes, while a listing may
// be between its pages. Returns false once `index` is past the run's last call to the store.
bool CloseAtOneCall(Shape shape, Closing closing, int index) {
  World world(shape, InMemory(), Marks::kKept, closing);
  for (const std::string name : {"0", "1", "2", "3", "4"}) {
    world.Put("2026-08-02/" + name + ".json", {{{"e" + name, 1, "old"}}});
  }
  EXPECT_OK(world.Run());
  int calls = 0;
  EXPECT_OK(world.Run([&](const Call& call) {
    if (call.operation.starts_with("ObjectStore::") && calls++ == index) {
      world.Put("2026-08-02/0.json", {{{"e0", 1, "new"}}});
      world.Close();
    }
    return Fault::kNone;
  }));
  if (calls <= index) return false;
  EXPECT_OK(world.Finish()) << "closing " << static_cast<int>(closing) << " at call " << index;
  return true;
}

// The version that was loaded comes back, so the ledger shows no sign that the listing is stale.
TEST_P(SimulationTest, AnEmptyVersionThatIsGoneBeforeTheLeaseDoesNotLand) {
  World world(GetParam(), InMemory());
  world.Put(kKey, Version("A"));
  ASSERT_OK(world.CatchUp());
  world.Put(kKey, {});
  bool listed = false;
  bool paused = false;
  ASSERT_OK(world.Run([&](const Call& call) {
    listed = listed || call.operation == "ObjectStore::List";
    if (listed && call.operation == "Ledger::Acquire" && !std::exchange(paused, true)) {
      world.Put(kKey, Version("A"));
    }
    return Fault::kNone;
  }));
  ASSERT_TRUE(paused);
  EXPECT_OK(world.model().CheckUpToDate());
}

// Few random stories come to this moment.
TEST_P(SimulationTest, ACorrectionJustBeforeThePartitionClosesIsLoaded) {
  for (const Closing closing : {Closing::kByClock, Closing::kByMarker, Closing::kByManifestOfNames,
                                Closing::kByManifestOfSizes}) {
    int index = 0;
    while (!HasFailure() && CloseAtOneCall(GetParam(), closing, index)) ++index;
    ASSERT_GT(index, 4) << "the listing must have several pages";
  }
}

}  // namespace
}  // namespace partingest::simulation
