// A fault of the store costs only what it touches, and an outage ends the run.

#include <atomic>
#include <string>

#include "engine/site.h"

namespace partingest {
namespace {

using testing::Call;

class StoreFaults : public Site, public ::testing::WithParamInterface<Mode> {
 protected:
  StoreFaults() { options.sink.mode = GetParam(); }

  // Fails those calls of one kind whose key or prefix `which` picks, and counts them.
  void Refuse(std::string_view operation, const absl::Status& error,
              const std::function<bool(std::string_view)>& which) {
    hook = [=, this](const Call& call) {
      if (!call.operation.starts_with(operation) || !which(call.subject)) return absl::OkStatus();
      ++refused;
      return error;
    };
  }

  std::atomic<int> refused = 0;
};

INSTANTIATE_TEST_SUITE_P(Modes, StoreFaults,
                         ::testing::Values(Mode::kMerge, Mode::kAppend, Mode::kReplace));

TEST_P(StoreFaults, OneDeniedAccountHoldsUpNoOtherAndCompletesNothing) {
  options.source.layout = "{*}/dt={YYYY}-{MM}-{DD}/";
  for (const std::string account : {"a", "b", "c", "d", "e"}) {
    for (const int day : {1, 4}) {
      store->Put(account + "/" + Key(day, "x"), Events({account + std::to_string(day)}));
    }
  }
  Refuse("ObjectStore::", absl::PermissionDeniedError("403"),
         [](std::string_view subject) { return subject.starts_with("c/"); });
  EXPECT_THAT(Load().failures, ::testing::Not(IsEmpty()));
  EXPECT_EQ(Rows().size(), 8);
  EXPECT_EQ(State(1), "open");
  hook = nullptr;
  EXPECT_THAT(Load().failures, IsEmpty());
  EXPECT_EQ(Rows().size(), 10);
  EXPECT_EQ(State(1), "complete");
}

TEST_P(StoreFaults, ThirtyDeniedDaysDoNotKeepTodayFromLoading) {
  for (int day = -30; day <= 4; ++day) store->Put(Key(day, "a"), Events({std::to_string(day)}));
  options.source.start = "2026-07-01";
  Refuse("ObjectStore::", absl::PermissionDeniedError("403"),
         [](std::string_view subject) { return subject.starts_with("dt=2026-07"); });
  EXPECT_EQ(Load().failures.size(), 31);
  EXPECT_EQ(Rows().size(), 4);
  store->Put(Key(4, "b"), Events({"b"}));
  Load();
  EXPECT_EQ(Rows().size(), 5);
}

TEST_P(StoreFaults, OldObjectsThatKeepFailingAreTriedLessAndLessOften) {
  for (int i = 0; i < 20; ++i) store->Put(Key(1, std::to_string(i)), Events({std::to_string(i)}));
  store->Put(Key(4, "a"), Events({"a"}));
  Refuse("ObjectStore::Read", absl::UnavailableError("500"),
         [](std::string_view subject) { return subject.starts_with(Key(1, "")); });
  EXPECT_EQ(Load().objects_failed, 20);
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));

  clock->Advance(absl::Hours(8));
  Load();
  refused = 0;
  clock->Advance(absl::Minutes(10));
  EXPECT_EQ(Load().failures.size(), 20);
  EXPECT_EQ(refused, 0);
  hook = nullptr;
  clock->Advance(absl::Hours(2));
  EXPECT_EQ(Load().objects_ingested, 20);
}

TEST_P(StoreFaults, AnOutageEndsTheRunSoonAndFailsNoObject) {
  options.limits.requests = 4;
  for (int i = 0; i < 500; ++i) store->Put(Key(1 + (i % 4), std::to_string(i)), Events({"a"}));
  for (const char* operation : {"ObjectStore::", "ObjectStore::Read"}) {
    for (const absl::Status& error :
         {absl::PermissionDeniedError("403"), absl::UnavailableError("503")}) {
      refused = 0;
      Refuse(operation, error, [](std::string_view) { return true; });
      EXPECT_EQ(Worker().Run().status().code(), error.code());
      EXPECT_LT(refused, 100) << operation << error;
      for (int day = 1; day <= 4; ++day) EXPECT_NE(State(day), "failed");
    }
  }
  hook = nullptr;
  EXPECT_EQ(Load().objects_ingested, 500);
}

}  // namespace
}  // namespace partingest
