#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentials.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/CreateBucketRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/PutObjectRequest.h>

#include <sstream>

#include "conformance/test_macros.h"
#include "partingest/registry.h"
#include "partingest/s3.h"
#include "partingest/testing/store_conformance.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

std::string MinioEndpoint() { return ServerEndpoint("PARTINGEST_TEST_S3_ENDPOINT"); }

// A host that runs the SDK itself.
class S3Harness final : public StoreHarness {
 public:
  // In a new bucket.
  S3Harness(const std::string& endpoint, bool share_client) {
    Aws::S3::S3ClientConfiguration config(Aws::Client::ClientConfigurationInitValues{true});
    config.endpointOverride = endpoint;
    config.useVirtualAddressing = false;
    config.checksumConfig.requestChecksumCalculation =
        Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
    client_ = std::make_shared<Aws::S3::S3Client>(
        Aws::Auth::AWSCredentials("minioadmin", "minioadmin"), nullptr, config);
    EXPECT_OK(
        Check(client_->CreateBucket(Aws::S3::Model::CreateBucketRequest().WithBucket(bucket_))));
    if (share_client) {
      store_ = *NewS3Store({.bucket = bucket_}, client_);
    } else {
      // A neighbour whose name starts like the root's.
      EXPECT_OK(Put("my root2/key", ""));
      root_ = "my root/";
      store_ = *NewS3Store("s3://" + bucket_ + "/my root", {{"endpoint", endpoint}});
    }
  }

  // In the user's bucket, with the environment's credentials, region and endpoint.
  explicit S3Harness(const Place& place) : bucket_(place.bucket), root_(place.root), real_(true) {
    Aws::S3::S3ClientConfiguration config;
    config.endpointOverride = EnvironmentVariable("AWS_ENDPOINT_URL");
    config.useVirtualAddressing = config.endpointOverride.empty();
    config.checksumConfig.requestChecksumCalculation =
        Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
    client_ = std::make_shared<Aws::S3::S3Client>(config);
    store_ = *NewS3Store({.bucket = bucket_, .root = root_, .endpoint = config.endpointOverride});
  }

  ~S3Harness() override {
    if (real_) RemoveEverything(*this);
  }

  std::shared_ptr<ObjectStore> store() override { return store_; }

  absl::Status Put(const std::string& key, const std::string& data) override {
    Aws::S3::Model::PutObjectRequest request;
    request.WithBucket(bucket_)
        .WithKey(root_ + key)
        .SetBody(std::make_shared<std::stringstream>(data));
    return Check(client_->PutObject(request));
  }

  absl::Status Remove(const std::string& key) override {
    return Check(client_->DeleteObject(
        Aws::S3::Model::DeleteObjectRequest().WithBucket(bucket_).WithKey(root_ + key)));
  }

 private:
  struct Sdk {
    Sdk() { Aws::InitAPI(options); }
    ~Sdk() { Aws::ShutdownAPI(options); }
    Aws::SDKOptions options;
  };

  template <typename Outcome>
  static absl::Status Check(const Outcome& outcome) {
    return outcome.IsSuccess() ? absl::OkStatus()
                               : absl::UnknownError(outcome.GetError().GetMessage());
  }

  Sdk sdk_;
  std::string bucket_ = RandomName();
  std::string root_;
  bool real_ = false;
  std::shared_ptr<Aws::S3::S3Client> client_;
  std::shared_ptr<ObjectStore> store_;
};

StoreHarnessFactory OnMinio(bool share_client) {
  return [share_client]() -> std::unique_ptr<StoreHarness> {
    const std::string endpoint = MinioEndpoint();
    return endpoint.empty() ? nullptr : std::make_unique<S3Harness>(endpoint, share_client);
  };
}

std::unique_ptr<StoreHarness> OnRealS3() {
  const auto place = RealBucket("PARTINGEST_TEST_S3_URL");
  return place ? std::make_unique<S3Harness>(*place) : nullptr;
}

INSTANTIATE_TEST_SUITE_P(RealBucket, StoreConformance, ::testing::Values(OnRealS3));
INSTANTIATE_TEST_SUITE_P(OwnClient, StoreConformance, ::testing::Values(OnMinio(false)));
INSTANTIATE_TEST_SUITE_P(HostClient, StoreConformance, ::testing::Values(OnMinio(true)));

TEST(MinioTest, AMissingBucketIsNamed) {
  const std::string endpoint = MinioEndpoint();
  if (endpoint.empty()) GTEST_SKIP();
  Registry registry;
  RegisterS3(registry);
  ASSERT_OK_AND_ASSIGN(const auto store, registry.OpenStore({.url = "s3://no-such-bucket/a",
                                                             .options = {{"endpoint", endpoint}}}));
  EXPECT_ERROR(store->List({}), kNotFound, "s3://no-such-bucket/a/");
}

TEST(MinioTest, AKeyThatTheHostsSdkWouldChangeIsRefused) {
  const std::unique_ptr<StoreHarness> harness = OnMinio(true)();
  if (!harness) GTEST_SKIP();
  EXPECT_ERROR(harness->store()->Stat("a//b"), kUnimplemented, "preservePathSeparators");
}

}  // namespace
}  // namespace partingest::testing
