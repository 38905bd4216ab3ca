#include "partingest/testing/store_conformance.h"

#include <algorithm>
#include <latch>
#include <thread>
#include <vector>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"

namespace partingest::testing {

StoreHarness::~StoreHarness() = default;

void StoreConformance::SetUp() {
  harness_ = GetParam()();
  // GoogleTest would run the body of a test that has failed and was then skipped.
  ASSERT_FALSE(HasFailure()) << "the harness could not be set up";
  if (!harness_) GTEST_SKIP() << "there is no store to test";
  store_ = harness_->store();
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(StoreConformance);

namespace store_suite {
namespace {

using Names = std::vector<std::string>;

// Each object holds its own key.
void PutAll(StoreHarness& harness, const Names& keys) {
  for (const std::string& key : keys) ASSERT_OK(harness.Put(key, key));
}

Names NamesIn(const ListPage& page) {
  Names names = page.prefixes;
  for (const ObjectInfo& object : page.objects) names.push_back(object.key);
  std::ranges::sort(names);
  return names;
}

// The keys and prefixes from `request` on, sorted. Checks each page's size and order on the way.
Names ListNames(ObjectStore& store, ListRequest request) {
  Names names;
  for (int pages = 0; pages < 1000; ++pages) {
    const absl::StatusOr<ListPage> page = store.List(request);
    EXPECT_OK(page);
    if (!page.ok()) return names;
    const Names own = NamesIn(*page);
    EXPECT_LE(std::ssize(own), request.max_entries);
    names.insert(names.end(), own.begin(), own.end());
    if (store.ListsInOrder()) {
      EXPECT_TRUE(std::ranges::is_sorted(page->objects, {}, &ObjectInfo::key));
      EXPECT_TRUE(std::ranges::is_sorted(page->prefixes));
      EXPECT_TRUE(std::ranges::is_sorted(names));
    }
    request.page = page->next_page;
    if (request.page.empty()) break;
  }
  EXPECT_EQ(request.page, "") << "the listing does not end";
  std::ranges::sort(names);
  return names;
}

// Pages on to the first one that has objects.
absl::StatusOr<ListPage> FirstFullPage(ObjectStore& store, ListRequest request) {
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(ListPage page, store.List(request));
    if (!page.objects.empty() || page.next_page.empty()) return page;
    request.page = page.next_page;
  }
}

absl::StatusOr<std::string> ReadRange(ObjectStore& store, const ObjectInfo& object, size_t offset,
                                      size_t size) {
  std::string data(size + 1, '#');
  for (size_t done = 0; done < size;) {
    const std::span<char> rest = std::span(data).subspan(done, size - done);
    PARTINGEST_ASSIGN_OR_RETURN(const size_t got, store.Read(object, offset + done, rest));
    if (got == 0 || got > rest.size()) return absl::InternalError("Read returned a bad count");
    done += got;
  }
  if (data.back() != '#') return absl::InternalError("Read wrote beyond its buffer");
  data.pop_back();
  return data;
}

// The content, or the text of the error.
std::string ContentOf(ObjectStore& store, const std::string& key) {
  const absl::StatusOr<ObjectInfo> object = store.Stat(key);
  if (!object.ok()) return object.status().ToString();
  const absl::StatusOr<std::string> data = ReadRange(store, *object, 0, object->size);
  return data.ok() ? *data : data.status().ToString();
}

void RunTogether(int count, const std::function<void(int)>& task) {
  std::latch ready(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      ready.arrive_and_wait();
      task(i);
    });
  }
}

// In bytewise order, where '-' and '.' come before '/', and '0' after it.
const Names kTree = {"B", "a-1", "a.b/c", "a/x", "a/y/1", "a/y/2", "a/z", "a0", "ab/c", "z", "é"};

TEST_P(StoreConformance, AnEmptyStoreListsNothing) {
  EXPECT_EQ(ListNames(store(), {}), Names{});
  EXPECT_EQ(ListNames(store(), {.prefix = "no/such/", .delimited = true}), Names{});
}

TEST_P(StoreConformance, ListsEveryKeyOnceWhateverThePageSize) {
  PutAll(harness(), kTree);
  for (const int size : {1, 2, 3, 10, 11, 1000}) {
    EXPECT_EQ(ListNames(store(), {.max_entries = size}), kTree) << size;
  }
}

TEST_P(StoreConformance, APrefixMayEndAnywhere) {
  PutAll(harness(), kTree);
  for (const char* prefix : {"a", "a/", "a/y", "a/y/", "a.", "A", "b", "a0/", "q/r"}) {
    Names expected = kTree;
    std::erase_if(expected, [&](const std::string& key) { return !key.starts_with(prefix); });
    EXPECT_EQ(ListNames(store(), {.prefix = prefix, .max_entries = 2}), expected) << prefix;
  }
  EXPECT_EQ(ListNames(store(), {.prefix = "a/y/1"}), Names{"a/y/1"});
}

TEST_P(StoreConformance, StartAfterIsExclusiveAndNeedNotExist) {
  PutAll(harness(), kTree);
  Names starts = {"A", "a", "a/", "a/y", "a/y/", "a/y/15", "a/zz", "b/c/d", "ü"};
  starts.insert(starts.end(), kTree.begin(), kTree.end());
  for (const char* prefix : {"", "a/"}) {
    for (const std::string& start : starts) {
      Names expected = kTree;
      std::erase_if(expected,
                    [&](const auto& key) { return key <= start || !key.starts_with(prefix); });
      EXPECT_EQ(ListNames(store(), {.prefix = prefix, .start_after = start, .max_entries = 4}),
                expected)
          << prefix << " after " << start;
    }
  }
}

TEST_P(StoreConformance, ADelimiterRollsFoldersUp) {
  PutAll(harness(), kTree);
  for (const int size : {1, 2, 1000}) {
    const auto list = [&](const char* prefix, const char* start = "") {
      return ListNames(
          store(),
          {.prefix = prefix, .delimited = true, .start_after = start, .max_entries = size});
    };
    EXPECT_EQ(list(""), (Names{"B", "a-1", "a.b/", "a/", "a0", "ab/", "z", "é"}));
    EXPECT_EQ(list("a"), (Names{"a-1", "a.b/", "a/", "a0", "ab/"}));
    EXPECT_EQ(list("a/"), (Names{"a/x", "a/y/", "a/z"}));
    EXPECT_EQ(list("a/y"), Names{"a/y/"});
    EXPECT_EQ(list("", "a0"), (Names{"ab/", "z", "é"}));
  }
}

TEST_P(StoreConformance, APageCanBeAskedForAgain) {
  PutAll(harness(), kTree);
  ASSERT_OK_AND_ASSIGN(const ListPage first, FirstFullPage(store(), {.max_entries = 2}));
  const ListRequest rest = {.page = first.next_page, .max_entries = 2};
  const Names once = ListNames(store(), rest);
  EXPECT_EQ(once.size() + first.objects.size(), kTree.size());
  EXPECT_EQ(ListNames(store(), rest), once);
}

TEST_P(StoreConformance, KeysThatStayAreListedOnceWhileOthersComeAndGo) {
  PutAll(harness(), kTree);
  ASSERT_OK_AND_ASSIGN(const ListPage first, FirstFullPage(store(), {.max_entries = 3}));
  for (const ObjectInfo& object : first.objects) ASSERT_OK(harness().Remove(object.key));
  PutAll(harness(), {"0-new", "a/y/new", "zz-new"});
  Names names = ListNames(store(), {.page = first.next_page, .max_entries = 3});
  std::erase_if(names, [](const std::string& name) { return name.ends_with("new"); });
  for (const ObjectInfo& object : first.objects) names.push_back(object.key);
  std::ranges::sort(names);
  EXPECT_EQ(names, kTree);
}

TEST_P(StoreConformance, AwkwardKeysSurvive) {
  Names keys = {"k/a b",
                "k/a+b",
                "k/a%20b",
                "k/100%",
                "k/dt=2026-08-03/x",
                "k/<&>\"'",
                "k/a?b#c",
                "k/a:b;c,d@$",
                "k/日本語",
                "k/🙂",
                "k/ lead",
                "k/tail ",
                "k/.hidden",
                "k/a..b",
                "k/back\\slash",
                "k/tab\there",
                "k/a\nb",
                "k/\x01control",
                "k/*[x]{y}",
                "k/sp ace+/~",
                "k/" + std::string(200, 'n')};
  std::erase_if(keys, [&](const std::string& key) { return !harness().CanHold(key); });
  std::ranges::sort(keys);
  PutAll(harness(), keys);
  EXPECT_EQ(ListNames(store(), {.max_entries = 1}), keys);
  EXPECT_THAT(ListNames(store(), {.prefix = "k/", .delimited = true}),
              ::testing::IsSupersetOf({"k/dt=2026-08-03/", "k/sp ace+/"}));
  for (auto key = keys.begin(); key != keys.end(); ++key) {
    EXPECT_EQ(ContentOf(store(), *key), *key);
    EXPECT_EQ(ListNames(store(), {.prefix = *key}), Names{*key});
    EXPECT_EQ(ListNames(store(), {.start_after = *key}), Names(key + 1, keys.end()));
  }
}

TEST_P(StoreConformance, StatAgreesWithList) {
  for (const std::string data : {"", "some bytes"}) {
    ASSERT_OK(harness().Put("a/b", data));
    ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store().Stat("a/b"));
    EXPECT_EQ(object.key, "a/b");
    EXPECT_EQ(object.size, data.size());
    EXPECT_NE(object.version, "");
    ASSERT_OK_AND_ASSIGN(const ListPage page, FirstFullPage(store(), {}));
    EXPECT_EQ(page.objects, std::vector{object});
  }
}

TEST_P(StoreConformance, OnlyWholeKeysExist) {
  PutAll(harness(), {"folder/file"});
  for (const char* key : {"missing", "folder", "folder/fil", "folder/file/below"}) {
    EXPECT_ERROR(store().Stat(key), kNotFound, key);
  }
}

TEST_P(StoreConformance, ReadsAnyRange) {
  std::string data;
  for (size_t i = 0; i < 300'000; ++i) data += static_cast<char>(i * i / 7);
  ASSERT_OK(harness().Put("big", data));
  ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store().Stat("big"));
  const std::vector<std::pair<size_t, size_t>> ranges = {
      {0, 300'000}, {0, 1}, {299'999, 1}, {1, 299'999}, {70'001, 100'003}};
  for (const auto& [offset, size] : ranges) {
    ASSERT_OK_AND_ASSIGN(const std::string got, ReadRange(store(), object, offset, size));
    EXPECT_TRUE(got == data.substr(offset, size)) << size << " bytes at " << offset;
  }
}

TEST_P(StoreConformance, AReadIsPinnedToItsVersion) {
  ASSERT_OK(harness().Put("key", "first"));
  ASSERT_OK_AND_ASSIGN(const ObjectInfo first, store().Stat("key"));
  for (const char* data : {"other", "x"}) {
    ASSERT_OK(harness().Put("key", data));
    EXPECT_ERROR(ReadRange(store(), first, 0, 5), kAborted, "key");
    EXPECT_ERROR(ReadRange(store(), first, 3, 2), kAborted, "key");
    EXPECT_EQ(ContentOf(store(), "key"), data);
  }
  ASSERT_OK(harness().Remove("key"));
  EXPECT_ERROR(ReadRange(store(), first, 0, 5), kNotFound, "key");
}

TEST_P(StoreConformance, ServesManyThreads) {
  PutAll(harness(), kTree);
  RunTogether(static_cast<int>(kTree.size()), [&](int i) {
    EXPECT_EQ(ListNames(store(), {.max_entries = 3}), kTree);
    EXPECT_EQ(ContentOf(store(), kTree[i]), kTree[i]);
  });
}

TEST_P(StoreConformance, PutIfAbsentNeverReplaces) {
  if (harness().IsReadOnly()) {
    EXPECT_ERROR(store().PutIfAbsent("key", "data"), kUnimplemented);
    return;
  }
  ASSERT_OK(store().PutIfAbsent("new/folder/a b+c", "first"));
  ASSERT_OK(store().PutIfAbsent("empty", ""));
  EXPECT_ERROR(store().PutIfAbsent("new/folder/a b+c", "second"), kAlreadyExists, "a b+c");
  EXPECT_ERROR(store().PutIfAbsent("new/folder/a b+c", "first"), kAlreadyExists);
  EXPECT_EQ(ContentOf(store(), "new/folder/a b+c"), "first");
  EXPECT_EQ(ContentOf(store(), "empty"), "");
  EXPECT_EQ(ListNames(store(), {}), (Names{"empty", "new/folder/a b+c"}));
}

TEST_P(StoreConformance, DeleteRemovesOneKeyAndCanBeRepeated) {
  if (harness().IsReadOnly()) {
    EXPECT_ERROR(store().Delete("key"), kUnimplemented);
    return;
  }
  for (const char* key : {"dt=1/a b+c", "dt=1/a b+c2", "other/x"}) {
    ASSERT_OK(store().PutIfAbsent(key, "first"));
  }
  for (const char* key : {"dt=1/a b+c", "dt=1/a b+c", "never/there", "other"}) {
    EXPECT_OK(store().Delete(key));
  }
  EXPECT_ERROR(store().Stat("dt=1/a b+c"), kNotFound);
  EXPECT_EQ(ListNames(store(), {}), (Names{"dt=1/a b+c2", "other/x"}));
  ASSERT_OK(store().PutIfAbsent("dt=1/a b+c", "second"));
  EXPECT_EQ(ContentOf(store(), "dt=1/a b+c"), "second");
}

TEST_P(StoreConformance, ARaceToPutHasOneWinner) {
  if (harness().IsReadOnly()) GTEST_SKIP() << "the store is read-only";
  constexpr int kWriters = 6;
  for (int round = 0; round < 4; ++round) {
    const std::string key = fmt::format("round-{}/commit", round);
    std::vector<absl::Status> results(kWriters);
    RunTogether(kWriters, [&](int i) { results[i] = store().PutIfAbsent(key, std::to_string(i)); });
    ASSERT_EQ(std::ranges::count(results, true, &absl::Status::ok), 1);
    const auto winner = std::ranges::find(results, true, &absl::Status::ok) - results.begin();
    EXPECT_EQ(ContentOf(store(), key), std::to_string(winner));
    for (const absl::Status& result : results) {
      // A service may ask a loser to try again.
      EXPECT_TRUE(result.ok() || absl::IsAlreadyExists(result) || absl::IsUnavailable(result))
          << result;
    }
  }
}

}  // namespace
}  // namespace store_suite
}  // namespace partingest::testing
