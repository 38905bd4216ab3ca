#pragma once

// The contract of queue.h as a GoogleTest suite. Link partingest::conformance, and write:
//
//   using partingest::testing::QueueConformance;
//   INSTANTIATE_TEST_SUITE_P(Mine, QueueConformance, ::testing::Values(QueueUnderTest([] {
//     auto topic = std::make_shared<ScratchTopic>();
//     return ScratchQueue{.queue = NewMyQueue(topic->url()),
//                         .send = [topic](const std::string& body) { topic->Publish(body); }};
//   })));
//
// The contract lets a hidden or deleted message come again. The suite expects a quiet server not to
// do so, or it could not tell that hiding and deleting work.

#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "gtest/gtest.h"
#include "partingest/queue.h"

namespace partingest::testing {

struct ScratchQueue {
  // It starts empty. Null skips the test.
  std::shared_ptr<Queue> queue;
  // Thread-safe. It fails the test if it cannot send.
  std::function<void(const std::string& body)> send;
  // Optional: a queue that the same server does not have.
  std::shared_ptr<Queue> missing;
};

class QueueUnderTest {
 public:
  // `new_queue` is called once for each test.
  explicit QueueUnderTest(std::function<ScratchQueue()> new_queue);

  ScratchQueue NewQueue() const { return new_queue_(); }

  friend void PrintTo(const QueueUnderTest& /*queue*/, std::ostream* out) { *out << "a queue"; }

 private:
  std::function<ScratchQueue()> new_queue_;
};

class QueueConformance : public ::testing::TestWithParam<QueueUnderTest> {
 protected:
  void SetUp() override;

  const ScratchQueue& scratch() const { return scratch_; }

 private:
  ScratchQueue scratch_;
};

}  // namespace partingest::testing
