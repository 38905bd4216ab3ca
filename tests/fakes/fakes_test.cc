#include <memory>
#include <string>
#include <vector>

#include "conformance/sink_probe.h"
#include "conformance/test_macros.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/ledger_conformance.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "partingest/testing/sink_conformance.h"

namespace partingest::testing {
namespace {

absl::Status NoFault(const Call& /*call*/) { return absl::OkStatus(); }

LedgerUnderTest InMemoryLedger(bool hooked) {
  return LedgerUnderTest([hooked] {
    return [hooked, ledger = std::make_shared<MemoryLedger>()]() -> std::shared_ptr<Ledger> {
      return hooked ? WithFaults(ledger->Connect(), NoFault) : ledger->Connect();
    };
  });
}

SinkUnderTest InMemorySink(bool hooked, SinkTraits traits = {}) {
  return SinkUnderTest([=] {
    const auto sink = std::make_shared<MemorySink>(traits);
    return SinkStorage{.connect = [=] { return hooked ? WithFaults(sink, NoFault) : sink; },
                       .drop_table = [=](const std::string& table) { sink->DropTable(table); },
                       .merges_by_day = traits.merges_by_day};
  });
}

// Has Commit alone, and applies every change that it is given.
SinkStorage CommitOnlyStorage() {
  const auto tables = std::make_shared<MemorySink>();
  const auto commit = [tables](const Change& change) {
    PARTINGEST_RETURN_IF_ERROR(tables->Open(change.table, /*create=*/true).status());
    return tables->Commit(change);
  };
  return {.connect = [=] { return NewCallbackSink(commit); },
          .rows = [=](const TableSpec& table) { return tables->Rows(table.name); }};
}

INSTANTIATE_TEST_SUITE_P(Memory, LedgerConformance, ::testing::Values(InMemoryLedger(false)));
INSTANTIATE_TEST_SUITE_P(Hooked, LedgerConformance, ::testing::Values(InMemoryLedger(true)));
INSTANTIATE_TEST_SUITE_P(Memory, SinkConformance, ::testing::Values(InMemorySink(false)));
INSTANTIATE_TEST_SUITE_P(Memory, SinkUpkeepConformance, ::testing::Values(InMemorySink(false)));
INSTANTIATE_TEST_SUITE_P(Hooked, SinkConformance,
                         ::testing::Values(InMemorySink(true, {.commits_concurrently = true,
                                                               .shares_commits = true})));
INSTANTIATE_TEST_SUITE_P(ByDay, SinkCommitConformance,
                         ::testing::Values(InMemorySink(false, {.merges_by_day = true}),
                                           InMemorySink(false, {.merges_by_day = true,
                                                                .days_by_arrival = true})));
INSTANTIATE_TEST_SUITE_P(Hooked, SinkUpkeepConformance, ::testing::Values(InMemorySink(true)));
INSTANTIATE_TEST_SUITE_P(Memory, SinkCommitConformance, ::testing::Values(InMemorySink(false)));
INSTANTIATE_TEST_SUITE_P(Hooked, SinkCommitConformance, ::testing::Values(InMemorySink(true)));
INSTANTIATE_TEST_SUITE_P(Callback, SinkCommitConformance,
                         ::testing::Values(SinkUnderTest(CommitOnlyStorage)));

TEST(MemoryLedgerTest, ACloneHasTheFactsButNoLiveLeaseAndGoesItsOwnWay) {
  MemoryLedger ledger;
  const absl::Time now = absl::UnixEpoch();
  ASSERT_OK_AND_ASSIGN(const Lease lease, ledger.Acquire("p", "d", now, absl::InfiniteFuture()));
  ASSERT_OK(ledger.Record(lease, {.objects = {{"a", "1"}}}));
  const auto backup = ledger.Clone();
  ASSERT_OK(ledger.Record(lease, {.objects = {{"b", "1"}}}));
  EXPECT_EQ(Checked(backup->ListObjects("p", {.partition = "d"})).size(), 1U);
  EXPECT_OK(backup->Acquire("p", "d", now, now));
  EXPECT_OK(ledger.Renew(lease, now));
}

TEST(MemorySinkTest, ACloneKeepsTheIdentityAndGoesItsOwnWay) {
  MemorySink sink;
  const TableSpec table = SinkProbe::Spec(Mode::kMerge);
  ASSERT_OK_AND_ASSIGN(const std::string identity, sink.Open(table, /*create=*/true));
  ASSERT_OK(SinkProbe::Make(table, 1, {{"b", "x"}}).CommitTo(sink));
  const auto backup = sink.Clone();
  ASSERT_OK(SinkProbe::Make(table, 2, {{"a", "x"}}).CommitTo(sink));
  EXPECT_EQ(Checked(backup->Open(table, /*create=*/false)), identity);
  EXPECT_EQ(Checked(backup->Mark(table, "s", "d")), 2);
  EXPECT_EQ(backup->Rows("events").size(), 1U);
  EXPECT_EQ(sink.Rows("events").at(0).id, "a");
  EXPECT_TRUE(sink.Rows("missing").empty());
}

TEST(FaultsTest, AFaultBeforeACallPreventsItAndOneAfterItLosesOnlyTheAnswer) {
  for (const Call::Moment moment : {Call::kBefore, Call::kAfter}) {
    const auto store = std::make_shared<MemoryStore>();
    const auto faulty = WithFaults(store, [&](const Call& call) {
      return call.moment == moment ? absl::UnavailableError("injected") : absl::OkStatus();
    });
    EXPECT_ERROR(faulty->PutIfAbsent("k", "data"), kUnavailable, "injected");
    EXPECT_EQ(store->Stat("k").ok(), moment == Call::kAfter);
  }
}

TEST(FaultsTest, AHookSeesEachCallAndMayMakeItsOwn) {
  const auto memory = std::make_shared<MemoryStore>(MemoryStoreOptions{.unordered = true});
  const ObjectInfo object = memory->Put("k", "data");
  std::vector<std::string> calls;
  std::shared_ptr<ObjectStore> store;
  store = WithFaults(memory, [&](const Call& call) {
    if (call.moment == Call::kBefore) return absl::OkStatus();
    calls.push_back(fmt::format("{} {}", call.operation, call.subject));
    return call.operation == "ObjectStore::List" ? store->Stat("k").status() : absl::OkStatus();
  });
  EXPECT_FALSE(store->ListsInOrder());
  EXPECT_EQ(Checked(store->List({.prefix = "k"})).objects, std::vector{object});
  std::string data(3, ' ');
  EXPECT_OK(store->Read(object, 1, data));
  EXPECT_EQ(data, "ata");
  EXPECT_EQ(calls, (std::vector<std::string>{"ObjectStore::List k", "ObjectStore::Stat k",
                                             "ObjectStore::Read k"}));
}

}  // namespace
}  // namespace partingest::testing
