#if __has_include("partingest/delta.h")

#include <memory>

#include "conformance/test_macros.h"
#include "partingest/delta.h"
#include "simulation/fixture.h"

namespace partingest::simulation {
namespace {

TEST_P(SimulationTest, RandomStoriesOnDelta) {
  const auto in_a_store = [] {
    Storage storage = InMemory();
    storage.sink = NewDeltaSink(std::make_shared<testing::MemoryStore>(), {.compact_after = 3});
    storage.merges_by_day = true;
    return storage;
  };
  ASSERT_OK(PlayStories(10, in_a_store, Marks::kKept));
}

}  // namespace
}  // namespace partingest::simulation

#endif
