// Storage queues against Azurite and, for what it cannot be made to do, a scripted server.

#include <azure/core/http/curl_transport.hpp>
#include <azure/storage/common/account_sas_builder.hpp>

#include "absl/strings/str_replace.h"
#include "conformance/checked.h"
#include "gmock/gmock.h"
#include "partingest/azure_queue.h"
#include "partingest/registry.h"
#include "partingest/testing/queue_conformance.h"
#include "support/scripted_server.h"
#include "support/servers.h"

namespace partingest::testing::storage_queue_test {
namespace {

namespace http = ::Azure::Core::Http;
namespace sas = ::Azure::Storage::Sas;

using ::testing::HasSubstr;
using ::testing::Not;
using Receipts = std::vector<std::string>;

constexpr const char* kAccountKey = "dGVzdA==";

// It starts with '?'.
std::string AccountSas(sas::AccountSasServices services = sas::AccountSasServices::Queue) {
  sas::AccountSasBuilder builder;
  builder.Protocol = sas::SasProtocol::HttpsAndHttp;
  builder.ExpiresOn = Azure::DateTime(2099);
  builder.Services = services;
  builder.ResourceTypes = sas::AccountSasResource::All;
  builder.SetPermissions("rwdlacup");
  return builder.GenerateSasToken(Azure::Storage::StorageSharedKeyCredential("test", kAccountKey));
}

void Create(const http::HttpMethod& method, const std::string& url, const std::string& body) {
  Azure::Core::IO::MemoryBodyStream stream(reinterpret_cast<const uint8_t*>(body.data()),
                                           body.size());
  http::Request request(method, Azure::Core::Url(url + AccountSas()), &stream);
  EXPECT_EQ(http::CurlTransport().Send(request, {})->GetStatusCode(),
            http::HttpStatusCode::Created);
}

ScratchQueue QueueOnAzurite(const AdapterOptions& access) {
  const std::string endpoint = ServerEndpoint("PARTINGEST_TEST_AZURITE_QUEUE_ENDPOINT");
  if (endpoint.empty()) return {};
  const std::string url = endpoint + "/test/" + RandomName();
  Create(http::HttpMethod::Put, url, "");
  Registry registry;
  RegisterAzure(registry);
  const SourceOptions source{.url = "az://container", .options = access};
  const auto send = [url](const std::string& body) {
    const std::string text =
        absl::StrReplaceAll(body, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
    Create(http::HttpMethod::Post, url + "/messages",
           "<QueueMessage><MessageText>" + text + "</MessageText></QueueMessage>");
  };
  return {.queue = Checked(registry.OpenQueue({url}, source)),
          .send = send,
          .missing = Checked(registry.OpenQueue({url + "-missing"}, source))};
}

INSTANTIATE_TEST_SUITE_P(StorageQueue, QueueConformance, ::testing::Values(QueueUnderTest([] {
                           return QueueOnAzurite(
                               {{"account", "test"}, {"account_key", kAccountKey}});
                         })));

TEST(StorageQueueTest, TakesASasOrAConnectionString) {
  for (const AdapterOptions& access : std::vector<AdapterOptions>{
           {{"account", "test"}, {"sas_token", AccountSas()}},
           {{"connection_string", std::string("AccountName=test;AccountKey=") + kAccountKey}},
           {{"connection_string",
             "AccountName=test;SharedAccessSignature=" + AccountSas().substr(1)}}}) {
    SCOPED_TRACE(::testing::PrintToString(access));
    const ScratchQueue scratch = QueueOnAzurite(access);
    if (!scratch.queue) GTEST_SKIP();
    scratch.send("a");
    ASSERT_OK_AND_ASSIGN(const std::vector<QueueMessage> messages, scratch.queue->Receive({}));
    ASSERT_EQ(messages.size(), 1);
    const Receipts receipts = {messages[0].receipt};
    EXPECT_OK(scratch.queue->Extend(receipts, absl::Minutes(1))[0]);
    EXPECT_OK(scratch.queue->Delete(receipts)[0]);
    EXPECT_ERROR(scratch.queue->Delete(receipts)[0], kAborted);
  }
}

TEST(StorageQueueTest, ExplainsASasThatIsOnlyForBlobs) {
  const ScratchQueue scratch = QueueOnAzurite(
      {{"account", "test"}, {"sas_token", AccountSas(sas::AccountSasServices::Blobs)}});
  if (!scratch.queue) GTEST_SKIP();
  EXPECT_ERROR(scratch.queue->Receive({}), kPermissionDenied, "must also cover the queue");
}

class ScriptedQueue : public ::testing::Test {
 protected:
  ScriptedServer server;
  const AzureOptions access{
      .account = "test", .sas_token = "sv=1&sig=s3cret", .stall_timeout = absl::Seconds(2)};
  const std::shared_ptr<Queue> queue = Checked(NewAzureQueue(
      {.url = server.url() + "/elsewhere/events/", .endpoint = server.url() + "/test"}, access));
};

TEST_F(ScriptedQueue, EachFailureCostsOneRequestAndShowsNoSecret) {
  using Code = absl::StatusCode;
  const auto error = [](int status, const std::string& name) {
    return ScriptedServer::Answer{
        status,
        "<Error><Code>" + name + "</Code><Message>s3cret</Message></Error>",
        {{"Content-Type", "application/xml"}}};
  };
  const std::vector<std::pair<ScriptedServer::Answer, Code>> cases = {
      {error(503, "ServerBusy"), Code::kResourceExhausted},
      {error(500, "OperationTimedOut"), Code::kUnavailable},
      {error(403, "AuthenticationFailed"), Code::kUnauthenticated},
      {error(404, "QueueNotFound"), Code::kNotFound},
      {{200, "<html>sign in</html>"}, Code::kUnavailable},
      {{200, "<QueueMessagesList><QueueMessage><MessageId>"}, Code::kUnavailable},
      {{200, "<QueueMessagesList><QueueMessage></QueueMessage></QueueMessagesList>"},
       Code::kUnavailable},
      {{.body = "<QueueMessagesList/>", .cut_at = 3, .stall = true}, Code::kUnavailable},
  };
  for (const auto& [answer, code] : cases) {
    server.Add(answer);
    const absl::Status status = queue->Receive({}).status();
    EXPECT_EQ(status.code(), code) << answer.body << status;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  }
  ASSERT_EQ(server.requests().size(), cases.size());
  EXPECT_THAT(server.requests()[0], HasSubstr("GET /test/events/messages?"));
}

TEST_F(ScriptedQueue, SendsTheNewestPopReceiptEncoded) {
  server.Add(
      {200,
       "<QueueMessagesList><QueueMessage><MessageId>m</MessageId><PopReceipt>a+/=</PopReceipt>"
       "<MessageText/></QueueMessage></QueueMessagesList>"});
  server.Add({204, "", {{"x-ms-popreceipt", "b+"}}});
  server.Add({204});
  ASSERT_OK_AND_ASSIGN(const std::vector<QueueMessage> messages,
                       queue->Receive({.max_messages = 500}));
  ASSERT_EQ(messages.size(), 1);
  const Receipts receipts = {messages[0].receipt};
  EXPECT_OK(queue->Extend(receipts, absl::Milliseconds(1500))[0]);
  EXPECT_OK(queue->Delete(receipts)[0]);
  EXPECT_THAT(server.requests(),
              ::testing::ElementsAre(HasSubstr("numofmessages=32"),
                                     ::testing::AllOf(HasSubstr("/m?popreceipt=a%2B%2F%3D"),
                                                      HasSubstr("visibilitytimeout=2")),
                                     HasSubstr("/m?popreceipt=b%2B")));
}

TEST_F(ScriptedQueue, ReadsARefusalThatArrivesWithItsContinue) {
  server.Add({100,
              "HTTP/1.1 400 Bad Request\r\nx-ms-error-code: PopReceiptMismatch\r\n"
              "Content-Type: application/xml\r\nContent-Length: 8\r\n\r\n<Error/>"});
  EXPECT_ERROR(queue->Extend(Receipts{"m receipt"}, absl::Minutes(1))[0], kAborted,
               "PopReceiptMismatch");
}

TEST_F(ScriptedQueue, AnOutageDoesNotCostARequestForEachReceipt) {
  const std::vector<absl::Status> statuses = queue->Delete(Receipts(100, "m receipt"));
  ASSERT_EQ(statuses.size(), 100);
  for (const absl::Status& status : statuses) EXPECT_ERROR(status, kUnavailable, "delete from");
  EXPECT_LE(server.requests().size(), 8);
}

TEST_F(ScriptedQueue, RefusesBadNames) {
  for (const std::string& url :
       {std::string("events"), server.url(), server.url() + "/events?sig=s3cret"}) {
    const absl::Status status = NewAzureQueue({url}, access).status();
    EXPECT_ERROR(status, kInvalidArgument, "has the form");
    EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  }
  EXPECT_ERROR(NewAzureQueue({server.url() + "/events", "host"}, access), kInvalidArgument,
               "endpoint");
}

}  // namespace
}  // namespace partingest::testing::storage_queue_test
