#include "source/listing/parallel_lister.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/fingerprint.h"
#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_store.h"
#include "source/listing/split_points.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

struct Listed {
  std::vector<std::string> keys;  // Sorted.
  int64_t requests = 0;
};

Listed ListInParallel(const std::shared_ptr<ObjectStore>& store, int threads) {
  const auto counts = std::make_shared<RequestCounts>();
  const std::shared_ptr<ObjectStore> counted = WithCounting(store, counts);
  Listed listed;
  EXPECT_OK(ParallelLister(*counted, threads)
                .List(std::vector<std::string>{"in/", "none/"}, [&](std::vector<ObjectInfo>& page) {
                  for (const ObjectInfo& object : page) listed.keys.push_back(object.key);
                  return absl::OkStatus();
                }));
  std::ranges::sort(listed.keys);
  listed.requests = counts->lists;
  return listed;
}

TEST(SplitPoints, CountLikeAnOdometerWithinTheirBounds) {
  std::vector<ObjectInfo> page;
  for (int i = 7680; i < 7700; ++i) page.push_back({.key = fmt::format("log-0{}", i)});
  using ::testing::ElementsAre;
  EXPECT_THAT(SplitPoints(page, "log", "", 6),
              ElementsAre("log-077", "log-078", "log-079", "log-08", "log-09", "log-1"));
  EXPECT_THAT(SplitPoints(page, "log", "log-079", 6), ElementsAre("log-077", "log-078"));
  EXPECT_THAT(SplitPoints(page, "log-07", "", 6), ElementsAre("log-077", "log-078", "log-079"));
}

TEST(ParallelLister, GivesEveryKeyOnceHoweverKeysAreNamed) {
  const auto hash = [](int i) { return Fingerprint().Add(std::to_string(i)).value(); };
  const std::map<std::string, std::function<std::string(int)>> namings = {
      {"padded", [](int i) { return fmt::format("part-{:07}.json", i); }},
      // Some keys are then the very points at which it cuts.
      {"unpadded", [](int i) { return std::to_string(i); }},
      {"hashed", [&](int i) { return fmt::format("{:016x}", hash(i)); }},
      {"clustered", [&](int i) { return fmt::format("{}/é{}", i % 3 == 0 ? "A" : "zz", hash(i)); }},
  };
  for (const auto& [naming, name] : namings) {
    const auto store =
        std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.page_size = 20});
    store->Put("inside-no-prefix", "");
    for (int i = 0; i < 3000; ++i) store->Put("in/" + name(i), "");
    const Listed plain = ListInParallel(store, 0);
    const Listed split = ListInParallel(store, 16);
    EXPECT_EQ(plain.keys.size(), 3000) << naming;
    EXPECT_EQ(split.keys, plain.keys) << naming;
    EXPECT_GT(split.requests, plain.requests) << naming;
    EXPECT_LE(split.requests, 2 * plain.requests) << naming;
  }
}

TEST(ParallelLister, SplitsNothingInAStoreThatCannotSeek) {
  class SlowToSeek final : public ObjectStore {
   public:
    absl::StatusOr<ListPage> List(const ListRequest& request) override {
      EXPECT_EQ(request.start_after, "");
      return inner.List(request);
    }
    absl::StatusOr<ObjectInfo> Stat(std::string_view key) override { return inner.Stat(key); }
    absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                                std::span<char> out) override {
      return inner.Read(object, offset, out);
    }
    testing::MemoryStore inner{{.page_size = 10}};
  };
  const auto slow = std::make_shared<SlowToSeek>();
  const auto unordered = std::make_shared<testing::MemoryStore>(
      testing::MemoryStoreOptions{.page_size = 10, .empty_pages = true, .unordered = true});
  for (int i = 0; i < 300; ++i) {
    slow->inner.Put(fmt::format("in/{:04}", i), "");
    unordered->Put(fmt::format("in/{:04}", i), "");
  }
  EXPECT_EQ(ListInParallel(slow, 16).keys.size(), 300);
  EXPECT_EQ(ListInParallel(unordered, 16).keys, ListInParallel(slow, 0).keys);
  EXPECT_EQ(ListInParallel(unordered, 16).requests, ListInParallel(unordered, 0).requests);
}

TEST(ParallelLister, AFailedRangeFailsTheListing) {
  const auto store =
      std::make_shared<testing::MemoryStore>(testing::MemoryStoreOptions{.page_size = 10});
  for (int i = 0; i < 1000; ++i) store->Put(fmt::format("{:04}", i), "");
  std::atomic<int> calls = 0;
  const auto faulty = WithFaults(store, [&](const testing::Call&) {
    return ++calls == 60 ? absl::PermissionDeniedError("no") : absl::OkStatus();
  });
  ParallelLister lister(*faulty, 8);
  EXPECT_ERROR(lister.List(std::vector<std::string>{""}, [](auto&) { return absl::OkStatus(); }),
               kPermissionDenied);
}

}  // namespace
}  // namespace partingest
