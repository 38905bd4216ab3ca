#if __has_include("partingest/iceberg.h")

#include <memory>

#include "conformance/checked.h"
#include "conformance/test_macros.h"
#include "partingest/iceberg.h"
#include "partingest/registry.h"
#include "simulation/fixture.h"
#include "support/temp_folder.h"

namespace partingest::simulation {
namespace {

Storage InAnIcebergTable() {
  const auto folder = std::make_shared<TempFolder>();
  Registry registry;
  // The sink keeps the registry, and so the catalog's folder.
  registry.AddStore("memory", [folder, store = std::make_shared<testing::MemoryStore>()](
                                  const std::string&, const AdapterOptions&) { return store; });
  Storage storage = InMemory();
  storage.sink = testing::Checked(
      OpenIcebergSink({.url = "iceberg:" + folder->path(),
                       .table = "events",
                       .options = {{"warehouse", "memory://lake"}, {"compact_after", "3"}}},
                      registry));
  storage.merges_by_day = true;
  return storage;
}

TEST_P(SimulationTest, RandomStoriesOnIceberg) {
  ASSERT_OK(PlayStories(10, InAnIcebergTable, Marks::kKept));
}

TEST_P(SimulationTest, EverySettingCanChangeOnIceberg) {
  ExpectEveryChangeIsSafe(GetParam(), InAnIcebergTable);
}

}  // namespace
}  // namespace partingest::simulation

#endif
