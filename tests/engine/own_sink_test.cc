#include <stop_token>

#include "engine/site.h"

namespace partingest {
namespace {

class OwnSinkTest : public Site {
 protected:
  OwnSinkTest() { store->Put(Key(3, "a"), Events({"a"})); }
};

TEST_F(OwnSinkTest, WhatItLogsReachesTheHost) {
  const auto commit = [](const Change& change) {
    change.table.log({.name = "flushed", .fields = {{"bytes", "7"}}});
    return absl::OkStatus();
  };
  std::vector<LogEvent> events;
  const auto log = [&](const LogEvent& event) {
    if (event.name == "flushed") events.push_back(event);
  };
  ASSERT_OK(Pipeline::Create(options, store, ledger, NewCallbackSink(commit),
                             {.clock = clock, .log = log})
                ->Run());
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].time, clock->Now());
  EXPECT_THAT(events[0].fields,
              ElementsAre(::testing::Pair("pipeline", "events"), ::testing::Pair("bytes", "7")));
}

TEST_F(OwnSinkTest, ItSeesTheStopAndMayGiveUp) {
  std::stop_source stop;
  own_sink = NewCallbackSink([&](const Change& change) {
    EXPECT_FALSE(change.table.stop.stop_requested());
    stop.request_stop();
    return change.table.stop.stop_requested() ? absl::CancelledError() : absl::OkStatus();
  });
  const Report report = Load({.stop = stop.get_token()});
  EXPECT_TRUE(report.stopped);
  EXPECT_EQ(report.commits, 0);
  own_sink = nullptr;
  Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
}

TEST_F(OwnSinkTest, AWrapperForwardsItsTraits) {
  class ByDay final : public Sink {
   public:
    absl::Status Commit(const Change& /*change*/) override { return absl::OkStatus(); }
    SinkTraits DeclaredTraits() const override { return {.merges_by_day = true}; }
  };
  EXPECT_TRUE(WithFaults(std::make_shared<ByDay>(), hook)->DeclaredTraits().merges_by_day);
  EXPECT_FALSE(WithFaults(sink, hook)->DeclaredTraits().merges_by_day);
}

}  // namespace
}  // namespace partingest
