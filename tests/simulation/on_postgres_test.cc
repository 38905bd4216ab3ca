#if __has_include("partingest/postgres.h")

#include <memory>

#include "adapters/postgres/scratch_schema.h"
#include "conformance/test_macros.h"
#include "simulation/fixture.h"

namespace partingest::simulation {
namespace {

TEST_P(SimulationTest, RandomStoriesOnPostgres) {
  if (testing::PostgresUrl().empty()) GTEST_SKIP() << "there is no PostgreSQL server";
  const auto in_one_schema = [] {
    const auto schema = std::make_shared<testing::ScratchSchema>();
    return Storage{[schema] { return schema->NewLedger(); }, schema->NewSink()};
  };
  ASSERT_OK(PlayStories(60, in_one_schema, Marks::kKept));
}

}  // namespace
}  // namespace partingest::simulation

#endif
