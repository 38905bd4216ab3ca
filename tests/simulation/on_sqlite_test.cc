#if __has_include("partingest/sqlite.h")

#include <memory>

#include "conformance/test_macros.h"
#include "partingest/sqlite.h"
#include "simulation/fixture.h"
#include "support/temp_folder.h"

namespace partingest::simulation {
namespace {

Storage InOneFile() {
  const auto folder = std::make_shared<TempFolder>();
  const std::shared_ptr<Sink> sink = NewSqliteSink(folder->path("db"));
  // The folder lasts as long as either.
  const auto both = std::make_shared<std::pair<decltype(folder), decltype(sink)>>(folder, sink);
  return {[folder] { return NewSqliteLedger(folder->path("db")); }, {both, sink.get()}};
}

TEST_P(SimulationTest, RandomStoriesOnSqlite) {
  ASSERT_OK(PlayStories(30, InOneFile, Marks::kKept));
}

TEST(ChangedSettings, AreSafeOnSqlite) {
  for (const Shape shape : kShapeOfEachMode) ExpectEveryChangeIsSafe(shape, InOneFile);
}

}  // namespace
}  // namespace partingest::simulation

#endif
