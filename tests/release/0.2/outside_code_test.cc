// A layout and a transform that implement only what release 0.2 required.

#include "gmock/gmock.h"
#include "partingest/layout_policy.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "partingest/transform.h"

namespace partingest::testing {
namespace {

// Keys such as "2026-08-03/a".
class DayFolders final : public LayoutPolicy {
 public:
  std::string Identity() const override { return "day folders"; }
  Period period() const override { return Period::kDay; }

  std::optional<Match> MatchKey(std::string_view key) const override {
    const size_t slash = key.find('/');
    absl::CivilDay day;
    if (slash == key.npos || !absl::ParseCivilTime(std::string(key.substr(0, slash)), &day)) {
      return std::nullopt;
    }
    return Match{.hour = day, .length = slash + 1};
  }

  std::optional<std::string> Prefix(std::string_view root, absl::CivilHour start) const override {
    return std::string(root) + absl::FormatCivilTime(absl::CivilDay(start)) + "/";
  }
};

class WithReceipt final : public Transform {
 public:
  std::string Version() const override { return "1"; }

  absl::Status Apply(std::string_view record,
                     absl::FunctionRef<void(std::string_view)> emit) const override {
    emit(record);
    emit(R"({"id": "receipt"})");
    return absl::OkStatus();
  }
};

TEST(OutsideCode, ALayoutAndATransformStillLoad) {
  PipelineOptions options{.name = "events"};
  options.source.layout_policy = std::make_shared<DayFolders>();
  options.records.id = {"id"};
  options.records.transform = std::make_shared<WithReceipt>();
  const auto store = std::make_shared<MemoryStore>();
  const auto sink = std::make_shared<MemorySink>();
  const auto clock = std::make_shared<FakeClock>(
      absl::FromCivil(absl::CivilHour(2026, 8, 4, 12), absl::UTCTimeZone()));
  store->Put("2026-08-03/a", R"({"id": "a"})");

  const absl::StatusOr<Pipeline> pipeline =
      Pipeline::Create(options, store, std::make_shared<MemoryLedger>(), sink, {.clock = clock});
  ASSERT_TRUE(pipeline.ok()) << pipeline.status();
  EXPECT_EQ(pipeline->Run().value().objects_ingested, 1);
  EXPECT_THAT(sink->Rows("events"),
              ::testing::ElementsAre(::testing::Field(&StoredRow::id, "a"),
                                     ::testing::Field(&StoredRow::id, "receipt")));
}

}  // namespace
}  // namespace partingest::testing
