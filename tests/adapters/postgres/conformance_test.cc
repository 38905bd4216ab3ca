#include <memory>
#include <vector>

#include "adapters/postgres/scratch_schema.h"
#include "partingest/testing/ledger_conformance.h"
#include "partingest/testing/sink_conformance.h"

namespace partingest::testing {
namespace {

// Without a server there are no cases; in CI, the other tests then fail.
template <typename Case>
std::vector<Case> IfThereIsAServer(const Case& tested) {
  if (EnvironmentVariable("PARTINGEST_TEST_POSTGRES_URL").empty()) return {};
  return {tested};
}

const LedgerUnderTest kLedger([] {
  return [schema = std::make_shared<ScratchSchema>()] { return schema->NewLedger(); };
});

const SinkUnderTest kSink([] {
  const auto schema = std::make_shared<ScratchSchema>();
  return SinkStorage{
      .connect = [schema] { return schema->NewSink(); },
      .drop_table = [schema](const std::string& table) { schema->Sql("DROP TABLE " + table); }};
});

INSTANTIATE_TEST_SUITE_P(Postgres, LedgerConformance,
                         ::testing::ValuesIn(IfThereIsAServer(kLedger)));
INSTANTIATE_TEST_SUITE_P(Postgres, SinkCommitConformance,
                         ::testing::ValuesIn(IfThereIsAServer(kSink)));
INSTANTIATE_TEST_SUITE_P(Postgres, SinkConformance, ::testing::ValuesIn(IfThereIsAServer(kSink)));
INSTANTIATE_TEST_SUITE_P(Postgres, SinkUpkeepConformance,
                         ::testing::ValuesIn(IfThereIsAServer(kSink)));

}  // namespace
}  // namespace partingest::testing
