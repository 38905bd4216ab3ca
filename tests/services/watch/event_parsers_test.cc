#include "services/watch/event_parsers.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "conformance/checked.h"
#include "conformance/test_macros.h"
#include "event_samples.h"
#include "gmock/gmock.h"
#include "services/watch/event_root.h"

namespace partingest {
namespace {

std::vector<std::string> KeysBelow(const char* root, const QueueMessage& message) {
  std::vector<std::string> keys;
  for (const std::string& url : testing::Checked(BundledEventParser(root)(message))) {
    if (const auto key = EventRoot(root).KeyOf(url)) keys.push_back(*key);
  }
  return keys;
}

TEST(S3Event, GivesTheKeysBelowTheRoot) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {DirectEvent("v1/dt%3D1/a+b%2B%C3%A9%2541"), {"dt=1/a b+é%41"}},
      {DirectEvent("v1/a", "ObjectCreated:CompleteMultipartUpload"), {"a"}},
      {DirectEvent("v1/a", "s3:ObjectRestore:Completed"), {"a"}},
      {ThroughSns(DirectEvent("v1/a+b")), {"a b"}},
      {BridgeEvent("v1/dt=1/a b"), {"dt=1/a b"}},
      {ThroughSns(BridgeEvent("v1/a+b")), {"a+b", "a b"}},
      {R"({"Records":[{"s3":{"bucket":{"name":"vendor"},"object":{"key":"v1/a"}}},
          {"eventName":"ObjectRemoved:Delete",
           "s3":{"bucket":{"name":"vendor"},"object":{"key":"v1/b","versionId":"7"}}}]})",
       {"a", "b"}},
      {kTestEvent, {}},
      {ThroughSns(kTestEvent), {}},
      {DirectEvent("v1/a", "ObjectRemoved:Delete"), {}},
      {DirectEvent("v1/a", "s3:LifecycleExpiration:Delete"), {}},
      {BridgeEvent("v1/a", "Object Deleted"), {}},
      {DirectEvent("v1/a", "ObjectCreated:Put", "vendor2"), {}},
      {DirectEvent("v10/a"), {}},
      {DirectEvent("v1/"), {}},
      {DirectEvent("v1//a"), {}},
      {DirectEvent("v1/a/%2E%2E/../b"), {}},
      {DirectEvent("v1/a%00b"), {}},
      {DirectEvent("v1/" + std::string(1022, 'a')), {}},
  };
  for (const auto& [body, want] : cases) {
    EXPECT_EQ(KeysBelow("s3://vendor/v1", {.body = body}), want) << body;
  }
}

TEST(S3Event, RefusesWhatIsNoEvent) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "JSON"},
      {DirectEvent("v1/a").substr(0, 60), "JSON"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "JSON"},
      {ThroughSns("hello"), "JSON"},
      {R"({"source":"aws.ec2"})", "not an S3 event"},
      {R"({"Records":7})", "not an S3 event"},
      {R"({"Records":[7]})", "no key"},
      {R"({"source":"aws.s3","detail":{"bucket":{"name":"b"},"object":{"key":1}}})", "no key"},
      {R"({"Records":[{"eventVersion":"3.0","s3":{"bucket":{"name":"b"},"object":{"key":"a"}}}]})",
       "eventVersion"},
      {R"({"Type":"SubscriptionConfirmation"})", "confirm"},
  };
  for (const auto& [body, why] : cases) EXPECT_ERROR(ParseS3Event({.body = body}), kDataLoss, why);
}

TEST(GcsEvent, GivesTheKeysBelowTheRoot) {
  const auto binary = [](const std::string& type) {
    return QueueMessage{.body = GcsResource("v1/a"),
                        .attributes = {{"ce-type", "google.cloud.storage.object.v1." + type}}};
  };
  const std::vector<std::pair<QueueMessage, std::vector<std::string>>> cases = {
      {GcsNotification("v1/dt=1/a b+é%41"), {"dt=1/a b+é%41"}},
      {GcsNotification("v1/a", "OBJECT_METADATA_UPDATE"), {"a"}},
      {{.body = GcsResource("v1/a+%41")}, {"a+%41"}},
      {{.body = GcsCloudEvent("v1/a")}, {"a"}},
      {binary("finalized"), {"a"}},
      {binary("deleted"), {}},
      {{.body = GcsCloudEvent("v1/a", "archived")}, {}},
      {GcsNotification("v1/a", "OBJECT_DELETE"), {}},
      {GcsNotification("v1/a", "OBJECT_ARCHIVE"), {}},
      {GcsNotification("v10/a"), {}},
      {GcsNotification("v1/../a"), {}},
  };
  for (const auto& [message, want] : cases) {
    EXPECT_EQ(KeysBelow("gs://vendor/v1/", message), want)
        << message.body << ::testing::PrintToString(message.attributes);
  }
  EXPECT_TRUE(KeysBelow("gs://vend", GcsNotification("a")).empty());
}

TEST(GcsEvent, RefusesWhatIsNoEvent) {
  for (const std::string& body : {std::string(), std::string("[7]"), DirectEvent("v1/a")}) {
    EXPECT_ERROR(ParseGcsEvent({.body = body}), kDataLoss, "not a Cloud Storage event");
  }
  EXPECT_ERROR(ParseGcsEvent(GcsNotification("")), kDataLoss, "no key");
  EXPECT_ERROR(ParseGcsEvent({.body = R"({"kind":"storage#object","name":"a"})"}), kDataLoss,
               "no bucket");
}

TEST(EventGridEvent, GivesTheKeysBelowTheRoot) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {GridEvent("v1/dt=1/a b+é"), {"dt=1/a b+é"}},
      {GridEvent("v1/a%20b"), {"a%20b", "a b"}},
      {GridEvent("v1/blobs/a", "BlobCreated", "PutBlockList", "type"), {"blobs/a"}},
      {"[" + GridEvent("v1/a") + "," + GridEvent("v1/b") + "]", {"a", "b"}},
      {GridEvent("v1/a", "BlobCreated", "FlushWithClose"), {"a"}},
      {GridEvent("v1/a", "BlobRenamed", "RenameFile"), {"a"}},
      {GridEvent("v1/a", "BlobTierChanged", "SetBlobTier"), {"a"}},
      {GridEvent("v1/a", "BlobCreated", "CreateFile"), {}},
      {GridEvent("v1/a", "BlobCreated", "SftpCreate"), {}},
      {GridEvent("v1/a", "BlobDeleted", "DeleteBlob"), {}},
      {GridEvent("v1/a", "DirectoryCreated", "CreateDirectory"), {}},
      {GridEvent("v2/a"), {}},
      {GridEvent("v1/../a"), {}},
  };
  for (const auto& [body, want] : cases) {
    EXPECT_EQ(KeysBelow("az://vendor/v1", {.body = body}), want) << body;
    EXPECT_EQ(KeysBelow("az://vendor/v1", {.body = absl::Base64Escape(body)}), want) << body;
  }
}

TEST(EventGridEvent, RefusesWhatIsNoEvent) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "JSON"},
      {absl::Base64Escape("hello"), "JSON"},
      {GridEvent("v1/a").substr(0, 60), "JSON"},
      {"[7]", "not an Event Grid event"},
      {R"({"eventType":"Microsoft.KeyVault.SecretExpired"})", "not an Event Grid event"},
      {GridEvent(""), "no key"},
      {R"({"type":"Microsoft.Storage.BlobCreated","subject":"/blobServices/default/containers/c"})",
       "no key"},
  };
  for (const auto& [body, why] : cases) {
    EXPECT_ERROR(ParseEventGridEvent({.body = body}), kDataLoss, why);
  }
}

}  // namespace
}  // namespace partingest
