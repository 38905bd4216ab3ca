#include "partingest/local.h"

#include <sys/fsuid.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "common/folder_reader.h"
#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "local/local_tree.h"
#include "partingest/registry.h"
#include "partingest/testing/store_conformance.h"
#include "support/temp_folder.h"

namespace partingest::testing {
namespace {

namespace fs = std::filesystem;
using Keys = std::vector<std::string>;

class LocalHarness final : public StoreHarness {
 public:
  std::shared_ptr<ObjectStore> store() override { return store_; }
  absl::Status Put(const std::string& key, const std::string& data) override {
    folder_.Write(key, data);
    return absl::OkStatus();
  }
  absl::Status Remove(const std::string& key) override {
    return fs::remove(folder_.path(key)) ? absl::OkStatus() : absl::NotFoundError(key);
  }

 private:
  TempFolder folder_;
  std::shared_ptr<ObjectStore> store_ = NewLocalStore(folder_.path());
};

INSTANTIATE_TEST_SUITE_P(Local, StoreConformance,
                         ::testing::Values([] { return std::make_unique<LocalHarness>(); }));

// Makes file permissions bind this thread even when the tests run as root.
struct AsNobody {
  ~AsNobody() { setfsuid(before); }
  int before = setfsuid(65534);
};

struct LocalTest : ::testing::Test {
  Keys List(const ListRequest& request = {}) const {
    const absl::StatusOr<ListPage> page = store->List(request);
    if (!page.ok()) return {page.status().ToString()};
    Keys keys = page->prefixes;
    for (const ObjectInfo& object : page->objects) keys.push_back(object.key);
    return keys;
  }

  TempFolder folder;
  std::shared_ptr<ObjectStore> store = NewLocalStore(folder.path("root"));
  std::string byte = " ";
};

TEST_F(LocalTest, AMissingRootIsNamedAndAPutMakesIt) {
  EXPECT_ERROR(store->List({.prefix = "a/"}), kNotFound, folder.path("root"));
  ASSERT_OK(store->PutIfAbsent("a/b", "x"));
  EXPECT_ERROR(store->PutIfAbsent("a/b", "y"), kAlreadyExists);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path("root/a")), {}), 1);
  EXPECT_ERROR(NewLocalStore(folder.path("root/a/b"))->List({}), kNotFound, "Not a directory");
}

TEST_F(LocalTest, KeysCannotLeaveTheRoot) {
  folder.Write("outside", "x");
  folder.Write("root/a/b", "x");
  ASSERT_OK_AND_ASSIGN(ObjectInfo object, NewLocalStore(folder.path())->Stat("outside"));
  for (const std::string& key : Keys{"../outside", "a/../../outside", folder.path("outside"),
                                     "a//b", "./a/b", std::string("a/b\0c", 5)}) {
    object.key = key;
    EXPECT_EQ(List({.prefix = key}), Keys{});
    EXPECT_ERROR(store->Stat(key), kNotFound);
    EXPECT_ERROR(store->Read(object, 0, byte), kNotFound);
    EXPECT_ERROR(store->PutIfAbsent(key, ""), kInvalidArgument);
  }
}

TEST_F(LocalTest, FollowsLinksWithoutLooping) {
  folder.Write("elsewhere/file", "x");
  folder.Write("root/a/file", "x");
  fs::create_symlink("../elsewhere", folder.path("root/folder"));
  fs::create_symlink("a/file", folder.path("root/link"));
  fs::create_symlink("..", folder.path("root/a/up"));
  fs::create_symlink("self", folder.path("root/self"));
  fs::create_symlink("nothing", folder.path("root/dangling"));
  EXPECT_EQ(List(), (Keys{"a/file", "folder/file", "link"}));
  EXPECT_EQ(List({.prefix = "a/", .delimited = true}), Keys{"a/file"});
  EXPECT_EQ(List({.prefix = "a/up/"}), Keys{});
}

TEST_F(LocalTest, AFifoIsNoObjectAndNeverBlocks) {
  folder.Write("root/pipe", "x");
  ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store->Stat("pipe"));
  fs::remove(folder.path("root/pipe"));
  ASSERT_EQ(mkfifo(folder.path("root/pipe").c_str(), 0600), 0);
  EXPECT_EQ(List(), Keys{});
  EXPECT_ERROR(store->Stat("pipe"), kNotFound);
  EXPECT_ERROR(store->Read(object, 0, byte), kAborted);
}

TEST_F(LocalTest, WhatCannotBeReadIsAnErrorOnlyWhereItIsAskedFor) {
  folder.Write("root/open/secret", "x");
  folder.Write("root/shut/file", "x");
  for (const char* name : {"", "root", "root/open"})
    fs::permissions(folder.path(name), fs::perms::all);
  for (const char* name : {"root/open/secret", "root/shut"}) fs::permissions(folder.path(name), {});
  {
    const AsNobody nobody;
    EXPECT_ERROR(store->List({}), kPermissionDenied, "root/shut");
    EXPECT_EQ(List({.prefix = "o"}), Keys{"open/secret"});
    EXPECT_ERROR(store->Read({.key = "open/secret"}, 0, byte), kPermissionDenied, "open/secret");
  }
  fs::permissions(folder.path("root/shut"), fs::perms::all);
}

TEST_F(LocalTest, AChangeInPlaceIsANewVersion) {
  folder.Write("root/log", "x");
  ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store->Stat("log"));
  EXPECT_THAT(object.version, ::testing::MatchesRegex("[0-9a-f]{16}"));
  std::ofstream(folder.path("root/log"), std::ios::app) << "y";
  EXPECT_ERROR(store->Read(object, 0, byte), kAborted, "changed");
}

TEST_F(LocalTest, APageTokenOutlivesTheStoreThatGaveIt) {
  for (const char* key : {"root/a/1", "root/a/2", "root/b/1"}) folder.Write(key, "x");
  ASSERT_OK_AND_ASSIGN(const ListPage keys, store->List({.max_entries = 1}));
  ASSERT_OK_AND_ASSIGN(const ListPage folders, store->List({.delimited = true, .max_entries = 1}));
  store = NewLocalStore(folder.path("root/"));
  EXPECT_EQ(List({.page = keys.next_page}), (Keys{"a/2", "b/1"}));
  EXPECT_EQ(List({.delimited = true, .page = folders.next_page}), Keys{"b/"});
}

TEST_F(LocalTest, AFolderLargerThanTheWindowIsReadInOrder) {
  Keys expected;
  for (int i = 0; i < 500; ++i) folder.Write(expected.emplace_back(std::to_string(i * 7919)), "");
  std::ranges::sort(expected);
  constexpr size_t kWindow = 256;
  local::LocalTree tree(folder.path() + "/");
  internal::FolderReader reader(tree, "", "", "", kWindow);
  expected.emplace_back();
  for (const std::string& name : expected) {
    ASSERT_OK_AND_ASSIGN(const internal::FolderEntry got, reader.Next());
    ASSERT_EQ(got.name, name);
    ASSERT_LT(reader.bytes(), 3 * kWindow);
  }
}

TEST_F(LocalTest, OpensPathsAndFileUrls) {
  folder.Write("a b/file", "x");
  Registry registry;
  RegisterLocal(registry);
  const std::string encoded = folder.path("a%20b");
  for (const std::string& url :
       {folder.path("a b"), "file://" + encoded, "file://localhost" + encoded, "file:" + encoded}) {
    ASSERT_OK_AND_ASSIGN(store, registry.OpenStore({.url = url}));
    EXPECT_EQ(List(), Keys{"file"}) << url;
  }
  EXPECT_ERROR(registry.OpenStore({.url = "file://host/a"}), kInvalidArgument, "file:///");
  EXPECT_ERROR(registry.OpenStore({.url = "a", .options = {{"region", "x"}}}), kInvalidArgument,
               "region");
}

}  // namespace
}  // namespace partingest::testing
