#include <string>
#include <thread>
#include <vector>

#include "conformance/sink_probe.h"
#include "conformance/test_macros.h"

namespace partingest::testing {

// Defined here so that whoever instantiates the suite links this file, and with it the tests.
void SinkConformance::SetUpTestSuite() {}

namespace sharing_suite {

using Texts = SinkProbe::Names;

// Hours of one day, so that their ids compete however a sink tells a row's day.
std::string Hour(int hour) { return fmt::format("2026-08-03T{:02}", hour); }

// As a pipeline passes them: all with the same table.
absl::Status Together(Sink& sink, const std::vector<StoredChange>& stored) {
  std::vector<Change> changes;
  changes.reserve(stored.size());
  for (const StoredChange& one : stored) {
    changes.push_back(
        {stored.front().table, one.source, one.partition, one.commit, one.objects, one, one.notes});
  }
  return sink.CommitTogether(changes);
}

TEST_P(SinkConformance, ChangesTogetherDoWhatEachWouldAlone) {
  const SinkProbe sink(GetParam());
  for (const auto& [mode, expected] : {std::pair(Mode::kMerge, Texts{"b", "c", "gone", "wins"}),
                                       std::pair(Mode::kAppend, Texts{"b", "c", "loses", "wins"}),
                                       std::pair(Mode::kReplace, Texts{"b", "loses", "wins"})}) {
    SCOPED_TRACE(ToString(mode));
    const TableSpec table = sink.Create(SinkProbe::Spec(mode, true, std::string(ToString(mode))));
    ASSERT_OK(sink.Commit(table, 1, {{"g", "gone", "k1"}, {"c", "c", "other"}}, Hour(1)));
    const std::vector changes = {
        SinkProbe::Make(table, 4, {{"a", "wins", "k1", 1, 9}}, Hour(1)),
        SinkProbe::Make(table, 2, {{"a", "loses", "k2"}, {"b", "b", "k2", 2}}, Hour(2)),
        SinkProbe::Make(table, 7, {}, Hour(3))};
    for (int repeat = 0; repeat < 2; ++repeat) {
      ASSERT_OK(Together(*sink, changes));
      EXPECT_EQ(sink.Values(table), expected);
    }
    for (const StoredChange& change : changes) {
      EXPECT_EQ(Checked(sink->Mark(table, "s", change.partition)), 2 * change.commit);
      EXPECT_OK(change.CommitTo(*sink));
    }
    EXPECT_EQ(sink.Values(table), expected);
  }
}

TEST_P(SinkConformance, ChangesTogetherEachObeyTheirOwnMark) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kAppend));
  std::vector<StoredChange> changes;
  for (const std::string name : {"new", "landed", "fenced", "last"}) {
    changes.push_back(
        SinkProbe::Make(table, 1, {{name, name, name}}, Hour(static_cast<int>(changes.size()))));
  }
  ASSERT_OK(sink.Commit(table, 1, {{"landed", "earlier", "landed"}}, Hour(1)));
  ASSERT_OK(sink->Fence(table, "s", Hour(2), 1));
  EXPECT_ERROR(Together(*sink, changes), kAborted);
  EXPECT_ERROR(changes[2].CommitTo(*sink), kAborted);
  changes.erase(changes.begin() + 2);
  ASSERT_OK(Together(*sink, changes));
  EXPECT_EQ(sink.Values(table), (Texts{"earlier", "last", "new"}));
}

TEST_P(SinkConformance, ChangesTogetherAreEachWholeOrAbsentAfterAFailure) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kAppend));
  std::vector changes = {SinkProbe::Make(table, 1, {{"a", "a", "k1"}}, Hour(1)),
                         SinkProbe::Make(table, 1, {{"b", "b", "k2"}}, Hour(2))};
  changes[1].end_of_scan = absl::DataLossError("the spool is gone");
  EXPECT_ERROR(Together(*sink, changes), kDataLoss);
  EXPECT_EQ(Checked(sink->Mark(table, "s", Hour(2))), 0);
  EXPECT_EQ(sink.Values(table),
            Checked(sink->Mark(table, "s", Hour(1))) == 2 ? Texts{"a"} : Texts{});
  changes[1].end_of_scan = absl::OkStatus();
  for (const StoredChange& change : changes) ASSERT_OK(change.CommitTo(*sink));
  EXPECT_EQ(sink.Values(table), (Texts{"a", "b"}));
}

TEST_P(SinkConformance, ConcurrentCommitsLeaveTheWinnerOfEachId) {
  const SinkProbe sink(GetParam());
  if (!sink->DeclaredTraits().commits_concurrently) GTEST_SKIP() << "it takes one call at a time";
  TableSpec table = SinkProbe::Spec(Mode::kMerge);
  table.threads = table.requests = 4;
  sink.Create(table);
  constexpr int kThreads = 3;
  constexpr int kRounds = 4;
  const auto work = [&](int thread) {
    for (int round = 1; round <= kRounds; ++round) {
      std::vector<StoredChange> changes;
      for (const int hour : {thread, thread + kThreads}) {
        const std::string id = std::to_string(round);
        const std::string key = fmt::format("{}-{}", round, hour);
        changes.push_back(SinkProbe::Make(table, round, {{id, key, key, 1, hour}}, Hour(hour)));
      }
      if (round % 2 == 0) {
        EXPECT_OK(Together(*sink, changes));
      }
      for (const StoredChange& change : changes) {
        EXPECT_OK(change.CommitTo(*sink));
        EXPECT_EQ(Checked(sink->Fence(table, "s", change.partition, round)), 2 * round);
      }
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(work, i);
  threads.clear();
  EXPECT_EQ(sink.Values(table), (Texts{"1-5", "2-5", "3-5", "4-5"}));
}

TEST_P(SinkConformance, ReadLeavesOutNoRowOfTheTimesAskedFor) {
  const SinkProbe sink(GetParam());
  const TableSpec table = sink.Create(SinkProbe::Spec(Mode::kMerge));
  ASSERT_OK(sink.Commit(table, 1, {{"a", "a"}}, "2026-09-01"));
  const absl::Time end = SinkProbe::kTime + absl::Microseconds(1);
  EXPECT_EQ(sink.Values(table, {.first_time = SinkProbe::kTime, .end_time = end}), Texts{"a"});
}

}  // namespace sharing_suite
}  // namespace partingest::testing
