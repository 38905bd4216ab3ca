#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "adapters/postgres/scratch_schema.h"
#include "conformance/sink_probe.h"
#include "conformance/test_macros.h"

namespace partingest::testing {

class PostgresTest : public ::testing::Test {
 protected:
  static constexpr absl::Time kNow = absl::FromUnixSeconds(1'785'000'000);
  static constexpr absl::Time kLater = absl::FromUnixSeconds(1'785'000'300);

  void SetUp() override {
    if (PostgresUrl().empty()) GTEST_SKIP() << "there is no PostgreSQL server";
    schema_.emplace();
  }

  const ScratchSchema& schema() const { return *schema_; }
  std::string Sql(const std::string& sql) const { return schema_->Sql(sql); }

  // The table "events", with the column "v".
  TableSpec Create(Mode mode) const {
    TableSpec table = SinkProbe::Spec(mode);
    EXPECT_OK(schema().NewSink()->Open(table, /*create=*/true));
    return table;
  }

  static absl::Status Commit(Sink& sink, const TableSpec& table, int64_t commit,
                             const std::vector<ProbeRow>& rows,
                             const std::string& partition = "d") {
    return SinkProbe::Make(table, commit, rows, partition).CommitTo(sink);
  }

  std::string Rows() const { return Sql("SELECT _id, v FROM events ORDER BY 1, 2"); }

  // Of partingest's sessions in this test.
  std::string Sessions(const std::string& select, const std::string& condition = "true") const {
    return Sql("SELECT " + select + " FROM pg_stat_activity WHERE application_name = '" +
               schema().name() + "' AND " + condition);
  }

  void AwaitSession(const std::string& condition) const {
    for (int i = 0; i < 6000 && Sessions("1", condition).empty(); ++i) {
      absl::SleepFor(absl::Milliseconds(10));
    }
    EXPECT_NE(Sessions("1", condition), "") << condition;
  }

 private:
  std::optional<ScratchSchema> schema_;
};

}  // namespace partingest::testing
