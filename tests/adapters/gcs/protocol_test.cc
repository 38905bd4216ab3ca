// Faults and odd answers, played to the real SDK by a scripted server.

#include <cstdlib>
#include <fstream>
#include <thread>

#include "conformance/test_macros.h"
#include "emulator.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "partingest/gcs.h"
#include "support/scripted_server.h"
#include "support/temp_folder.h"

namespace partingest {
namespace {

using Answer = ScriptedServer::Answer;
using Code = absl::StatusCode;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Answer Error(int status, std::string_view message = "text") {
  return {status, fmt::format(R"({{"error": {{"code": {}, "message": "{}", "errors": []}}}})",
                              status, message)};
}

// Bytes 2 to 7 of "0123456789".
Answer Range(const std::string& generation = "7") {
  return {206, "234567", {{"x-goog-generation", generation}, {"Content-Range", "bytes 2-7/10"}}};
}

struct GcsTest : ::testing::Test {
  void SetUp() override {
    testing::UseGcsEmulator(server.url());
    Open({{"anonymous", "true"}});
  }

  void Open(AdapterOptions options) {
    options.emplace("endpoint", server.url());
    ASSERT_OK_AND_ASSIGN(store, NewGcsStore("gs://bucket/root", options));
  }

  absl::StatusOr<ListPage> List(Answer answer, const ListRequest& request = {}) {
    server.Add(std::move(answer));
    return store->List(request);
  }

  absl::StatusOr<size_t> Read(Answer answer) {
    server.Add(std::move(answer));
    return store->Read({"key", "7", 10}, 2, buffer);
  }

  std::string LastRequest() { return server.requests().back(); }

  ScriptedServer server;
  std::shared_ptr<ObjectStore> store;
  std::string buffer = "......";
};

TEST_F(GcsTest, AVendedTokenGoesWithEachRequest) {
  Open({{"vended_token", "handed-out"}});
  ASSERT_OK(List({200, "{}"}));
  EXPECT_THAT(LastRequest(), ::testing::HasSubstr("Bearer handed-out"));
}

TEST_F(GcsTest, AReadIsRangedPinnedAndOfTheStoredBytes) {
  Answer answer = Range();
  answer.headers["Content-Encoding"] = "gzip";
  EXPECT_EQ(Read(answer).value_or(0), 6U);
  EXPECT_EQ(buffer, "234567");
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("/b/bucket/o/root%2Fkey?"), HasSubstr("bytes=2-7"),
                                   HasSubstr("ifGenerationMatch=7"), HasSubstr("ncoding: gzip")));
}

TEST_F(GcsTest, AnIgnoredRangeIsCutOutOfTheWhole) {
  EXPECT_EQ(Read({200, "0123456789", {{"x-goog-generation", "7"}}}).value_or(0), 6U);
  EXPECT_EQ(buffer, "234567");
}

TEST_F(GcsTest, OtherBytesThanThoseAskedForAreRefused) {
  EXPECT_ERROR(Read(Range("8")), kAborted, "gs://bucket/root/key");
  EXPECT_ERROR(Read({206, "012345", {{"Content-Range", "bytes 0-5/10"}}}), kUnavailable);
  EXPECT_ERROR(Read({200, "<html>a proxy's page</html>"}), kUnavailable);
  EXPECT_ERROR(Read({200,
                     "more than was stored",
                     {{"x-guploader-response-body-transformations", "gunzipped"}}}),
               kUnimplemented, "decompressed");
  EXPECT_EQ(buffer, "......");
}

TEST_F(GcsTest, ADecompressedObjectComesWholeOrNotAtAll) {
  const std::string content(300'000, 'x');
  std::string taken;
  const auto read = [&](const std::string& generation, std::optional<size_t> cut_at) {
    server.Add({200,
                content,
                {{"x-goog-generation", generation}, {"x-goog-hash", "crc32c=AAAAAA=="}},
                cut_at});
    return store->ReadDecompressed({"key", "7", 10}, [&](std::string_view piece) {
      taken += piece;
      return absl::OkStatus();
    });
  };
  ASSERT_OK(read("7", std::nullopt));
  EXPECT_TRUE(taken == content);
  EXPECT_THAT(LastRequest(), AllOf(HasSubstr("ifGenerationMatch=7"), Not(HasSubstr("Range"))));
  EXPECT_ERROR(read("7", 200'000), kUnavailable);
  EXPECT_ERROR(read("8", std::nullopt), kAborted);
}

TEST_F(GcsTest, ABrokenTransferIsAShortRead) {
  std::string data(600'000, ' ');
  for (size_t i = 0; i < data.size(); ++i) data[i] = static_cast<char>(i % 251);
  server.Add({206, data, {{"Content-Range", "bytes 0-599999/600000"}}, 400'000});
  buffer.resize(data.size());
  ASSERT_OK_AND_ASSIGN(const size_t size, store->Read({"key", "7", data.size()}, 0, buffer));
  EXPECT_GT(size, 0U);
  EXPECT_LE(size, 400'000U);
  EXPECT_TRUE(buffer.substr(0, size) == data.substr(0, size));
  EXPECT_EQ(server.requests().size(), 1U);
}

TEST_F(GcsTest, AStalledTransferIsGivenUp) {
  Open({{"anonymous", "true"}, {"stall_timeout", "1s"}});
  Answer answer = Range();
  answer.cut_at = 0;
  answer.stall = true;
  EXPECT_ERROR(Read(answer), kUnavailable);
}

TEST_F(GcsTest, EachFailureHasItsCodeAndOneAttempt) {
  const std::map<int, Code> codes = {{401, Code::kUnauthenticated}, {403, Code::kPermissionDenied},
                                     {404, Code::kNotFound},        {408, Code::kUnavailable},
                                     {400, Code::kInvalidArgument}, {500, Code::kUnavailable},
                                     {503, Code::kUnavailable}};
  for (const auto& [status, code] : codes) {
    EXPECT_EQ(List(Error(status)).status().code(), code) << status;
    EXPECT_EQ(Read(Error(status)).status().code(), code) << status;
    server.Add(Error(status));
    EXPECT_EQ(store->Stat("key").status().code(), code) << status;
    server.Add(Error(status));
    EXPECT_EQ(store->PutIfAbsent("key", "data").code(), code) << status;
  }
  EXPECT_EQ(server.requests().size(), 4 * codes.size());
  EXPECT_ERROR(Read(Error(416)), kAborted);
  EXPECT_ERROR(Read({412, "a download's error is plain text"}), kAborted);
  EXPECT_ERROR(Read({404, "No such object"}), kNotFound);
  EXPECT_ERROR(List(Error(429, "The project exceeded the rate limit")), kResourceExhausted);
  EXPECT_ERROR(Read({429, ""}), kResourceExhausted);
  EXPECT_ERROR(List({429, R"({"error": {"code": 429, "message": "m", "details": [
      {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "RATE_LIMIT_EXCEEDED",
       "domain": "googleapis.com", "metadata": {"service": "storage"}}]}})"}),
               kResourceExhausted);
  EXPECT_ERROR(List(Error(400, "is a requester pays bucket")), kInvalidArgument, "billing_project");
}

TEST_F(GcsTest, AListingIsOneRequestThatSeeks) {
  EXPECT_TRUE(store->SeeksInListings());
  ASSERT_OK_AND_ASSIGN(
      const ListPage page,
      List({200, R"({"items": [{"name": "root/a", "generation": "1"}], "prefixes": ["root/b/"],
                     "nextPageToken": "two"})"},
           {.delimited = true, .start_after = "a", .page = "one", .max_entries = 2}));
  EXPECT_TRUE(page.objects.empty());
  EXPECT_THAT(page.prefixes, ElementsAre("b/"));
  EXPECT_EQ(page.next_page, "two");
  EXPECT_THAT(server.requests(),
              ElementsAre(AllOf(HasSubstr("startOffset=root%2Fa"), HasSubstr("pageToken=one"),
                                HasSubstr("maxResults=2"))));
}

TEST_F(GcsTest, ABrokenListingIsNotAnEmptyOne) {
  for (const char* body : {"", "<html></html>", R"({"items": [)", R"({"nextPageToken": "p"})"}) {
    EXPECT_ERROR(List({200, body}, {.page = "p"}), kUnavailable) << body;
  }
}

TEST_F(GcsTest, ManyRequestsAreInFlightAtOnce) {
  constexpr int kRequests = 64;
  server.Gather(kRequests);
  std::vector<std::jthread> threads;
  threads.reserve(kRequests);
  for (int i = 0; i < kRequests; ++i) threads.emplace_back([&] { EXPECT_OK(List({200, "{}"})); });
}

TEST_F(GcsTest, TheEndpointOptionNamesTheServer) {
  unsetenv("CLOUD_STORAGE_EMULATOR_ENDPOINT");  // NOLINT(concurrency-mt-unsafe): no client yet.
  EXPECT_OK(List({200, "{}"}));
  testing::UseGcsEmulator(server.url());
}

TEST_F(GcsTest, ABadKeyFileFailsAtFirstUseAndIsNotQuoted) {
  const TempFolder folder;
  const std::string path = folder.path() + "/key.json";
  Open({{"credentials_file", path}});
  EXPECT_ERROR(store->List({}), kInvalidArgument, "credentials_file");
  std::ofstream(path) << R"({"type": "service_account", "private_key": "s3cret")";
  const absl::Status status = store->List({}).status();
  EXPECT_ERROR(status, kUnauthenticated);
  EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  EXPECT_TRUE(server.requests().empty());
}

TEST(GcsOptionsTest, BadSettingsAreNamedAndNotQuoted) {
  for (const auto& [name, value] : AdapterOptions{{"anonymous", "s3cret"},
                                                  {"endpoint", "http://me:s3cret@127.0.0.1"},
                                                  {"stall_timeout", "0s"},
                                                  {"token", "s3cret"}}) {
    const absl::Status status = NewGcsStore("gs://bucket", {{name, value}}).status();
    EXPECT_ERROR(status, kInvalidArgument, name);
    EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  }
  EXPECT_ERROR(NewGcsStore("gs://bucket", {{"anonymous", "true"}, {"billing_project", "p"}}),
               kInvalidArgument, "billing_project");
  for (const char* url :
       {"gs://", "gs:bucket", "gs://me:s3cret@bucket/", "gs://b/root?X-Goog-Signature=s3cret"}) {
    EXPECT_ERROR(NewGcsStore(url), kInvalidArgument, "gs://bucket/folder/");
  }
}

}  // namespace
}  // namespace partingest
