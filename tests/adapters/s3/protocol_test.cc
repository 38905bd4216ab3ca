// What MinIO cannot be made to do, played by a scripted server.

#include <cstdlib>
#include <thread>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "partingest/s3.h"
#include "s3/s3_options.h"
#include "support/scripted_server.h"
#include "support/temp_folder.h"

namespace partingest {
namespace {

using Answer = ScriptedServer::Answer;
using Code = absl::StatusCode;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Answer Error(int status, std::string_view name, std::string_view message = "text") {
  return {status,
          fmt::format("<Error><Code>{}</Code><Message>{}</Message></Error>", name, message)};
}

Answer Listing(const std::vector<std::string>& keys = {},
               std::string_view more = "<EncodingType>url</EncodingType>") {
  std::string body = fmt::format("<ListBucketResult><Name>bucket</Name>{}", more);
  for (const std::string& key : keys) {
    body += fmt::format(
        "<Contents><Key>{}</Key><ETag>&quot;v1&quot;</ETag><Size>9</Size></Contents>", key);
  }
  return {200, body + "</ListBucketResult>"};
}

// Bytes 2 to 7 of "0123456789".
Answer Range(std::optional<size_t> cut_at = {}, bool stall = false) {
  return {206, "234567", {{"ETag", "\"v1\""}, {"Content-Range", "bytes 2-7/10"}}, cut_at, stall};
}

Answer Session(std::string_view name, absl::Duration life) {
  return {200, fmt::format("<AssumeRoleResponse><AssumeRoleResult><Credentials>"
                           "<AccessKeyId>{0}</AccessKeyId><SecretAccessKey>{0}-secret"
                           "</SecretAccessKey><SessionToken>{0}-token</SessionToken><Expiration>{1}"
                           "</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>",
                           name,
                           absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now() + life,
                                            absl::UTCTimeZone()))};
}

struct S3Test : ::testing::Test {
  void SetUp() override { Open({}); }

  void Open(AdapterOptions options, std::string_view url = "s3://bucket/root") {
    options.emplace("endpoint", server.url());
    store.reset();
    ASSERT_OK_AND_ASSIGN(store, NewS3Store(url, options));
  }

  absl::StatusOr<ListPage> List(Answer answer, const ListRequest& request = {}) {
    server.Add(std::move(answer));
    return store->List(request);
  }

  absl::StatusOr<size_t> Read(Answer answer, std::string key = "key") {
    server.Add(std::move(answer));
    return store->Read({std::move(key), "v1", 10}, 2, buffer);
  }

  std::string LastRequest() { return server.requests().back(); }

  ScriptedServer server;
  std::shared_ptr<ObjectStore> store;
  std::string buffer = "......";
};

TEST_F(S3Test, AReadIsRangedAndPinned) {
  EXPECT_EQ(Read(Range()).value_or(0), 6U);
  EXPECT_EQ(buffer, "234567");
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("GET /bucket/root/key "),
                                   HasSubstr("if-match: \"v1\""), HasSubstr("range: bytes=2-7")));
}

TEST_F(S3Test, KeysAreNotTidied) {
  for (const std::string key : {"a//b", "/a", "a../.b", "a/"}) {
    EXPECT_OK(Read(Range(), key));
    EXPECT_THAT(LastRequest(), HasSubstr(fmt::format("GET /bucket/root/{} ", key)));
  }
  for (const char* key : {"../a", "a/./b"}) EXPECT_ERROR(store->Stat(key), kUnimplemented, key);
}

TEST_F(S3Test, ABrokenTransferIsAShortRead) {
  Open({{"stall_timeout", "1s"}});
  EXPECT_EQ(Read(Range(4)).value_or(0), 4U);
  EXPECT_EQ(buffer, "2345..");
  EXPECT_ERROR(Read(Range(0)), kUnavailable, "read s3://bucket/root/key");
  EXPECT_ERROR(Read(Range(0, /*stall=*/true)), kUnavailable, "Timeout");
}

TEST_F(S3Test, OnlyTheBytesAskedForReachTheBuffer) {
  const auto with = [](Answer answer, const std::string& name, const std::string& value) {
    answer.headers[name] = value;
    return answer;
  };
  const std::vector<std::tuple<Answer, Code, std::string>> cases = {
      {Error(503, "SlowDown"), Code::kResourceExhausted, "SlowDown"},
      {Error(500, "InternalError"), Code::kUnavailable, "HTTP 500"},
      {{502, "<html>Bad gateway"}, Code::kUnavailable, "HTTP 502"},
      {Error(400, "RequestTimeout"), Code::kUnavailable, ""},
      {Error(400, "ExpiredToken"), Code::kUnauthenticated, "credentials"},
      {Error(403, "InvalidObjectState"), Code::kFailedPrecondition, "restore"},
      {Error(403, "AccessDenied"), Code::kPermissionDenied, "requester_pays"},
      {Error(404, "NoSuchKey"), Code::kNotFound, ""},
      {with(Error(412, "PreconditionFailed"), "ETag", "\"v1\""), Code::kAborted, ""},
      {with(Error(301, "PermanentRedirect"), "x-amz-bucket-region", "eu-west-2"),
       Code::kInvalidArgument, R"(set the option "region" to "eu-west-2")"},
      {with(Range(), "ETag", "\"v2\""), Code::kAborted, "another version"},
      {with(Range(), "Content-Range", "bytes 0-5/10"), Code::kUnknown, "Range"},
      {{200, "0123456789", {{"ETag", "\"v1\""}}}, Code::kUnknown, "Range"},
      {{200, "<html>"}, Code::kUnknown, "ETag"},
  };
  for (const auto& [answer, code, text] : cases) {
    EXPECT_TRUE(internal::HasStatus(Read(answer).status(), code, text)) << answer.body;
    EXPECT_EQ(buffer, "......");
  }
  EXPECT_EQ(server.requests().size(), cases.size()) << "the SDK must not retry";
}

TEST_F(S3Test, AnEmptyPageCanHaveASuccessor) {
  ASSERT_OK_AND_ASSIGN(
      const ListPage page,
      List(Listing({},
                   "<EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>"
                   "<NextContinuationToken>a+%41</NextContinuationToken>")));
  EXPECT_EQ(page.next_page, "a+%41");
  ASSERT_OK(List(Listing(), {.page = page.next_page}));
  EXPECT_THAT(LastRequest(), HasSubstr("continuation-token=a%2B%2541"));
}

TEST_F(S3Test, DecodesKeysOnlyIfTheServerEncodedThem) {
  ASSERT_OK_AND_ASSIGN(ListPage page, List(Listing({"root/", "root/dt%3D1+2%2B%01"})));
  EXPECT_THAT(page.objects, ElementsAre(ObjectInfo{"dt=1 2+\x01", "v1", 9}));
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("encoding-type=url"), HasSubstr("prefix=root%2F")));
  ASSERT_OK_AND_ASSIGN(page, List(Listing({"root/a+%41"}, "")));
  EXPECT_THAT(page.objects, ElementsAre(ObjectInfo{"a+%41", "v1", 9}));
}

TEST_F(S3Test, ABrokenListingIsNeverTakenForTheEnd) {
  for (const Answer& answer :
       {Answer{200, ""}, Answer{200, "<html>Log in</html>"},
        Answer{200, "<ListBucketResult><Name>bucket</Name><Conte"},
        Answer{.body = Listing().body, .cut_at = 30}, Error(200, "InternalError"),
        Listing({"root/a"}, "<IsTruncated>true</IsTruncated>")}) {
    EXPECT_ERROR(List(answer), kUnavailable, "list s3://bucket/root/") << answer.body;
  }
}

TEST_F(S3Test, ADirectoryBucketIsUnorderedAndFilteredHere) {
  Open({}, "s3://data--use1-az4--x-s3/root/");
  EXPECT_FALSE(store->ListsInOrder());
  server.Add({200,
              "<CreateSessionResult><Credentials><SessionToken>t</SessionToken><SecretAccessKey>s"
              "</SecretAccessKey><AccessKeyId>k</AccessKeyId><Expiration>2200-01-01T00:00:00Z"
              "</Expiration></Credentials></CreateSessionResult>"});
  ASSERT_OK_AND_ASSIGN(const ListPage page, List(Listing({"root/d/b3", "root/d/c", "root/d/b1"}),
                                                 {.prefix = "d/b", .start_after = "d/b1"}));
  EXPECT_THAT(page.objects, ElementsAre(ObjectInfo{"d/b3", "v1", 9}));
  EXPECT_THAT(LastRequest(), AllOf(::testing::ContainsRegex("prefix=root%2Fd%2F[& ]"),
                                   Not(HasSubstr("start-after"))));
}

TEST_F(S3Test, APutIsConditionalAndARaceIsRepeatable) {
  server.Add(Error(409, "ConditionalRequestConflict"));
  EXPECT_ERROR(store->PutIfAbsent("key", "data"), kUnavailable);
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("if-none-match: *"), ::testing::EndsWith("\ndata")));
}

TEST_F(S3Test, RequesterPaysMarksEveryRequest) {
  Open({{"requester_pays", "true"}});
  EXPECT_OK(List(Listing()));
  EXPECT_OK(Read(Range()));
  EXPECT_ERROR(store->Stat("key"), kUnavailable);
  EXPECT_ERROR(store->PutIfAbsent("key", ""), kUnavailable);
  EXPECT_THAT(server.requests(), Each(HasSubstr("x-amz-request-payer: requester")));
}

TEST_F(S3Test, SignsForTheRegionOrNotAtAll) {
  Open({{"region", "eu-west-2"}});
  EXPECT_OK(List(Listing()));
  EXPECT_THAT(LastRequest(), HasSubstr("/eu-west-2/s3/aws4_request"));
  Open({{"anonymous", "true"}});
  EXPECT_OK(List(Listing()));
  EXPECT_THAT(LastRequest(), Not(HasSubstr("aws4_request")));
}

TEST_F(S3Test, AssumesARoleAndAgainBeforeItEnds) {
  Open(
      {{"role_arn", "arn:aws:iam::1:role/r"}, {"external_id", "pass"}, {"role_session_name", "n"}});
  server.Add(Session("OLD", absl::Minutes(2)));
  EXPECT_OK(List(Listing()));
  server.Add(Session("NEW", absl::Hours(1)));
  EXPECT_OK(List(Listing()));
  EXPECT_ERROR(List(Error(400, "InvalidToken", "NEW-token NEW-secret")), kUnauthenticated,
               "*** ***");
  const auto assume = AllOf(HasSubstr("Action=AssumeRole"), HasSubstr("ExternalId=pass"),
                            HasSubstr("RoleSessionName=n&"), HasSubstr("Credential=minioadmin/"));
  EXPECT_THAT(server.requests(), ElementsAre(assume, HasSubstr("OLD-token"), assume,
                                             HasSubstr("NEW-token"), HasSubstr("Credential=NEW/")));
}

TEST_F(S3Test, ARefusedRoleSaysWhyAndSendsNothingElse) {
  Open({{"role_arn", "arn:aws:iam::1:role/r"}, {"external_id", "pass"}});
  const Answer refusal = {
      403, "<ErrorResponse>" + Error(403, "AccessDenied", "bad id pass").body + "</ErrorResponse>"};
  EXPECT_ERROR(List(refusal), kPermissionDenied, "role/r: AccessDenied: bad id ***");
  EXPECT_EQ(server.requests().size(), 1U);
}

TEST_F(S3Test, ANamedProfileOutranksTheEnvironment) {
  const TempFolder folder;
  folder.Write("keys", "[vendor]\naws_access_key_id=VENDOR\naws_secret_access_key=secret\n");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the other thread only waits for a connection.
  setenv("AWS_SHARED_CREDENTIALS_FILE", folder.path("keys").c_str(), 1);
  Open({{"profile", "vendor"}});
  EXPECT_OK(List(Listing()));
  EXPECT_THAT(LastRequest(), HasSubstr("Credential=VENDOR/"));
  Open({{"profile", "missing"}});
  EXPECT_ERROR(store->List({}), kUnauthenticated, "profile \"missing\"");
  store.reset();
  setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);  // NOLINT(concurrency-mt-unsafe)
}

TEST_F(S3Test, AServerThatRefusesPathsGetsTheBucketInItsHostName) {
  EXPECT_ERROR(List(Error(403, "SecondLevelDomainForbidden")), kInvalidArgument, "virtual_hosted");
  EXPECT_ERROR(List(Error(403, "PathStyleDomainForbidden")), kInvalidArgument, "virtual_hosted");
  EXPECT_THAT(LastRequest(), HasSubstr("GET /bucket"));
  // libcurl itself takes every name below localhost for loopback.
  const std::string host = "localhost" + server.url().substr(server.url().rfind(':'));
  Open({{"endpoint", "http://" + host}, {"virtual_hosted", "true"}});
  EXPECT_OK(Read(Range()));
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("GET /root/key "), HasSubstr("bucket." + host)));
}

TEST_F(S3Test, AServerThatChangesTheEncodingIsAskedTheOtherWay) {
  const Answer by_r2 = {200, "not what is stored", {{"ETag", "W/\"v1\""}}};
  const Answer by_gcs = {
      200, "not what is stored", {{"x-guploader-response-body-transformations", "gunzipped"}}};
  server.Add(by_r2);
  EXPECT_OK(Read(Range()));
  EXPECT_EQ(buffer, "234567");
  EXPECT_OK(Read(Range()));
  server.Add(by_r2);
  EXPECT_OK(Read(Range()));
  server.Add(by_gcs);
  EXPECT_ERROR(Read(by_gcs), kUnimplemented, "no-transform");
  EXPECT_ERROR(Read({200, "other", {{"ETag", "W/\"v2\""}}}), kAborted);

  const auto plain = Not(HasSubstr("accept-encoding"));
  const auto gzip = AllOf(HasSubstr("accept-encoding: gzip"), Not(HasSubstr("accept-encoding;")));
  EXPECT_THAT(server.requests(), ElementsAre(plain, gzip, gzip, gzip, plain, plain, gzip, plain));
}

TEST_F(S3Test, KeepsManyRequestsInFlight) {
  constexpr size_t kRequests = 80;
  server.Gather(kRequests);
  std::vector<std::jthread> threads(kRequests);
  for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_OK(List(Listing())); });
}

TEST(S3DeathTest, AStoreMayLiveUntilTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto use_and_exit = [] {
    static std::shared_ptr<ObjectStore> store;
    bool listed = false;
    {
      ScriptedServer server;
      server.Add(Listing());
      store = *NewS3Store("s3://bucket", {{"endpoint", server.url()}});
      listed = store->List({}).ok();
    }
    std::exit(listed ? 0 : 1);  // NOLINT(concurrency-mt-unsafe): that is what is tested.
  };
  EXPECT_EXIT(use_and_exit(), ::testing::ExitedWithCode(0), "");
}

TEST(S3OptionsTest, OnlyAHostOfAwsNamesARegion) {
  EXPECT_EQ(s3::RegionInUrl("https://sqs.eu-west-1.amazonaws.com/1/q"), "eu-west-1");
  EXPECT_EQ(s3::RegionInUrl("https://glue.cn-north-1.amazonaws.com.cn:443"), "cn-north-1");
  for (const char* url :
       {"https://eu-west-1.queue.amazonaws.com/1/q", "https://a.b-c.amazonaws.example/",
        "http://localhost/a.b-c.amazonaws.com", "sqs.eu-west-1.amazonaws.com"}) {
    EXPECT_EQ(s3::RegionInUrl(url), "") << url;
  }
}

TEST(S3OptionsTest, RefusesBadSettingsWithoutRepeatingThem) {
  const std::vector<std::tuple<std::string, AdapterOptions, std::string>> cases = {
      {"s3://", {}, "s3://bucket/"},
      {"bucket/hunter2", {}, "s3://bucket/"},
      {"s3://key:hunter2@bucket/", {}, "no credentials"},
      {"s3://b/root?X-Amz-Signature=hunter2", {}, "no credentials"},
      {"s3://b",
       {{"secret_key", "hunter2"}},
       "\"secret_key\": unknown. The options are anonymous, "},
      {"s3://b", {{"endpoint", "http://key:hunter2@127.0.0.1"}}, "endpoint"},
      {"s3://b", {{"endpoint", "127.0.0.1:9000"}}, "http://"},
      {"s3://b", {{"region", "hunter2/x"}}, "region"},
      {"s3://b", {{"anonymous", "hunter2"}}, "true or false"},
      {"s3://b", {{"anonymous", "true"}, {"requester_pays", "true"}}, "cannot go with"},
      {"s3://b", {{"external_id", "hunter2"}}, "role_arn"},
      {"s3://b", {{"stall_timeout", "0s"}}, "stall_timeout"},
  };
  for (const auto& [url, options, text] : cases) {
    const absl::Status status = NewS3Store(url, options).status();
    EXPECT_ERROR(status, kInvalidArgument, text);
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace partingest
