#include <deque>
#include <memory>
#include <string>

#include "conformance/test_macros.h"
#include "gtest/gtest.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/memory_store.h"
#include "partingest/testing/store_conformance.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest::testing {
namespace {

using Store = std::shared_ptr<ObjectStore>;
using Wrap = std::function<Store(Store)>;

std::shared_ptr<FakeClock> NewClock() { return std::make_shared<FakeClock>(absl::UnixEpoch()); }

class MemoryHarness final : public StoreHarness {
 public:
  MemoryHarness(MemoryStoreOptions options, const Wrap& wrap)
      : memory_(std::make_shared<MemoryStore>(options)), store_(wrap ? wrap(memory_) : memory_) {}

  Store store() override { return store_; }
  absl::Status Put(const std::string& key, const std::string& data) override {
    memory_->Put(key, data);
    return absl::OkStatus();
  }
  absl::Status Remove(const std::string& key) override {
    memory_->Remove(key);
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<MemoryStore> memory_;
  Store store_;
};

StoreHarnessFactory InMemory(MemoryStoreOptions options, const Wrap& wrap = nullptr) {
  return [=] { return std::make_unique<MemoryHarness>(options, wrap); };
}

constexpr MemoryStoreOptions kEveryLiberty = {
    .page_size = 2, .empty_pages = true, .unordered = true, .read_size = 999};

INSTANTIATE_TEST_SUITE_P(Memory, StoreConformance,
                         ::testing::Values(InMemory({}), InMemory({.page_size = 1}),
                                           InMemory({.empty_pages = true}),
                                           InMemory({.unordered = true}), InMemory(kEveryLiberty)));

Store Retried(Store store) { return WithRetries(std::move(store), {}, NewClock()); }
Store Limited(Store store) { return WithRateLimits(std::move(store), {10, 1000}, NewClock()); }
Store Counted(Store store) {
  return WithCounting(std::move(store), std::make_shared<RequestCounts>());
}

INSTANTIATE_TEST_SUITE_P(Wrapped, StoreConformance,
                         ::testing::Values(InMemory(kEveryLiberty, Retried),
                                           InMemory(kEveryLiberty, Limited),
                                           InMemory(kEveryLiberty, Counted)));

TEST(MemoryStoreTest, TheVersionFollowsTheContent) {
  MemoryStore store;
  const ObjectInfo a = store.Put("key", "A");
  EXPECT_NE(store.Put("key", "B").version, a.version);
  EXPECT_EQ(store.Put("key", "A").version, a.version);
}

TEST(MemoryStoreTest, AnArchivedObjectIsUnreadableUntilRestored) {
  MemoryStore store;
  const ObjectInfo object = store.Put("key", "A");
  std::string out(1, ' ');
  store.Archive("key");
  EXPECT_OK(store.Stat("key"));
  EXPECT_ERROR(store.Read(object, 0, out), kFailedPrecondition, "archived");
  store.Restore("key");
  EXPECT_OK(store.Read(object, 0, out));
}

// Each call has its effect, then returns the next of `faults` in place of its answer.
struct FlakyStore final : ObjectStore {
  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return Answer(memory.List(request));
  }
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return Answer(memory.Stat(key));
  }
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t at, std::span<char> out) override {
    return Answer(memory.Read(object, at, out));
  }
  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    return Answer(memory.PutIfAbsent(key, data));
  }

  template <typename T>
  T Answer(T answer) {
    if (faults.empty()) return answer;
    const absl::Status fault = faults.front();
    faults.pop_front();
    return fault.ok() ? answer : T(fault);
  }

  MemoryStore memory{{.read_size = 2}};
  std::deque<absl::Status> faults;
};

struct WrapperTest : ::testing::Test {
  absl::Duration Waited() const { return clock->Now() - absl::UnixEpoch(); }

  const absl::Status down = absl::UnavailableError("down");
  std::shared_ptr<FlakyStore> flaky = std::make_shared<FlakyStore>();
  std::shared_ptr<FakeClock> clock = NewClock();
  std::shared_ptr<RequestCounts> counts = std::make_shared<RequestCounts>();
  std::stop_source stop;
  Store retried = WithRetries(WithCounting(flaky, counts),
                              {4, absl::Seconds(10), absl::Seconds(20)}, clock, stop.get_token());
};

TEST_F(WrapperTest, RetriesBackOffThenGiveUp) {
  flaky->faults = {down, absl::ResourceExhaustedError("slow down"), down, down, down};
  EXPECT_ERROR(retried->List({}), kUnavailable, "down (tried 4 times)");
  EXPECT_EQ(counts->lists, 4);
  EXPECT_GE(Waited(), absl::Seconds(25));
  EXPECT_LT(Waited(), absl::Seconds(50));
  EXPECT_OK(retried->List({}));
}

TEST_F(WrapperTest, ALastingFaultIsNotRepeated) {
  EXPECT_ERROR(retried->Stat("missing"), kNotFound);
  EXPECT_EQ(counts->stats, 1);
}

TEST_F(WrapperTest, AReadResumesAndProgressRenewsItsAttempts) {
  const ObjectInfo object = flaky->memory.Put("key", "0123456");
  flaky->faults = {down, down, down, absl::OkStatus(), down, down, down};
  std::string out(6, ' ');
  ASSERT_OK_AND_ASSIGN(const size_t size, retried->Read(object, 1, out));
  EXPECT_EQ(size, 6U);
  EXPECT_EQ(out, "123456");
  EXPECT_EQ(counts->reads, 9);
  EXPECT_EQ(counts->bytes_read, 6);
}

TEST_F(WrapperTest, APutKnowsItsOwnLostWriteFromAnothers) {
  flaky->faults = {down};
  EXPECT_OK(retried->PutIfAbsent("key", "ours"));
  for (const char* data : {"mine", "longer"}) {
    flaky->faults = {down};
    EXPECT_ERROR(retried->PutIfAbsent("key", data), kAlreadyExists);
  }
  EXPECT_EQ(counts->puts, 6);
}

TEST_F(WrapperTest, CountsObjectsAndPrefixes) {
  for (const char* key : {"a", "b/1", "b/2"}) flaky->memory.Put(key, "");
  ASSERT_OK(retried->List({.delimited = true}));
  EXPECT_EQ(counts->keys_listed, 2);
}

TEST_F(WrapperTest, StoppingCancelsCallsAndWaits) {
  const Store limited = WithRateLimits(flaky, {.requests_per_second = 1}, clock, stop.get_token());
  ASSERT_OK(limited->List({}));
  stop.request_stop();
  EXPECT_ERROR(limited->List({}), kCancelled);
  EXPECT_ERROR(retried->List({}), kCancelled);
  EXPECT_EQ(counts->lists, 0);
}

TEST_F(WrapperTest, TheTighterRateLimitSetsThePace) {
  const Store limited = WithRateLimits(flaky, {4, 10}, clock);
  for (int i = 0; i < 9; ++i) ASSERT_OK(limited->List({}));
  EXPECT_EQ(Waited(), absl::Seconds(2));
  for (const char* key : {"a", "b", "c"}) ASSERT_OK(limited->PutIfAbsent(key, "ten bytes!"));
  EXPECT_EQ(Waited(), absl::Seconds(4));
  clock->Advance(-absl::Hours(1));
  ASSERT_OK(limited->List({}));
  EXPECT_EQ(Waited(), absl::Seconds(4.25) - absl::Hours(1));
}

}  // namespace
}  // namespace partingest::testing
