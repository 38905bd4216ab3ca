// The SQS queue against moto.

#include <aws/core/Aws.h>
#include <aws/sqs/SQSClient.h>
#include <aws/sqs/model/CreateQueueRequest.h>
#include <aws/sqs/model/SendMessageRequest.h>

#include "conformance/checked.h"
#include "partingest/registry.h"
#include "partingest/s3.h"
#include "partingest/testing/queue_conformance.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

// A new queue, and its sender's side.
class MotoQueue {
 public:
  explicit MotoQueue(const std::string& endpoint) {
    Aws::InitAPI(options_);
    Aws::SQS::SQSClientConfiguration config(Aws::Client::ClientConfigurationInitValues{true});
    config.endpointOverride = endpoint;
    client_ = std::make_unique<Aws::SQS::SQSClient>(Aws::Auth::AWSCredentials("test", "test"),
                                                    nullptr, config);
    const auto made =
        client_->CreateQueue(Aws::SQS::Model::CreateQueueRequest().WithQueueName(RandomName()));
    EXPECT_TRUE(made.IsSuccess()) << made.GetError().GetMessage();
    url_ = made.GetResult().GetQueueUrl();
  }
  MotoQueue(const MotoQueue&) = delete;
  MotoQueue& operator=(const MotoQueue&) = delete;
  ~MotoQueue() {
    client_.reset();
    Aws::ShutdownAPI(options_);
  }

  const std::string& url() const { return url_; }

  void Send(const std::string& body) const {
    const auto sent = client_->SendMessage(
        Aws::SQS::Model::SendMessageRequest().WithQueueUrl(url_).WithMessageBody(body));
    EXPECT_TRUE(sent.IsSuccess()) << sent.GetError().GetMessage();
  }

 private:
  Aws::SDKOptions options_;
  std::unique_ptr<Aws::SQS::SQSClient> client_;
  std::string url_;
};

ScratchQueue SqsOnMoto() {
  const std::string endpoint = ServerEndpoint("PARTINGEST_TEST_MOTO_ENDPOINT");
  if (endpoint.empty()) return {};
  const auto moto = std::make_shared<MotoQueue>(endpoint);
  Registry registry;
  RegisterS3(registry);
  const auto open = [&](const std::string& url) {
    const auto queue = Checked(registry.OpenQueue({url, endpoint}, {.url = "s3://bucket"}));
    // The SDK must outlive each queue.
    const auto both =
        std::make_shared<std::pair<std::shared_ptr<MotoQueue>, std::shared_ptr<Queue>>>(moto,
                                                                                        queue);
    return std::shared_ptr<Queue>(both, queue.get());
  };
  return {.queue = open(moto->url()),
          .send = [moto](const std::string& body) { moto->Send(body); },
          .missing = open(moto->url() + "-missing")};
}

INSTANTIATE_TEST_SUITE_P(Sqs, QueueConformance, ::testing::Values(QueueUnderTest(SqsOnMoto)));

}  // namespace
}  // namespace partingest::testing
