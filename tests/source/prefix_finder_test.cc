#include "source/listing/prefix_finder.h"

#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "partingest/testing/memory_store.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

using ::testing::ElementsAre;

struct Bucket {
  explicit Bucket(std::string_view pattern, testing::MemoryStoreOptions options = {})
      : layout(Layout::Parse(pattern).value()),
        store(std::make_shared<testing::MemoryStore>(options)) {}

  void Put(const std::vector<std::string>& keys) const {
    for (const std::string& key : keys) store->Put(key, "");
  }
  std::string Key(const Partition& partition, std::string_view wildcard, int file) const {
    return fmt::format("{}f{}", fmt::join(layout.Pattern(partition), wildcard), file);
  }
  Partition Named(std::string_view label) const { return layout.Resolve(label).value().first; }
  std::vector<std::string> Prefixes(std::string_view label) {
    return finder.PrefixesOf(Named(label)).value();
  }
  std::string Earliest() {
    const std::optional<Partition> found = finder.FindEarliest().value();
    return found ? found->label : "none";
  }

  Layout layout;
  std::shared_ptr<testing::MemoryStore> store;
  std::shared_ptr<RequestCounts> counts = std::make_shared<RequestCounts>();
  std::shared_ptr<ObjectStore> counted = WithCounting(store, counts);
  PrefixFinder finder{*counted, layout};
};

constexpr testing::MemoryStoreOptions kAwkward = {
    .page_size = 2, .empty_pages = true, .unordered = true};

TEST(PrefixFinderTest, TrailingWildcardsCostNothing) {
  for (const char* rest : {"", "{*}", "{*}/", "{*}/{*}.gz"}) {
    Bucket bucket(std::string("dt={YYYY}{MM}{DD}/") + rest);
    EXPECT_THAT(bucket.Prefixes("2026-08-03"), ElementsAre("dt=20260803/"));
    EXPECT_THAT(bucket.finder.AllPrefixes().value(), ElementsAre("dt="));
    EXPECT_EQ(bucket.counts->lists, 0);
  }
}

TEST(PrefixFinderTest, ExpandsWildcardsBeforeBetweenAndAfterTheDate) {
  Bucket bucket("{*}/log/{YYYY}{MM}/r={*}-x/{DD}/{*}/data/", kAwkward);
  bucket.Put({"b/log/202608/r=1-x/03/v/data/f", "a/log/202608/r=2-x/03/w/data/f",
              "a/log/202608/r=2-x/03/v/data/f", "a/log/202608/r=2-y/03/v/data/f",
              "a/log/202608/r=2-x/04/u/data/f", "_temporary/log/202608/r=1-x/03/v/data/f", "file"});
  EXPECT_THAT(bucket.Prefixes("2026-08-03"),
              ElementsAre("a/log/202608/r=2-x/03/v/data/", "a/log/202608/r=2-x/03/w/data/",
                          "b/log/202608/r=1-x/03/v/data/"));
  EXPECT_THAT(bucket.Prefixes("2026-09-03"), ElementsAre());
  EXPECT_THAT(bucket.finder.AllPrefixes().value(), ElementsAre("a/log/", "b/log/"));
}

TEST(PrefixFinderTest, ListsSharedFoldersOnce) {
  Bucket bucket("{*}/{*}/{YYYY}/{MM}/{DD}/");
  bucket.Put({"a/x/2026/08/01/f", "a/y/2026/08/01/f", "b/x/2026/08/01/f"});
  {
    std::vector<std::jthread> threads;
    for (int day = 1; day <= 8; ++day) {
      threads.emplace_back(
          [&, day] { EXPECT_EQ(bucket.Prefixes(fmt::format("2026-08-0{}", day)).size(), 3); });
    }
  }
  EXPECT_EQ(bucket.counts->lists, 3);
}

TEST(PrefixFinderTest, EarliestSkipsJunkAndFoldersWithoutKeys) {
  Bucket bucket("{*}/{YYYY}/{M}/{D}/", kAwkward);
  EXPECT_EQ(Bucket("{YYYY}/{MM}/").Earliest(), "none");
  bucket.Put({"a/2020/1/1/", "a/2020/1/2/_SUCCESS", "a/2020/2/30/f", "a/2020/01/01/f", "a/tmp/f",
              "a/2021/f", "_old/2019/1/1/f", "a/2025/10/1/f", "b/2025/9/10/f", "b/2025/9/9/f"});
  EXPECT_EQ(bucket.Earliest(), "2025-09-09");
}

TEST(PrefixFinderTest, EarliestIsTheLeastPartitionOfAnyKeys) {
  std::mt19937 random(1);
  for (const char* pattern :
       {"{YYYY}/{M}/{D}/{H}/", "{*}/dt={YYYY}-{MM}-{DD}/{*}/", "e_{YYYY}-{M}-{D}_{H}#",
        "{DD}-{MM}-{YYYY}_", "{MM}/{YYYY}{DD}", "{epoch_s}/", "{*}/{epoch_ms}.",
        "{YYYY}{MM}/{*}_{DD}", "{YYYY}{MM}{DD}{HH}"}) {
    for (int round = 0; round < 40; ++round) {
      Bucket bucket(
          pattern, round % 4 == 0 ? kAwkward : testing::MemoryStoreOptions{.page_size = round % 4});
      // Around the day when epochs gained a digit, over a day or over years.
      const int64_t span = round % 3 == 0 ? 100'000 : 80'000'000;
      std::string least = "none";
      for (int file = 0; file < 30; ++file) {
        const int64_t seconds = 1'000'000'000 - span / 2 + static_cast<int64_t>(random() % span);
        const Partition partition = bucket.layout.At(absl::FromUnixSeconds(seconds));
        bucket.Put({bucket.Key(partition, file % 2 == 0 ? "a" : "b", file)});
        least = std::min(least, partition.label);
      }
      ASSERT_EQ(bucket.Earliest(), least) << pattern << " round " << round;
    }
  }
}

TEST(PrefixFinderTest, EarliestCostsFewRequests) {
  for (const char* pattern : {"{YYYY}/{MM}/{DD}/{HH}/", "dt={YYYY}-{MM}-{DD}-{HH}/",
                              "7_{YYYY}-{MM}-{DD}_{H}#", "{epoch_s}."}) {
    Bucket bucket(pattern, {.page_size = 50});
    Partition partition = bucket.Named("2024-11-05");
    const std::string first = partition.label;
    for (int i = 0; i < 5000; ++i, partition = bucket.layout.Next(partition)) {
      bucket.Put({bucket.Key(partition, "", 0)});
    }
    EXPECT_EQ(bucket.Earliest(), first);
    EXPECT_LE(bucket.counts->lists, 5) << pattern;
  }
}

}  // namespace
}  // namespace partingest
