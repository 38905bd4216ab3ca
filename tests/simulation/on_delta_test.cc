#if __has_include("partingest/delta.h")

#include <memory>

#include "conformance/test_macros.h"
#include "partingest/delta.h"
#include "simulation/fixture.h"

namespace partingest::simulation {
namespace {

Storage InADeltaTable() {
  Storage storage = InMemory();
  storage.sink = NewDeltaSink(std::make_shared<testing::MemoryStore>(), {.compact_after = 3});
  storage.merges_by_day = true;
  return storage;
}

Storage WithDeletionVectors() {
  Storage storage = InADeltaTable();
  storage.sink = NewDeltaSink(std::make_shared<testing::MemoryStore>(),
                              {.compact_after = 3, .deletion_vectors = true});
  return storage;
}

TEST_P(SimulationTest, RandomStoriesOnDelta) {
  ASSERT_OK(PlayStories(10, InADeltaTable, Marks::kKept));
}

TEST_P(SimulationTest, RandomStoriesOnDeltaWithDeletionVectors) {
  ASSERT_OK(PlayStories(10, WithDeletionVectors, Marks::kKept));
}

TEST_P(SimulationTest, EverySettingCanChangeOnDelta) {
  ExpectEveryChangeIsSafe(GetParam(), InADeltaTable);
}

}  // namespace
}  // namespace partingest::simulation

#endif
