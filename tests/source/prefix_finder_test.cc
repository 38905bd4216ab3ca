#include "source/listing/prefix_finder.h"

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "conformance/test_macros.h"
#include "fmt/format.h"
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
  Partition Named(std::string_view label) const { return layout.Resolve(label).value().first; }
  std::vector<std::string> Prefixes(std::string_view label) {
    return finder.PrefixesOf(Named(label)).value().list;
  }

  Layout layout;
  std::shared_ptr<testing::MemoryStore> store;
  std::shared_ptr<RequestCounts> counts = std::make_shared<RequestCounts>();
  std::shared_ptr<ObjectStore> counted = WithCounting(store, counts);
  PrefixFinder finder{*counted, layout, 4};
};

constexpr testing::MemoryStoreOptions kAwkward = {
    .page_size = 2, .empty_pages = true, .unordered = true};

TEST(PrefixFinderTest, TrailingWildcardsCostNothing) {
  for (const char* rest : {"", "{*}", "{*}/", "{*}/{*}.gz"}) {
    Bucket bucket(std::string("dt={YYYY}{MM}{DD}/") + rest);
    EXPECT_THAT(bucket.Prefixes("2026-08-03"), ElementsAre("dt=20260803/"));
    EXPECT_THAT(bucket.finder.AllRoots().value().list, ElementsAre("dt="));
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
  EXPECT_THAT(bucket.finder.AllRoots().value().list, ElementsAre("a/log/", "b/log/"));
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

// The prefixes that cover a range of small partitions.
std::vector<std::string> Covering(Bucket bucket, std::string_view first, std::string_view last) {
  std::vector<std::string> prefixes;
  for (const KeySpan& span :
       bucket.finder.SpansOf("", {bucket.Named(first), bucket.Named(last)}, 1, false)) {
    prefixes.push_back(span.prefix);
  }
  return prefixes;
}

TEST(PrefixFinderTest, NeighboursAreOneRangeOrElseTheirDays) {
  const char* const hourly = "{YYYY}/{MM}/{DD}/{HH}/";
  EXPECT_THAT(Covering(Bucket(hourly), "2026-08-03T02", "2026-08-04T22"), ElementsAre("2026/08/0"));
  EXPECT_THAT(Covering(Bucket(hourly, kAwkward), "2026-08-03T02", "2026-08-04T22"),
              ElementsAre("2026/08/03/", "2026/08/04/"));
  EXPECT_THAT(Covering(Bucket("{YYYY}/{M}/{D}/{H}/"), "2026-08-09T02", "2026-08-10T22"),
              ElementsAre("2026/8/10/", "2026/8/9/"));
}

}  // namespace
}  // namespace partingest
