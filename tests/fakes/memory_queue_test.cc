#include "partingest/testing/memory_queue.h"

#include <memory>
#include <string>

#include "partingest/testing/queue_conformance.h"

namespace partingest::testing {
namespace {

ScratchQueue InMemoryQueue() {
  const auto queue = std::make_shared<MemoryQueue>(NewSystemClock());
  return {.queue = queue, .send = [queue](const std::string& body) { queue->Send(body); }};
}

INSTANTIATE_TEST_SUITE_P(Memory, QueueConformance,
                         ::testing::Values(QueueUnderTest(InMemoryQueue)));

}  // namespace
}  // namespace partingest::testing
