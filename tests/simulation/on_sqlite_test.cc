#if __has_include("partingest/sqlite.h")

#include <memory>

#include "conformance/test_macros.h"
#include "partingest/sqlite.h"
#include "simulation/fixture.h"
#include "support/temp_folder.h"

namespace partingest::simulation {
namespace {

TEST_P(SimulationTest, RandomStoriesOnSqlite) {
  const auto in_one_file = [] {
    const auto folder = std::make_shared<TempFolder>();
    return Storage{[folder] { return NewSqliteLedger(folder->path("db")); },
                   NewSqliteSink(folder->path("db"))};
  };
  ASSERT_OK(PlayStories(30, in_one_file, Marks::kKept));
}

}  // namespace
}  // namespace partingest::simulation

#endif
