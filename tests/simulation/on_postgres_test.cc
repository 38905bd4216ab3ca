#if __has_include("partingest/postgres.h")

#include <memory>

#include "adapters/postgres/scratch_schema.h"
#include "conformance/test_macros.h"
#include "simulation/fixture.h"

namespace partingest::simulation {
namespace {

Storage InOneSchema() {
  const auto schema = std::make_shared<testing::ScratchSchema>();
  const std::shared_ptr<Sink> sink = schema->NewSink();
  // The schema lasts as long as either.
  const auto both = std::make_shared<std::pair<decltype(schema), decltype(sink)>>(schema, sink);
  return {[schema] { return schema->NewLedger(); }, {both, sink.get()}};
}

TEST_P(SimulationTest, RandomStoriesOnPostgres) {
  if (testing::PostgresUrl().empty()) GTEST_SKIP() << "there is no PostgreSQL server";
  ASSERT_OK(PlayStories(60, InOneSchema, Marks::kKept));
}

TEST(ChangedSettings, AreSafeOnPostgres) {
  if (testing::PostgresUrl().empty()) GTEST_SKIP() << "there is no PostgreSQL server";
  for (const Shape shape : kShapeOfEachMode) ExpectEveryChangeIsSafe(shape, InOneSchema);
}

}  // namespace
}  // namespace partingest::simulation

#endif
