// What Azurite cannot be made to do, played by a scripted server.

#include <thread>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "partingest/azure.h"
#include "support/scripted_server.h"

namespace partingest {
namespace {

using Answer = ScriptedServer::Answer;
using Code = absl::StatusCode;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kDate = "Mon, 04 Aug 2025 12:00:00 GMT";

Answer Error(int status, std::string_view name, std::string_view message = "text") {
  return {status,
          fmt::format("<Error><Code>{}</Code><Message>{}</Message></Error>", name, message),
          {{"Content-Type", "application/xml"}}};
}

std::string Blob(std::string_view name, std::string_view type = "file") {
  return fmt::format(
      "<Blob><Name>{}</Name><Properties><Last-Modified>{}</Last-Modified><Etag>0x1</Etag>"
      "<ResourceType>{}</ResourceType><Content-Length>0</Content-Length></Properties></Blob>",
      name, kDate, type);
}

Answer Listing(std::string_view blobs = "") {
  return {200, fmt::format("<EnumerationResults><Blobs>{}</Blobs></EnumerationResults>", blobs)};
}

Answer Account(bool hierarchical) {
  return {200,
          "",
          {{"x-ms-sku-name", "Standard_LRS"},
           {"x-ms-account-kind", "StorageV2"},
           {"x-ms-is-hns-enabled", hierarchical ? "true" : "false"}}};
}

// Bytes 2 to 7 of "0123456789".
Answer Range(std::optional<size_t> cut_at = {}, bool stall = false) {
  return {206,
          "234567",
          {{"ETag", "\"0x1\""},
           {"Content-Range", "bytes 2-7/10"},
           {"Last-Modified", kDate},
           {"x-ms-creation-time", kDate},
           {"x-ms-blob-type", "BlockBlob"},
           {"x-ms-server-encrypted", "true"}},
          cut_at,
          stall};
}

struct AzureTest : ::testing::Test {
  void SetUp() override { Open({{"anonymous", "true"}}); }

  void Open(AdapterOptions options) {
    options.emplace("endpoint", server.url() + "/test");
    ASSERT_OK_AND_ASSIGN(store, NewAzureStore("az://box/root", options));
  }

  absl::StatusOr<ListPage> List(Answer answer, const ListRequest& request = {}) {
    server.Add(std::move(answer));
    return store->List(request);
  }

  absl::StatusOr<size_t> Read(Answer answer) {
    server.Add(std::move(answer));
    return store->Read({"key", "0x1", 10}, 2, buffer);
  }

  std::string LastRequest() { return server.requests().back(); }

  ScriptedServer server;
  std::shared_ptr<ObjectStore> store;
  std::string buffer = "......";
};

TEST_F(AzureTest, AReadIsRangedAndPinned) {
  EXPECT_EQ(Read(Range()).value_or(0), 6U);
  EXPECT_EQ(buffer, "234567");
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("GET /test/box/root/key?"), HasSubstr("atch: \"0x1\""),
                                   HasSubstr("bytes=2-7")));
}

TEST_F(AzureTest, OtherBytesThanThoseAskedForAreRefused) {
  Answer replaced = Range();
  replaced.headers["ETag"] = "\"0x2\"";
  EXPECT_ERROR(Read(replaced), kAborted, "az://box/root/key");
  Answer whole = Range();
  whole.status = 200;
  whole.headers.erase("Content-Range");
  EXPECT_ERROR(Read(whole), kUnimplemented, "range");
  EXPECT_ERROR(Read({200, "<html>a proxy's page</html>"}), kUnavailable);
  EXPECT_EQ(buffer, "......");
  EXPECT_ERROR(store->Stat("../key"), kUnimplemented);
}

TEST_F(AzureTest, ABrokenTransferIsAShortRead) {
  EXPECT_EQ(Read(Range(4)).value_or(0), 4U);
  EXPECT_EQ(buffer, "2345..");
  EXPECT_ERROR(Read(Range(0)), kUnavailable);
  EXPECT_EQ(server.requests().size(), 2U);
}

TEST_F(AzureTest, AStalledTransferIsGivenUp) {
  Open({{"anonymous", "true"}, {"stall_timeout", "1s"}});
  EXPECT_ERROR(Read(Range(0, true)), kUnavailable);
}

TEST_F(AzureTest, EachFailureHasItsCodeAndOneAttempt) {
  const std::vector<std::pair<Answer, Code>> cases = {
      {Error(403, "AuthenticationFailed"), Code::kUnauthenticated},
      {Error(403, "AuthorizationPermissionMismatch"), Code::kPermissionDenied},
      {Error(404, "ContainerNotFound"), Code::kNotFound},
      {Error(409, "BlobBeingRehydrated"), Code::kFailedPrecondition},
      {Error(429, "TooManyRequests"), Code::kResourceExhausted},
      {Error(500, "OperationTimedOut"), Code::kUnavailable},
      {Error(503, "ServerBusy"), Code::kResourceExhausted},
      {{502, "<html"}, Code::kUnavailable}};
  for (const auto& [answer, code] : cases) {
    EXPECT_EQ(List(answer).status().code(), code) << answer.body;
    EXPECT_EQ(Read(answer).status().code(), code) << answer.body;
  }
  EXPECT_EQ(server.requests().size(), 2 * cases.size());
}

TEST_F(AzureTest, EitherConflictMeansThatTheKeyExists) {
  for (const Answer& answer : {Error(409, "BlobAlreadyExists"), Error(412, "ConditionNotMet")}) {
    server.Add(answer);
    EXPECT_ERROR(store->PutIfAbsent("key", ""), kAlreadyExists, "az://box/root/key");
  }
}

TEST_F(AzureTest, AHierarchicalNamespaceHasDirectoriesAndNoOrder) {
  server.Add(Account(true));
  ASSERT_OK_AND_ASSIGN(
      const ListPage page,
      List(Listing(Blob("root/a") + Blob("root/b", "directory") + Blob("root/b/c")),
           {.start_after = "a"}));
  EXPECT_THAT(page.objects, ElementsAre(Field(&ObjectInfo::key, "b/c")));
  EXPECT_THAT(LastRequest(), Not(HasSubstr("startFrom")));
  EXPECT_FALSE(store->ListsInOrder());
  EXPECT_EQ(server.requests().size(), 2U);
}

TEST_F(AzureTest, OnlyAnAccountKnownToBeFlatPromisesOrder) {
  server.Add(Error(403, "AuthorizationFailure"));
  EXPECT_FALSE(store->ListsInOrder());
  Open({{"anonymous", "true"}});
  server.Add(Account(false));
  EXPECT_TRUE(store->ListsInOrder());
  EXPECT_FALSE(store->SeeksInListings());
  EXPECT_OK(List(Listing(), {.start_after = "a"}));
  EXPECT_THAT(LastRequest(), HasSubstr("startFrom=root/a"));
}

TEST_F(AzureTest, ABrokenListingIsNotAnEmptyOne) {
  for (const char* body : {"", "<html></html>", "<EnumerationResults><Blobs>",
                           "<EnumerationResults><NextMarker>p</NextMarker></EnumerationResults>"}) {
    EXPECT_ERROR(List({200, body}, {.page = "p"}), kUnavailable) << body;
  }
}

TEST_F(AzureTest, ManyRequestsAreInFlightAtOnce) {
  constexpr int kRequests = 64;
  server.Gather(kRequests);
  std::vector<std::jthread> threads;
  threads.reserve(kRequests);
  for (int i = 0; i < kRequests; ++i) threads.emplace_back([&] { EXPECT_OK(List(Listing())); });
}

TEST_F(AzureTest, ASignatureIsSentButNeverQuoted) {
  Open({{"sas_token", "?sv=1&sig=s3cret%3D"}});
  const absl::Status status = List(Error(403, "No", "not s3cret%3D, nor s3cret=")).status();
  EXPECT_THAT(LastRequest(), HasSubstr("sig=s3cret%3D"));
  EXPECT_THAT(status.ToString(), HasSubstr("not ***, nor ***"));
}

TEST(AzureOptionsTest, BadSettingsAreNamedAndNotQuoted) {
  const std::vector<std::pair<AdapterOptions, std::string>> cases = {
      {{{"anonymous", "true"}}, "AZURE_STORAGE_ACCOUNT"},
      {{{"password", "s3cret"}}, "password"},
      {{{"account", "a"}, {"account_key", "s3cret!"}}, "account_key"},
      {{{"account", "a"}, {"sas_token", "s3cret"}}, "sas_token"},
      {{{"anonymous", "true"}, {"endpoint", "http://127.0.0.1/?sig=s3cret"}}, "endpoint"},
      {{{"anonymous", "true"}, {"sas_token", "sig=s3cret"}}, "only one"},
      {{{"connection_string", "s3cret"}}, "connection_string"},
      {{{"connection_string", "AccountName=a;AccountKey=s3cret!"}}, "AccountKey"},
      {{{"stall_timeout", "0s"}}, "stall_timeout"}};
  for (const auto& [options, text] : cases) {
    const absl::Status status = NewAzureStore("az://box", options).status();
    EXPECT_ERROR(status, kInvalidArgument, text);
    EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  }
  for (const char* url : {"az://", "az://me:s3cret@box/", "az://box/root?sv=1&sig=s3cret"}) {
    const absl::Status status = NewAzureStore(url).status();
    EXPECT_ERROR(status, kInvalidArgument, "URL");
    EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  }
}

}  // namespace
}  // namespace partingest
