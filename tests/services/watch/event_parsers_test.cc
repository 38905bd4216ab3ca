#include "services/watch/s3_event.h"

#include <string>
#include <utility>
#include <vector>

#include "conformance/test_macros.h"
#include "event_samples.h"
#include "gmock/gmock.h"

namespace partingest {
namespace {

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
  const EventRoot root = EventRoot::Parse("s3://vendor/v1").value();
  for (const auto& [body, want] : cases) {
    SCOPED_TRACE(body);
    ASSERT_OK_AND_ASSIGN(const std::vector<EventObject> objects, ParseS3Event(body));
    std::vector<std::string> keys;
    for (const EventObject& object : objects) {
      if (const auto key = root.KeyOf(object)) keys.push_back(*key);
    }
    EXPECT_EQ(keys, want);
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
  for (const auto& [body, why] : cases) EXPECT_ERROR(ParseS3Event(body), kDataLoss, why);
}

}  // namespace
}  // namespace partingest
