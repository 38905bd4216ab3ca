#include <string>
#include <vector>

#include "engine/site.h"
#include "partingest/audit.h"
#include "partingest/upkeep.h"

namespace partingest {
namespace {

class Erasure : public Site {
 protected:
  Erasure() { options.records.hash_key = "a key for erasures"; }

  int64_t EraseOne(std::string_view column, const std::string& value) {
    return Erase(Worker(), column, {&value, 1}).value().rows_erased;
  }

  Report Reprocess() { return Load({"2026-08-03", "2026-08-03"}, {.reprocess = true}); }

  // Loads two people, declares `column`, and erases the first by it.
  void ExpectLateColumnErases(const Column& column, const std::string& value) {
    store->Put("t=acme/" + Key(3, "a.json"),
               R"({"id":"a","status":"sent","email":"ada","n":7,"user":{"name":"Ada"}})");
    store->Put("t=bolt/" + Key(3, "b.json"),
               R"({"id":"b","status":"read","email":"bob","n":8,"user":{"name":"Bob"},"x":"ada"})");
    options.source.layout = "t={*:tenant}/dt={YYYY}-{MM}-{DD}/";
    Load();
    options.records.columns.push_back(column);
    EXPECT_EQ(EraseOne(column.name, value), 1);
    EXPECT_THAT(Rows(), ElementsAre("b=read"));
    EXPECT_EQ(Reprocess().records_erased, 1);
    EXPECT_THAT(Rows(), ElementsAre("b=read"));
  }

  void LoadEraseAndDropTheTable() {
    store->Put(Key(3, "a.json"), Events({"a", "b"}));
    Load();
    EraseOne("_id", "a");
    sink = std::make_shared<testing::MemorySink>();
    ASSERT_OK(Worker().Reset());
  }
};

TEST_F(Erasure, AValueIsFoundInTheRestOfRowsOlderThanItsColumn) {
  ExpectLateColumnErases({.name = "email"}, "ada");
}

TEST_F(Erasure, ALateColumnMayBeHashed) {
  ExpectLateColumnErases({.name = "who", .from = "user.name", .hash = Column::kHmacSha256}, "Ada");
}

TEST_F(Erasure, ALateColumnMayBeANumber) {
  ExpectLateColumnErases({.name = "n", .type = {ColumnType::kDecimal, 5, 2}}, "7.0");
}

TEST_F(Erasure, ALateColumnMayComeFromTheKey) {
  ExpectLateColumnErases({.name = "tenant", .from_key = "tenant"}, "acme");
}

TEST_F(Erasure, ALateColumnMayLieInsideAnOlderOne) {
  options.records.columns.push_back({.name = "user", .type = {ColumnType::kJson}});
  ExpectLateColumnErases({.name = "who", .from = "user.name"}, "Ada");
}

TEST_F(Erasure, ALateColumnMayRepeatAnOlderOne) {
  ExpectLateColumnErases({.name = "state", .from = "status"}, "sent");
}

TEST_F(Erasure, AColumnMayHaveReadAnotherField) {
  store->Put(Key(3, "a.json"), R"({"id":"a","status":"sent","st\u0061te":"secret"})");
  Load();
  options.records.columns = {{.name = "status", .from = "state"}};
  EXPECT_EQ(EraseOne("status", "secret"), 1);
}

TEST_F(Erasure, AHashedIdIsGivenAsTheRecordsHaveIt) {
  options.records.columns.push_back({.name = "who", .from = "id", .hash = Column::kSha256});
  store->Put(Key(3, "a.json"), Events({"ada", "bob"}));
  Load();
  EXPECT_EQ(Trace(Worker(), "ada").value().rows.size(), 1);
  EXPECT_EQ(EraseOne("_id", "ada"), 1);
  EXPECT_EQ(Reprocess().records_erased, 1);
  EXPECT_THAT(Trace(Worker(), "ada").value().rows, IsEmpty());
  EXPECT_EQ(EraseOne("_id", Trace(Worker(), "bob").value().id), 1);
}

TEST_F(Erasure, OnePartOfAnIdMayBeHashed) {
  options.records.id = {"status", "id"};
  options.records.columns.push_back({.name = "who", .from = "id", .hash = Column::kHmacSha256});
  store->Put(Key(3, "a.json"), Events({"ada", "bob"}));
  Load();
  EXPECT_EQ(Trace(Worker(), "sent,ada").value().rows.size(), 1);
  EXPECT_EQ(EraseOne("_id", R"(["sent","ada"])"), 1);
  EXPECT_EQ(Reprocess().records_erased, 1);
}

TEST_F(Erasure, ANewTableLoadsNothingUntilTheErasureIsRepeated) {
  LoadEraseAndDropTheTable();
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "partingest erase");
  // Neither another reset nor a mistyped erasure lifts that.
  ASSERT_OK(Worker().Reset());
  EXPECT_ERROR(Erase(Worker(), "nothing", std::vector<std::string>{"a"}), kInvalidArgument);
  EXPECT_ERROR(Worker().Run(), kFailedPrecondition, "partingest erase");
  EXPECT_EQ(EraseOne("_id", "a"), 0);
  Load();
  EXPECT_THAT(Rows(), ElementsAre("b=sent"));
}

TEST_F(Erasure, OneForcedRunGivesUpTheErasuresOfADroppedTable) {
  LoadEraseAndDropTheTable();
  Load({.force = true});
  Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent", "b=sent"));
}

TEST_F(Erasure, AResetOfTheSameTableNeedsNoRepeat) {
  store->Put(Key(3, "a.json"), Events({"a", "b"}));
  Load();
  EraseOne("_id", "a");
  ASSERT_OK(Worker().Reset());
  EXPECT_EQ(Load().records_erased, 1);
}

}  // namespace
}  // namespace partingest
