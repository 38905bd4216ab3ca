#include <memory>
#include <string>
#include <vector>

#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "partingest/registry.h"
#include "partingest/testing/memory_queue.h"

namespace partingest {
namespace {

TEST(QueueRegistry, AQueueGoesByItsOwnSchemeOrElseByItsSources) {
  Registry registry;
  std::vector<std::string> opened;
  for (const std::string scheme : {"gs", "Kafka"}) {
    registry.AddQueue(scheme, [&, scheme](const QueueOptions& queue, const SourceOptions& source) {
      opened.push_back(scheme + " " + queue.url + " " + source.url);
      return std::make_shared<testing::MemoryQueue>(NewSystemClock());
    });
  }
  for (const char* url : {"projects/a.example:p/subscriptions/s", "https://h/q", "kafka:topic"}) {
    EXPECT_OK(registry.OpenQueue({.url = url}, {.url = "gs://b"}));
  }
  EXPECT_THAT(opened, ::testing::ElementsAre("gs projects/a.example:p/subscriptions/s gs://b",
                                             "gs https://h/q gs://b", "Kafka kafka:topic gs://b"));
  EXPECT_ERROR(registry.OpenQueue({}, {.url = "gs://b"}), kInvalidArgument, "empty");
  EXPECT_ERROR(registry.OpenQueue({.url = "amqp://h/q"}, {.url = "gs://b"}), kInvalidArgument,
               "\"amqp\"");
  EXPECT_ERROR(registry.OpenQueue({.url = "https://h/q"}, {.url = "/in"}), kInvalidArgument,
               "no queue serves a source with the scheme \"file\"");
}

TEST(QueueRegistry, AParserGoesByTheSourcesScheme) {
  Registry registry;
  registry.AddEventParser("file",
                          [](const QueueMessage& message) { return std::vector{message.body}; });
  EXPECT_FALSE(registry.FindEventParser({.url = "s3://b"}));
  const EventParser parse = registry.FindEventParser({.url = "/in"});
  ASSERT_TRUE(parse);
  EXPECT_THAT(parse({.body = "/in/a"}).value(), ::testing::ElementsAre("/in/a"));
}

}  // namespace
}  // namespace partingest
