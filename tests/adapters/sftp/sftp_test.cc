// The store on a real server. tests/cli/sftp_test.py has logins, broken connections and costs.

#include "partingest/sftp.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/time/clock.h"
#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "partingest/testing/store_conformance.h"
#include "server.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

namespace fs = std::filesystem;

class SftpHarness final : public StoreHarness {
 public:
  static std::unique_ptr<SftpHarness> Make() {
    const SftpServer* const server = SftpServer::Get();
    return server == nullptr ? nullptr : std::make_unique<SftpHarness>(*server);
  }

  explicit SftpHarness(const SftpServer& server) : server_(server) {
    fs::create_directory(path(""));
  }
  ~SftpHarness() override { fs::remove_all(path("")); }

  std::shared_ptr<ObjectStore> store() override { return store_; }
  absl::Status Put(const std::string& key, const std::string& data) override {
    server_.files().Write(root_ + key, data);
    return absl::OkStatus();
  }
  absl::Status Remove(const std::string& key) override {
    return fs::remove(path(key)) ? absl::OkStatus() : absl::NotFoundError(key);
  }
  // rclone shows control characters as their symbols.
  bool CanHold(const std::string& key) const override {
    return std::ranges::none_of(key, [](unsigned char c) { return c < ' '; });
  }
  bool IsReadOnly() const override { return true; }

  std::string path(const std::string& key) const { return server_.files().path(root_ + key); }

 private:
  const SftpServer& server_;
  std::string root_ = RandomName() + '/';
  std::shared_ptr<ObjectStore> store_ = NewSftpStore(server_.url(root_), server_.options()).value();
};

INSTANTIATE_TEST_SUITE_P(Sftp, StoreConformance, ::testing::Values(SftpHarness::Make));

struct SftpTest : ::testing::Test {
  void SetUp() override {
    if (!harness) GTEST_SKIP() << "rclone is not installed";
    store = harness->store();
  }

  // With a time that needs no settling.
  void PutOld(const std::string& key, const std::string& data) const {
    ASSERT_OK(harness->Put(key, data));
    fs::last_write_time(harness->path(key),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  }

  absl::StatusOr<std::string> Read(const ObjectInfo& object, size_t offset, size_t size) const {
    std::string data(size, '#');
    PARTINGEST_ASSIGN_OR_RETURN(const size_t got, store->Read(object, offset, data));
    return data.substr(0, got);
  }

  std::unique_ptr<SftpHarness> harness = SftpHarness::Make();
  std::shared_ptr<ObjectStore> store;
};

TEST_F(SftpTest, AFileThatGrowsBetweenTwoReadsIsAnotherVersion) {
  PutOld("a", "first");
  ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store->Stat("a"));
  EXPECT_EQ(Read(object, 0, 2).value_or(""), "fi");
  std::ofstream(harness->path("a"), std::ios::app) << " and more";
  EXPECT_ERROR(Read(object, 2, 3), kAborted, "has changed");
}

TEST_F(SftpTest, AFileThatIsRenamedIsGoneAndOneRenamedOverItIsAnotherVersion) {
  PutOld("a", "first");
  PutOld("b", "second");
  ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store->Stat("a"));
  fs::rename(harness->path("a"), harness->path("done"));
  EXPECT_ERROR(Read(object, 0, 5), kNotFound, "/a");
  fs::rename(harness->path("b"), harness->path("a"));
  EXPECT_ERROR(Read(object, 0, 5), kAborted, "/a");
}

TEST_F(SftpTest, AFolderThatIsRenamedBetweenPagesIsEmpty) {
  for (const char* key : {"a/1", "a/2", "b/1", "c/1"}) PutOld(key, "x");
  ASSERT_OK_AND_ASSIGN(const ListPage first, store->List({.max_entries = 1}));
  fs::rename(harness->path("b"), harness->path("0"));
  ASSERT_OK_AND_ASSIGN(const ListPage rest, store->List({.page = first.next_page}));
  EXPECT_THAT(rest.objects, ::testing::ElementsAre(::testing::Field(&ObjectInfo::key, "a/2"),
                                                   ::testing::Field(&ObjectInfo::key, "c/1")));
}

TEST_F(SftpTest, AVersionNeverStandsForTwoContentsOfTheSameSize) {
  ASSERT_OK(harness->Put("a", "00000000"));
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int i = 1; !stop.stop_requested(); ++i) {
      std::fstream(harness->path("a")) << fmt::format("{:08}", i);
      absl::SleepFor(absl::Milliseconds(5));
    }
  });
  ASSERT_OK_AND_ASSIGN(const ObjectInfo object, store->Stat("a"));
  EXPECT_ERROR(Read(object, 0, 8), kAborted);
}

TEST_F(SftpTest, APageTakesInABoundedNumberOfFolders) {
  for (int i = 0; i < 150; ++i) PutOld(fmt::format("{:03}/a", i), "x");
  ListRequest request;
  std::vector<size_t> sizes;
  do {
    ASSERT_OK_AND_ASSIGN(const ListPage page, store->List(request));
    sizes.push_back(page.objects.size());
    request.page = page.next_page;
  } while (!request.page.empty());
  EXPECT_THAT(sizes, ::testing::ElementsAre(63, 65, 22));
}

TEST_F(SftpTest, NoKeyLeadsOutOfTheRoot) {
  PutOld("inner/a", "x");
  for (const char* key : {"inner/../inner/a", "./inner/a", "inner//a", "/inner/a", ""}) {
    EXPECT_ERROR(store->Stat(key), kNotFound, "not below the root");
  }
  ASSERT_OK_AND_ASSIGN(const ListPage page, store->List({.prefix = "../"}));
  EXPECT_THAT(page.objects, ::testing::IsEmpty());
}

TEST_F(SftpTest, AMissingRootIsNotAnEmptyOne) {
  const SftpServer& server = *SftpServer::Get();
  ASSERT_OK_AND_ASSIGN(store, NewSftpStore(server.url("no/such"), server.options()));
  EXPECT_ERROR(store->List({}), kNotFound, "/no/such/");
}

TEST(SftpSettings, ABadUrlIsRefusedAndNotRepeated) {
  for (const char* url : {"sftp://host/in", "sftp://@host/", "sftp://me@/", "sftp://me@host:0/",
                          "sftp://me@host:x/", "sftp://me:s3cret@host/", "ftp://me@host/"}) {
    const absl::Status error = NewSftpStore(url, {{"password", "x"}}).status();
    EXPECT_ERROR(error, kInvalidArgument, "sftp://user@host/folder/") << url;
    EXPECT_THAT(error.ToString(), ::testing::Not(::testing::HasSubstr("s3cret")));
  }
  for (const char* url : {"sftp://me@host", "sftp://me@corp@host:2222/~/in", "sftp://me@[::1]/"}) {
    EXPECT_OK(NewSftpStore(url, {{"password", "x"}})) << url;
  }
}

TEST(SftpSettings, ABadOptionIsNamed) {
  for (const auto& [name, value] : AdapterOptions{{"connections", "0"},
                                                  {"host_fingerprint", "MD5:00:11"},
                                                  {"pasword", "x"},
                                                  {"private_key", "beside the file"},
                                                  {"settle_time", "10ms"},
                                                  {"stall_timeout", "0"}}) {
    EXPECT_ERROR(NewSftpStore("sftp://me@host/", {{"private_key_file", "key"}, {name, value}}),
                 kInvalidArgument, name);
  }
  EXPECT_ERROR(NewSftpStore("sftp://me@host/", {}), kInvalidArgument, "password");
}

}  // namespace
}  // namespace partingest::testing
