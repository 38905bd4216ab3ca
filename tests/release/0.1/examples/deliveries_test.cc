// Tests a pipeline's settings on the in-memory fakes: no files, no network and no waiting.

#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "gtest/gtest.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"

namespace {

namespace fakes = partingest::testing;

class DeliveriesTest : public testing::Test {
 protected:
  absl::StatusOr<partingest::Report> RunInto(std::shared_ptr<partingest::Sink> sink) {
    const absl::StatusOr<partingest::Pipeline> pipeline =
        partingest::Pipeline::Create({.name = "deliveries",
                                      .source = {.layout = "event_date={YYYY}-{MM}-{DD}/"},
                                      .records = {.id = {"event_id"}, .columns = {{"status"}}}},
                                     store_, ledger_, std::move(sink), {.clock = clock_});
    return pipeline.ok() ? pipeline->Run() : pipeline.status();
  }

  // "id=status " for each row.
  std::string Table() const {
    std::string text;
    for (const fakes::StoredRow& row : sink_->Rows("deliveries")) {
      text += *row.id + "=" + std::get<std::string>(row.values.at("status")) + " ";
    }
    return text;
  }

  std::shared_ptr<fakes::FakeClock> clock_ = std::make_shared<fakes::FakeClock>(
      absl::FromCivil(absl::CivilDay(2026, 8, 4), absl::UTCTimeZone()));
  std::shared_ptr<fakes::MemoryStore> store_ = std::make_shared<fakes::MemoryStore>();
  std::shared_ptr<fakes::MemoryLedger> ledger_ = std::make_shared<fakes::MemoryLedger>();
  std::shared_ptr<fakes::MemorySink> sink_ = std::make_shared<fakes::MemorySink>();
};

TEST_F(DeliveriesTest, ACorrectionTheNextDayUpdatesTheRow) {
  store_->Put("event_date=2026-08-03/a.json", R"({"event_id": "e1", "status": "sent"})");
  ASSERT_TRUE(RunInto(sink_).ok());
  EXPECT_EQ(Table(), "e1=sent ");

  clock_->Advance(absl::Hours(24));
  store_->Put("event_date=2026-08-03/a.json", R"({"event_id": "e1", "status": "bounced"})");
  ASSERT_TRUE(RunInto(sink_).ok());
  EXPECT_EQ(Table(), "e1=bounced ");
}

TEST_F(DeliveriesTest, AnOutageOfTheWarehouseLosesNothing) {
  store_->Put("event_date=2026-08-03/a.json", R"({"event_id": "e1", "status": "sent"})");
  const auto down = fakes::WithFaults(sink_, [](const fakes::Call& call) {
    return call.operation == "Sink::Commit" ? absl::UnavailableError("down") : absl::OkStatus();
  });
  EXPECT_FALSE(RunInto(down).ok());
  EXPECT_EQ(Table(), "");

  ASSERT_TRUE(RunInto(sink_).ok());
  EXPECT_EQ(Table(), "e1=sent ");
}

}  // namespace
