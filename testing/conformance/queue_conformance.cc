#include "partingest/testing/queue_conformance.h"

#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "conformance/checked.h"
#include "gmock/gmock.h"

namespace partingest::testing {

// Defined here so that whoever instantiates the suite links this file, and with it the tests.
QueueUnderTest::QueueUnderTest(std::function<ScratchQueue()> new_queue)
    : new_queue_(std::move(new_queue)) {}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(QueueConformance);

void QueueConformance::SetUp() {
  scratch_ = GetParam().NewQueue();
  // GoogleTest would run the body of a test that has failed and was then skipped.
  ASSERT_FALSE(HasFailure()) << "the queue could not be set up";
  if (!scratch_.queue) GTEST_SKIP() << "there is no queue to test";
}

namespace queue_suite {

using Messages = std::vector<QueueMessage>;
using Texts = std::vector<std::string>;

constexpr absl::Duration kLong = absl::Minutes(5);
constexpr absl::Duration kShort = absl::Seconds(2);

// Polls until `count` messages have come. If they do not, it fails the test and adds empty ones.
Messages Take(Queue& queue, int count, absl::Duration visibility = kLong) {
  Messages taken;
  for (int empty_polls = 0; std::ssize(taken) < count && empty_polls < 30;) {
    const int left = count - static_cast<int>(taken.size());
    const Messages messages = Checked(
        queue.Receive({.max_messages = left, .wait = absl::Seconds(1), .visibility = visibility}));
    EXPECT_LE(std::ssize(messages), left);
    if (messages.empty()) ++empty_polls;
    taken.insert(taken.end(), messages.begin(), messages.end());
  }
  EXPECT_EQ(std::ssize(taken), count);
  taken.resize(static_cast<size_t>(count));
  return taken;
}

QueueMessage SendAndTake(const ScratchQueue& scratch, const std::string& body,
                         absl::Duration visibility) {
  scratch.send(body);
  return Take(*scratch.queue, 1, visibility).front();
}

Texts Column(const Messages& messages, std::string QueueMessage::* field) {
  Texts texts;
  for (const QueueMessage& message : messages) texts.push_back(message.*field);
  return texts;
}

void ExpectAllOk(const std::vector<absl::Status>& statuses, size_t count) {
  EXPECT_EQ(statuses, std::vector<absl::Status>(count));
}

void ExpectNothingVisible(Queue& queue) {
  EXPECT_EQ(Column(Checked(queue.Receive({})), &QueueMessage::body), Texts{});
}

// A message that is hidden for kShort from now comes again, so all that were before it would too.
void ExpectNothingVisibleLater(const ScratchQueue& scratch) {
  SendAndTake(scratch, "later", kShort);
  EXPECT_EQ(Take(*scratch.queue, 1).front().body, "later");
  ExpectNothingVisible(*scratch.queue);
}

TEST_P(QueueConformance, AnEmptyQueueGivesNothingAndNoReceiptsGiveNoStatuses) {
  Queue& queue = *scratch().queue;
  ExpectNothingVisible(queue);
  EXPECT_TRUE(Checked(queue.Receive({.wait = absl::Milliseconds(200)})).empty());
  ExpectAllOk(queue.Delete({}), 0);
  ExpectAllOk(queue.Extend({}, kLong), 0);
}

TEST_P(QueueConformance, DeliversEachBodyExactlyUnderAnIdOfItsOwn) {
  const Texts bodies = {"same",     "same",     R"({"a": "<b>&amp;'\n"})", "a+b %41 é 日本語 🙂",
                        "one\ntwo", "dGVzdA==", std::string(40'000, 'x')};
  for (const std::string& body : bodies) scratch().send(body);
  const Messages messages = Take(*scratch().queue, static_cast<int>(bodies.size()));
  EXPECT_THAT(Column(messages, &QueueMessage::body), ::testing::UnorderedElementsAreArray(bodies));
  std::set<std::string> ids = {""};
  for (const QueueMessage& message : messages) {
    EXPECT_TRUE(ids.insert(message.id).second) << message.id;
    EXPECT_NE(message.receipt, "");
    EXPECT_THAT(message.receive_count, ::testing::AnyOf(0, 1));
  }
  ExpectNothingVisible(*scratch().queue);
}

TEST_P(QueueConformance, AMessageComesAgainWhenItsVisibilityEnds) {
  const QueueMessage first = SendAndTake(scratch(), "a", absl::Seconds(1));
  const QueueMessage second = Take(*scratch().queue, 1).front();
  EXPECT_EQ(second.id, first.id);
  EXPECT_EQ(second.body, "a");
  EXPECT_THAT(second.receive_count, ::testing::AnyOf(0, 2));
}

TEST_P(QueueConformance, ADeletedMessageStaysAway) {
  const Texts receipts = {SendAndTake(scratch(), "a", kLong).receipt};
  ExpectAllOk(scratch().queue->Extend(receipts, kShort), 1);
  ExpectAllOk(scratch().queue->Delete(receipts), 1);
  ExpectNothingVisibleLater(scratch());
}

TEST_P(QueueConformance, ExtendingHidesForLongerAndKeepsTheReceiptGood) {
  Queue& queue = *scratch().queue;
  const Texts receipts = {SendAndTake(scratch(), "a", kLong).receipt};
  ExpectAllOk(queue.Extend(receipts, kShort), 1);
  ExpectAllOk(queue.Extend(receipts, kLong), 1);
  ExpectNothingVisibleLater(scratch());
  ExpectAllOk(queue.Extend(receipts, absl::ZeroDuration()), 1);
  EXPECT_EQ(Take(queue, 1).front().body, "a");
}

TEST_P(QueueConformance, TakesMoreReceiptsThanOneRequestHolds) {
  constexpr int kCount = 45;
  Queue& queue = *scratch().queue;
  for (int i = 0; i < kCount; ++i) scratch().send(std::to_string(i));
  Messages messages = Take(queue, 3);
  for (QueueMessage& message : Take(queue, kCount - 3)) messages.push_back(std::move(message));
  ExpectAllOk(queue.Extend(Column(messages, &QueueMessage::receipt), absl::ZeroDuration()), kCount);
  const Messages again = Take(queue, kCount);
  EXPECT_THAT(Column(again, &QueueMessage::id),
              ::testing::UnorderedElementsAreArray(Column(messages, &QueueMessage::id)));
  ExpectAllOk(queue.Delete(Column(again, &QueueMessage::receipt)), kCount);
}

TEST_P(QueueConformance, AStaleReceiptDoesNotHarmItsNeighbours) {
  Queue& queue = *scratch().queue;
  Texts receipts;
  for (const char* body : {"a", "b", "c"}) {
    receipts.push_back(SendAndTake(scratch(), body, kLong).receipt);
  }
  ExpectAllOk(queue.Delete(Texts{receipts[1]}), 1);
  for (const auto& statuses : {queue.Extend(receipts, kShort), queue.Delete(receipts)}) {
    ASSERT_EQ(statuses.size(), 3);
    EXPECT_OK(statuses[0]);
    EXPECT_TRUE(statuses[1].ok() || absl::IsAborted(statuses[1])) << statuses[1];
    EXPECT_OK(statuses[2]);
  }
  ExpectNothingVisibleLater(scratch());
}

TEST_P(QueueConformance, AStopEndsAWaitWithNoError) {
  std::stop_source stop;
  const std::jthread stopper([&] {
    absl::SleepFor(absl::Milliseconds(200));
    stop.request_stop();
  });
  const ReceiveRequest request{.wait = absl::Hours(1), .stop = stop.get_token()};
  EXPECT_TRUE(Checked(scratch().queue->Receive(request)).empty());
  stop.request_stop();
  EXPECT_TRUE(Checked(scratch().queue->Receive(request)).empty());
}

TEST_P(QueueConformance, ThreadsShareItAndMissNothing) {
  constexpr int kThreads = 4;
  constexpr int kEach = 5;
  std::mutex mutex;
  std::set<std::string> bodies;
  const auto work = [&](int thread) {
    for (int i = 0; i < kEach; ++i) scratch().send(std::to_string(thread * kEach + i));
    const Messages messages = Take(*scratch().queue, kEach);
    ExpectAllOk(scratch().queue->Delete(Column(messages, &QueueMessage::receipt)), kEach);
    const std::scoped_lock lock(mutex);
    for (const QueueMessage& message : messages) bodies.insert(message.body);
  };
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(work, i);
  threads.clear();
  EXPECT_EQ(bodies.size(), kThreads * kEach);
}

TEST_P(QueueConformance, AMissingQueueIsNotFound) {
  if (!scratch().missing) GTEST_SKIP() << "no queue can be missing";
  EXPECT_ERROR(scratch().missing->Receive({}), kNotFound);
}

}  // namespace queue_suite
}  // namespace partingest::testing
