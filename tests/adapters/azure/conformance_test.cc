// The real SDK against Azurite, or against the user's container.

#include <algorithm>
#include <azure/storage/blobs/blob_container_client.hpp>
#include <azure/storage/blobs/block_blob_client.hpp>

#include "conformance/test_macros.h"
#include "partingest/azure.h"
#include "partingest/testing/store_conformance.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

namespace blobs = ::Azure::Storage::Blobs;

// An exception of the SDK fails the test.
class AzureHarness final : public StoreHarness {
 public:
  AzureHarness(const std::string& connection_string, const Place& place, bool share_client)
      : root_(place.root),
        client_(std::make_shared<blobs::BlobContainerClient>(
            blobs::BlobContainerClient::CreateFromConnectionString(connection_string,
                                                                   place.bucket))) {
    const AzureOptions options = {
        .container = place.bucket, .root = root_, .connection_string = connection_string};
    store_ = *(share_client ? NewAzureStore(options, client_) : NewAzureStore(options));
  }

  ~AzureHarness() override {
    if (IsRealBucketRun()) RemoveEverything(*this);
  }

  std::shared_ptr<ObjectStore> store() override { return store_; }
  blobs::BlobContainerClient& client() { return *client_; }

  absl::Status Put(const std::string& key, const std::string& data) override {
    Azure::Core::IO::MemoryBodyStream body(reinterpret_cast<const uint8_t*>(data.data()),
                                           data.size());
    client_->GetBlockBlobClient(root_ + key).Upload(body);
    return absl::OkStatus();
  }

  absl::Status Remove(const std::string& key) override {
    client_->GetBlobClient(root_ + key).Delete();
    return absl::OkStatus();
  }

  // The service turns a backslash into '/', and refuses control characters.
  bool CanHold(const std::string& key) const override {
    return std::ranges::none_of(key, [](unsigned char c) { return c == '\\' || c < ' '; });
  }

 private:
  std::string root_;
  std::shared_ptr<blobs::BlobContainerClient> client_;
  std::shared_ptr<ObjectStore> store_;
};

std::unique_ptr<AzureHarness> OnAzurite(const char* root, bool share_client) {
  const std::string endpoint = ServerEndpoint("PARTINGEST_TEST_AZURITE_ENDPOINT");
  if (endpoint.empty()) return nullptr;
  auto harness = std::make_unique<AzureHarness>(
      "AccountName=test;AccountKey=dGVzdA==;BlobEndpoint=" + endpoint + "/test",
      Place{RandomName(), root}, share_client);
  harness->client().Create();
  return harness;
}

std::unique_ptr<StoreHarness> OnRealAzure() {
  const auto place = RealBucket("PARTINGEST_TEST_AZURE_URL");
  if (!place) return nullptr;
  const std::string connection_string = EnvironmentVariable("AZURE_STORAGE_CONNECTION_STRING");
  EXPECT_NE(connection_string, "") << "AZURE_STORAGE_CONNECTION_STRING is not set";
  if (connection_string.empty()) return nullptr;
  return std::make_unique<AzureHarness>(connection_string, *place, false);
}

INSTANTIATE_TEST_SUITE_P(OwnClient, StoreConformance,
                         ::testing::Values([] { return OnAzurite("my root/", false); }));
INSTANTIATE_TEST_SUITE_P(HostClient, StoreConformance,
                         ::testing::Values([] { return OnAzurite("", true); }));
INSTANTIATE_TEST_SUITE_P(RealBucket, StoreConformance, ::testing::Values(OnRealAzure));

TEST(AzuriteTest, ADirectoryIsNotAnObject) {
  const auto harness = OnAzurite("", false);
  if (!harness) GTEST_SKIP();
  ASSERT_OK(harness->Put("day", ""));
  ASSERT_OK(harness->Put("day/_SUCCESS", ""));
  harness->client().GetBlobClient("day").SetMetadata({{"hdi_isFolder", "true"}});
  ASSERT_OK_AND_ASSIGN(const ListPage page, harness->store()->List({}));
  ASSERT_EQ(page.objects.size(), 1U);
  EXPECT_EQ(page.objects[0].key, "day/_SUCCESS");
  EXPECT_ERROR(harness->store()->Stat("day"), kNotFound, "directory");
}

TEST(AzuriteTest, AnArchivedBlobIsListedButNotRead) {
  const auto harness = OnAzurite("", false);
  if (!harness) GTEST_SKIP();
  ASSERT_OK(harness->Put("cold", "data"));
  harness->client().GetBlobClient("cold").SetAccessTier(blobs::Models::AccessTier::Archive);
  ASSERT_OK_AND_ASSIGN(const ListPage page, harness->store()->List({}));
  ASSERT_EQ(page.objects.size(), 1U);
  std::string buffer = "....";
  EXPECT_ERROR(harness->store()->Read(page.objects[0], 0, buffer), kFailedPrecondition,
               "rehydrate");
  EXPECT_ERROR(harness->store()->PutIfAbsent("cold", "data"), kAlreadyExists);
}

TEST(AzuriteTest, AMissingContainerIsNamed) {
  const auto harness = OnAzurite("root/", false);
  if (!harness) GTEST_SKIP();
  harness->client().Delete();
  EXPECT_ERROR(harness->store()->List({}), kNotFound, "az://partingest-test-");
}

}  // namespace
}  // namespace partingest::testing
