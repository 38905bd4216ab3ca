#include <string>

#include "absl/strings/str_split.h"
#include "engine/site.h"
#include "fmt/format.h"
#include "partingest/drift.h"
#include "partingest/monitor.h"
#include "partingest/upkeep.h"

namespace partingest {
namespace {

class Shaping : public Site {
 protected:
  std::vector<std::string> Drifted() const {
    std::vector<std::string> lines;
    const Drift drift = ReadDrift(options, *ledger).value();
    lines.reserve(drift.fields.size());
    for (const FieldDrift& field : drift.fields) {
      lines.push_back(fmt::format("{} {} {}", field.field, ToString(field.change), field.date));
    }
    return lines;
  }
};

// Gives a record for each letter of the id, and fails at '!'.
class SplitLetters final : public Transform {
 public:
  std::string Version() const override { return "1"; }
  absl::Status Apply(std::string_view record,
                     absl::FunctionRef<void(std::string_view)> emit) const override {
    const std::vector<std::string> parts = absl::StrSplit(std::string(record), '"');
    for (const char letter : parts.at(3)) {
      if (letter == '!') return absl::InvalidArgumentError("no shouting");
      emit(Events({std::string(1, letter)}, parts.at(7)));
    }
    return absl::OkStatus();
  }
};

TEST_F(Shaping, ATransformGivesAnyNumberOfRecordsOrAReject) {
  options.records.transform = std::make_shared<SplitLetters>();
  options.records.drop_if = {{{"id", {"b"}}}};
  store->Put(Key(3, "a.json"), Events({"abc", "", "x!"}));
  store->Put(Key(3, "b.csv"), "id,status\nde,read\n");
  const Report report = Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "c=sent", "d=read", "e=read"));
  EXPECT_EQ(report.records_filtered, 2);
  EXPECT_EQ(report.records_rejected, 1);
}

TEST_F(Shaping, AnErasureBindsACommitThatIsOnItsWay) {
  options.limits.requests = 1;
  options.records.hash_key = "a key for erasures";
  options.records.max_rejected = 0;
  store->Put(Key(3, "a.json"), Events({"a"}, "private") + Events({"b"}));
  Once("Sink::Commit", testing::Call::kBefore, "", [&] {
    const Pipeline other =
        Pipeline::Create(options, store, ledger->Connect(), sink, {.clock = clock}).value();
    // It cannot finish while the first worker has the partition.
    Erase(other, "status", std::vector<std::string>{"private"}, {.wait = absl::ZeroDuration()})
        .IgnoreError();
    return absl::OkStatus();
  });
  EXPECT_EQ(Load().records_erased, 1);
  EXPECT_THAT(Rows(), ElementsAre("b=sent"));
}

TEST_F(Shaping, ASinkThatCannotRemoveRowsPromisesNothing) {
  options.records.hash_key = "a key for erasures";
  int64_t rows = 0;
  own_sink = NewCallbackSink([&](const Change& change) {
    return change.ForEachRow([&](const Row&) {
      ++rows;
      return absl::OkStatus();
    });
  });
  store->Put(Key(3, "a.json"), Events({"a"}));
  Load();
  EXPECT_ERROR(Erase(Worker(), "_id", std::vector<std::string>{"a"}), kUnimplemented);
  EXPECT_ERROR(Retract(Worker(), Key(3, "a.json")), kUnimplemented);
  Load({"2026-08-03", "2026-08-03"}, {.reprocess = true});
  EXPECT_EQ(rows, 2);
}

TEST_F(Shaping, AColumnThatOnlyDroppedRecordsHaveIsNoMistake) {
  options.records.columns.push_back({.name = "is_test"});
  options.records.drop_if = {{{"is_test", {"true"}}}};
  store->Put(Key(3, "a.json"), Events({"a"}) + R"({"id":"b","is_test":true})");
  EXPECT_THAT(Load().warnings, IsEmpty());
}

TEST_F(Shaping, EvolveStopsAtItsCap) {
  options.records.evolve = true;
  std::string record = R"({"id":"a","status":"sent")";
  for (int i = 0; i < 150; ++i) record += fmt::format(R"(,"f{:03}":{})", i, i);
  store->Put(Key(3, "a.json"), record + "}");
  EXPECT_THAT(Load().warnings, ElementsAre(HasSubstr("records.evolve")));
  const testing::StoredRow row = sink->Rows("events").at(0);
  EXPECT_EQ(row.values.size(), 101U);
  EXPECT_EQ(row.values.at("f099"), testing::StoredValue(int64_t{99}));
  EXPECT_THAT(row.rest.value_or(""), HasSubstr(R"("f100":100)"));
}

TEST_F(Shaping, OnlyTheNewestFileOfEachAccountCounts) {
  options.source.layout = "{*}/dt={YYYY}-{MM}-{DD}/";
  options.source.latest = Latest::kFile;
  options.sink.mode = Mode::kReplace;
  const absl::Time now = clock->Now();
  store->Put("x/" + Key(3, "9.json"), Events({"a", "b"}, "old"), now - absl::Hours(3));
  store->Put("y/" + Key(3, "9.json"), Events({"c"}), now - absl::Hours(2));
  Load();
  store->Put("x/" + Key(3, "1.json"), Events({"a"}, "new"), now - absl::Hours(1));
  Load();
  EXPECT_THAT(Rows(), ElementsAre("a=new", "c=sent"));
}

TEST_F(Shaping, DriftGoesByTheDatesOfPartitionsNotByTheOrderOfLoading) {
  options.records.omit = {"user.secret"};
  const std::string old = R"({"id":"a","status":"s","user":{"plan":"free","age":1},"legacy":1})";
  store->Put(
      Key(4, "a.json"),
      R"({"id":"a","status":"s","user":{"plan":"free","age":"1","tier":2,"secret":{"x":1}}})");
  Load();
  EXPECT_THAT(Drifted(), IsEmpty());
  store->Put(Key(1, "a.json"), old);
  store->Put(Key(2, "a.json"), old + R"({"id":"b","status":"s","rare":true})");
  store->Put(Key(3, "a.json"), old);
  Load({"2026-08-01", "2026-08-03"});
  EXPECT_THAT(Drifted(), ElementsAre("legacy gone 2026-08-03", "rare new 2026-08-02",
                                     "user.age retyped 2026-08-04", "user.tier new 2026-08-04"));
  EXPECT_THAT(ToPrometheusText(ReadMetrics(options, *ledger, clock->Now()).value()),
              HasSubstr(R"(partingest_fields_drifted{change="new",pipeline="events"} 2)"));
  EXPECT_THAT(RenderReportPage(options, *ledger, clock->Now()).value(), HasSubstr("user.tier"));

  const std::vector<Column> columns = ReadDrift(options, *ledger).value().columns;
  EXPECT_THAT(columns, ElementsAre(Column{"rare", {ColumnType::kBool}, "rare"},
                                   Column{"user_tier", {ColumnType::kInt64}, "user.tier"}));
  options.records.columns.insert(options.records.columns.end(), columns.begin(), columns.end());
  EXPECT_EQ(Drifted().size(), 2U);
}

}  // namespace
}  // namespace partingest
