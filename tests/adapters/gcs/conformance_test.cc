// The real SDK against fake_gcs.py, or against the user's bucket.

#include <google/cloud/storage/client.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "conformance/test_macros.h"
#include "emulator.h"
#include "partingest/gcs.h"
#include "partingest/testing/store_conformance.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

namespace cloud = ::google::cloud;

// The fake's process, which ends when its channel closes.
class FakeGcs {
 public:
  FakeGcs() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    std::string program = "python3";
    std::string script = FAKE_GCS;
    const std::array<char*, 3> words = {program.data(), script.data(), nullptr};
    EXPECT_EQ(posix_spawnp(&process_, words[0], &actions, nullptr, words.data(), environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    channel_ = ends[0];
    for (char c = 0; read(channel_, &c, 1) == 1 && c != '\n';) url_ += c;
  }

  ~FakeGcs() {
    close(channel_);
    if (process_ > 0) waitpid(process_, nullptr, 0);
  }

  const std::string& url() const { return url_; }

 private:
  pid_t process_ = 0;
  int channel_ = -1;
  std::string url_;
};

class GcsHarness final : public StoreHarness {
 public:
  GcsHarness(Place place, bool share_client) : place_(std::move(place)) {
    const bool emulated = !EnvironmentVariable("CLOUD_STORAGE_EMULATOR_ENDPOINT").empty();
    cloud::Options settings;
    if (emulated) settings.set<cloud::UnifiedCredentialsOption>(cloud::MakeInsecureCredentials());
    client_ = std::make_shared<cloud::storage::Client>(settings);
    const GcsOptions options = {
        .bucket = place_.bucket, .root = place_.root, .anonymous = emulated};
    store_ = *(share_client ? NewGcsStore(options, client_) : NewGcsStore(options));
  }

  ~GcsHarness() override { RemoveEverything(*this); }

  std::shared_ptr<ObjectStore> store() override { return store_; }

  absl::Status Put(const std::string& key, const std::string& data) override {
    return Check(client_->InsertObject(place_.bucket, place_.root + key, data).status());
  }

  absl::Status Remove(const std::string& key) override {
    return Check(client_->DeleteObject(place_.bucket, place_.root + key));
  }

  bool CanHold(const std::string& key) const override {
    return key.find_first_of("\r\n") == key.npos;
  }

 private:
  static absl::Status Check(const cloud::Status& status) {
    return status.ok() ? absl::OkStatus() : absl::UnknownError(status.message());
  }

  Place place_;
  std::shared_ptr<cloud::storage::Client> client_;
  std::shared_ptr<ObjectStore> store_;
};

StoreHarnessFactory OnFakeGcs(const char* root, bool share_client) {
  return [=]() -> std::unique_ptr<StoreHarness> {
    static const FakeGcs fake;
    EXPECT_NE(fake.url(), "") << "the fake did not start";
    if (fake.url().empty()) return nullptr;
    UseGcsEmulator(fake.url());
    return std::make_unique<GcsHarness>(Place{RandomName(), root}, share_client);
  };
}

std::unique_ptr<StoreHarness> OnRealGcs() {
  const auto place = RealBucket("PARTINGEST_TEST_GCS_URL");
  return place ? std::make_unique<GcsHarness>(*place, false) : nullptr;
}

INSTANTIATE_TEST_SUITE_P(OwnClient, StoreConformance,
                         ::testing::Values(OnFakeGcs("my root/", false)));
INSTANTIATE_TEST_SUITE_P(HostClient, StoreConformance, ::testing::Values(OnFakeGcs("", true)));
INSTANTIATE_TEST_SUITE_P(RealBucket, StoreConformance, ::testing::Values(OnRealGcs));

}  // namespace
}  // namespace partingest::testing
