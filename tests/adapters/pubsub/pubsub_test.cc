// The Pub/Sub queue against a fake of the service. tests/cli/watch_clouds_test.py adds TLS.

#include "partingest/pubsub.h"

#include <map>

#include "conformance/checked.h"
#include "fake/server.h"
#include "gmock/gmock.h"
#include "partingest/registry.h"
#include "partingest/testing/queue_conformance.h"

namespace partingest::testing {
namespace {

using Receipts = std::vector<std::string>;

std::shared_ptr<Queue> Subscribe(const FakePubSub& server,
                                 const std::string& name = FakePubSub::kSubscription) {
  Registry registry;
  RegisterPubSub(registry);
  return Checked(registry.OpenQueue({name, server.endpoint()},
                                    {.url = "gs://bucket", .options = {{"anonymous", "true"}}}));
}

ScratchQueue OnFakePubSub() {
  const auto server = std::make_shared<FakePubSub>();
  return {.queue = Subscribe(*server),
          .send = [server](const std::string& body) { server->messages().Send(body); },
          .missing = Subscribe(*server, "projects/test/subscriptions/missing")};
}

INSTANTIATE_TEST_SUITE_P(PubSub, QueueConformance, ::testing::Values(QueueUnderTest(OnFakePubSub)));

class PubSubTest : public ::testing::Test {
 protected:
  std::vector<QueueMessage> Pull() {
    return Checked(queue->Receive({.max_messages = 5000, .wait = absl::Minutes(1)}));
  }

  std::map<std::string, int> Counts() {
    std::map<std::string, int> counts;
    for (const FakePubSub::Request& request : server.requests()) ++counts[request.method];
    return counts;
  }

  FakePubSub server{{.exactly_once = true}};
  std::shared_ptr<Queue> queue = Subscribe(server);
};

TEST_F(PubSubTest, GivesAttributesAndALargeBodyAndSendsNoTokenWithoutTls) {
  const std::map<std::string, std::string> attributes = {{"objectId", "a é"}, {"empty", ""}};
  server.messages().SendWithAttributes(std::string(9'000'000, '\xff'), attributes);
  const std::vector<QueueMessage> messages = Pull();
  ASSERT_EQ(messages.size(), 1);
  EXPECT_EQ(messages[0].attributes, attributes);
  EXPECT_EQ(messages[0].body.size(), 9'000'000);
  EXPECT_EQ(server.requests()[0].authorization, "");
}

TEST_F(PubSubTest, AThousandMessagesShareEachRequest) {
  for (int i = 0; i < 1200; ++i) server.messages().Send("a");
  Receipts receipts;
  for (int pull = 0; pull < 2; ++pull) {
    for (const QueueMessage& message : Pull()) receipts.push_back(message.receipt);
  }
  EXPECT_EQ(queue->Delete(receipts), std::vector<absl::Status>(1200));
  EXPECT_TRUE(server.messages().Remaining().empty());
  EXPECT_EQ(Counts(), (std::map<std::string, int>{
                          {"Pull", 2}, {"ModifyAckDeadline", 2}, {"Acknowledge", 2}}));
}

TEST_F(PubSubTest, ExactlyOnceDeliveryBlamesOnlyTheStaleReceipt) {
  server.messages().Send("a");
  const Receipts receipts = {"stale", Pull().at(0).receipt};
  for (const auto& statuses :
       {queue->Extend(receipts, absl::Minutes(1)), queue->Delete(receipts)}) {
    EXPECT_ERROR(statuses.at(0), kAborted, "INVALID_ACK_ID");
    EXPECT_OK(statuses.at(1));
  }
}

TEST_F(PubSubTest, EachFailureCostsOneRequest) {
  using Code = absl::StatusCode;
  const std::map<Code, Code> cases = {{Code::kUnavailable, Code::kUnavailable},
                                      {Code::kInternal, Code::kUnavailable},
                                      {Code::kAborted, Code::kUnavailable},
                                      {Code::kResourceExhausted, Code::kResourceExhausted},
                                      {Code::kPermissionDenied, Code::kPermissionDenied},
                                      {Code::kUnauthenticated, Code::kUnauthenticated}};
  for (const auto& [given, want] : cases) {
    server.FailNext({given, "no"});
    EXPECT_EQ(queue->Receive({.wait = absl::Minutes(1)}).status(),
              absl::Status(want, "receive from projects/test/subscriptions/events: no"));
    server.FailNext({given, "no"});
    EXPECT_EQ(queue->Delete(Receipts(2500, "r")).at(2499).code(), want);
  }
  EXPECT_EQ(server.requests().size(), 2 * cases.size());
}

TEST_F(PubSubTest, RefusesAVisibilityThatTheServiceWould) {
  EXPECT_ERROR(queue->Receive({.visibility = absl::Minutes(11)}), kInvalidArgument, "at most 10m");
  EXPECT_ERROR(queue->Extend(Receipts{"r"}, absl::Minutes(11)).at(0), kInvalidArgument,
               "at most 10m");
  EXPECT_TRUE(server.requests().empty());
}

// The test program's main has set PUBSUB_EMULATOR_HOST to a loopback port that refuses connections.
TEST(PubSubOptionsTest, AServerThatIsDownIsAnOutageAndNoEmptyPoll) {
  ASSERT_OK_AND_ASSIGN(const auto queue,
                       NewPubSubQueue({.subscription = FakePubSub::kSubscription}));
  EXPECT_ERROR(queue->Receive({}), kUnavailable, "127.0.0.1");
}

TEST(PubSubOptionsTest, RefusesBadSettings) {
  for (const char* name : {"", "events", "projects/p/topics/t", "projects//subscriptions/s",
                           "projects/p/subscriptions/a b"}) {
    EXPECT_ERROR(NewPubSubQueue({.subscription = name}), kInvalidArgument, "projects/PROJECT");
  }
  for (const char* endpoint : {"127.0.0.1:1", "http://127.0.0.1/v1", "http://u:p@127.0.0.1"}) {
    EXPECT_ERROR(NewPubSubQueue({FakePubSub::kSubscription, endpoint}), kInvalidArgument,
                 "endpoint");
  }
  EXPECT_ERROR(NewPubSubQueue({.subscription = FakePubSub::kSubscription,
                               .stall_timeout = absl::ZeroDuration()}),
               kInvalidArgument, "stall_timeout");
}

}  // namespace
}  // namespace partingest::testing
