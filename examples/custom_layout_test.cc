// Checks the layout of tenant_layout.h with the conformance suite, and then uses it.

#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "partingest/audit.h"
#include "partingest/inspect.h"
#include "partingest/monitor.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/layout_conformance.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "tenant_layout.h"

namespace partingest::testing {
namespace {

using example::TenantLayout;

std::string KeyOf(const std::string& tenant, absl::CivilDay day) {
  return TenantLayout::FolderOf(tenant) + "0" + std::to_string(day - absl::CivilDay()) + "-a.json";
}

std::shared_ptr<const LayoutPolicy> LayoutOf(const std::vector<std::string>& tenants) {
  return std::make_shared<TenantLayout>(tenants);
}

std::vector<std::string> KeysOfTenants(absl::CivilHour start) {
  return {KeyOf("north", absl::CivilDay(start)), KeyOf("south", absl::CivilDay(start))};
}

INSTANTIATE_TEST_SUITE_P(Tenants, LayoutConformance,
                         ::testing::Values(LayoutUnderTest{LayoutOf({"north", "south"}),
                                                           KeysOfTenants}));

TEST(CustomLayout, WorksThroughStatusWaitAndVerify) {
  const absl::CivilDay day(2026, 8, 3);
  const auto clock = std::make_shared<FakeClock>(absl::FromCivil(day + 10, absl::UTCTimeZone()));
  const auto store = std::make_shared<MemoryStore>();
  const auto ledger = std::make_shared<MemoryLedger>();
  const auto sink = std::make_shared<MemorySink>();
  for (const std::string tenant : {"north", "south", "west"}) store->Put(KeyOf(tenant, day), "{}");
  PipelineOptions options{.name = "usage",
                          .source = {.sweep = 0, .layout_policy = LayoutOf({"north", "south"})},
                          .records = {.columns = {{.name = "tenant", .from_key = "tenant"}}}};
  const auto pipeline = [&] {
    return Pipeline::Create(options, store, ledger, sink, {.clock = clock}).value();
  };
  EXPECT_EQ(pipeline().Run()->objects_ingested, 2);
  EXPECT_EQ(pipeline().Run()->list_requests, 2);

  options.source.layout_policy = LayoutOf({"north", "south", "west"});
  EXPECT_FALSE(Verify(pipeline(), {"2026-08-03", "2026-08-03"})->ok());
  EXPECT_EQ(pipeline().Run()->objects_ingested, 1);
  EXPECT_EQ(std::get<std::string>(sink->Rows("usage").at(0).values.at("tenant")), "north");

  EXPECT_EQ(ReadStatus(options, *ledger)->partitions.at(0).objects, 3);
  EXPECT_TRUE(WaitUntilComplete(options, *ledger, *clock, "2026-08-03")->complete);
  EXPECT_TRUE(Verify(pipeline(), {"2026-08-03", "2026-08-03"})->ok());
}

}  // namespace
}  // namespace partingest::testing
