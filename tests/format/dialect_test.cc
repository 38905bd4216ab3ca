#include <string>
#include <utility>
#include <vector>

#include "format/decode_support.h"

namespace partingest::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Read into the string columns a and b, whole and in pieces, which must agree.
DecodedObject ReadAB(std::string_view text, CsvOptions csv = {}) {
  const PipelineOptions options =
      *ResolveOptions({.name = "p", .records = {.csv = std::move(csv), .columns = {{"a"}, {"b"}}}});
  DecodedObject whole = Decode(text, options);
  for (const size_t size : {1, 2, 3, 7})
    EXPECT_EQ(Cells(Decode(text, options, size)), Cells(whole));
  return whole;
}

std::string ReadValue(const std::string& cell, const char* type, RecordOptions records = {},
                      const char* zone = "UTC") {
  records.columns = {{.name = "v", .type = *ParseColumnType(type)}};
  return Cells(Decode("v\tw\n" + cell + "\tx\n",
                      {.source = {.timezone = zone}, .records = std::move(records)}));
}

TEST(DialectTest, AnEscapeMakesTheNextCharacterLiteral) {
  const CsvOptions csv{.null = {"\\N"}, .escape = '\\'};
  const DecodedObject object = ReadAB(
      "a,b\nDoe\\, Jo,x\\\\\n\"q\\\"r\"\"\",\\N\nt\\\nu,v\\\r\nw\r\n\\\\N,\\\"s\nlast,\\", csv);
  EXPECT_EQ(Cells(object), "Doe, Jo|x\\ q\"r\"|NULL t\nu|v\r\nw \\N|\"s last|\\");
  EXPECT_THAT(Warnings(ReadAB("a,b\nx,\\N\n", {.escape = '\\'})), HasSubstr("records.csv.null"));
  EXPECT_THAT(Warnings(ReadAB("a,b\nx,y\\nz\n", csv)), HasSubstr("before a letter"));
  EXPECT_EQ(Warnings(ReadAB("a,b\nx\\\\n,\\N\n", csv)), "");
}

TEST(DialectTest, EscapesWithoutTheSettingAreNamed) {
  const CsvOptions named{.names = {"a", "b"}};
  EXPECT_THAT(Reason(ReadAB("x,y\nDoe\\, Jo,z\nx,y\n", named)), HasSubstr("records.csv.escape"));
  EXPECT_THAT(Reason(ReadAB("a,b\n\"x\\\"y\",z\n")), HasSubstr("records.csv.escape"));
  EXPECT_THAT(Warnings(ReadAB("x,y\nx,two\\\nlines\n", named)), HasSubstr("records.csv.escape"));
  EXPECT_THAT(Warnings(ReadAB("a,b\nx,\\N\n")), HasSubstr("records.csv.null"));
  EXPECT_EQ(Warnings(ReadAB("a,b\nC:\\tmp\\x,\\\\\n")), "");
  const DecodedObject paths = ReadAB("a,b\nC:\\,\\N\n", {.escape = '"'});
  EXPECT_EQ(Cells(paths) + Warnings(paths), "C:\\|\\N");
}

TEST(DialectTest, ALargeRowIsSkippedWithItsEscapes) {
  const std::string text = "id,b\n1," + std::string(300'000, 'x') + "\\\n9,y\n2,z\n";
  EXPECT_EQ(Outcome(Decode(text, {.records = {.csv = {.escape = '\\'}, .id = {"id"}},
                                  .limits = {.record_size = 100}})),
            "! 2");
}

TEST(DialectTest, ADelimiterMayBeLong) {
  EXPECT_EQ(Cells(ReadAB("a||b\nx|y||\"p||q\"\n\"r\"||\n||\n", {.long_delimiter = "||"})),
            "x|y|p||q r|NULL");
  EXPECT_EQ(Cells(ReadAB("a¦b\n£¦x\n", {.long_delimiter = "¦"})), "£|x");
  EXPECT_THAT(Warnings(ReadAB("a||b\nx||y\n")), HasSubstr("records.csv.delimiter to that"));
  EXPECT_THAT(Warnings(ReadAB("a|~|b\nx|~|y\n", {.delimiter = '|'})), HasSubstr("\"|~|\""));
  EXPECT_EQ(Warnings(ReadAB("a,,b\nx,,y\n")), "");
}

TEST(DialectTest, AFooterIsDropped) {
  const CsvOptions csv{.skip_footer = 2};
  EXPECT_EQ(Cells(ReadAB("a,b\r\nx,y\r\n\r\nTotal,1\r\n,\r\n\"Made by\nus\",\r\n\r\n", csv)),
            "x|y");
  EXPECT_EQ(Cells(ReadAB("a,b\nx,y\nTotal,1\nit's 5\" long", csv)), "x|y");
  EXPECT_EQ(Cells(ReadAB("a,b\nTotal,0\nend\n", csv)), "");
  std::string text = "id,b\n";
  for (int n = 0; n < 100'000; ++n) text += std::to_string(n) + ",x\n";
  const DecodedObject large =
      Decode(text + "Total,1\nend", {.records = {.csv = csv, .id = {"id"}}});
  ASSERT_EQ(large.counts->records, 100'000);
  EXPECT_EQ(large.rows.back().id, "99999");
}

TEST(DialectTest, TotalsAndTrailersAreNamed) {
  for (const std::string row : {"Grand Total:,3", ",TOTAL", "Total (2 rows),3", "合計,3"}) {
    EXPECT_THAT(Warnings(ReadAB("a,b\nx,1\n" + row)), HasSubstr("records.csv.skip_footer")) << row;
  }
  EXPECT_EQ(Warnings(ReadAB("a,b\nTotal Wine,1\nx,total\n")), "");
  EXPECT_EQ(Warnings(ReadAB("a,b\nTotal,1\n", {.skip_footer = 0})), "");
  EXPECT_THAT(Reason(ReadAB("a,b\nx,1\ny,2\n2 rows\n")),
              AllOf(HasSubstr("skip_footer"), HasSubstr("short_rows"), Not(HasSubstr("quote"))));
}

TEST(DialectTest, RowsOfAnotherWidth) {
  EXPECT_EQ(Outcome(Decode("a,b,c\n1,2\n", {.records = {.csv = {.short_rows = ShortRows::kNull}}})),
            R"({"a":"1","b":"2","c":null})");
  CsvOptions csv{.names = {"a", "b", "c"}};
  EXPECT_THAT(Warnings(ReadAB("U,1,x,y\n", csv)), HasSubstr("records.csv.long_rows"));
  EXPECT_THAT(Warnings(ReadAB("1,x\n", csv)), HasSubstr("records.csv.short_rows"));
  csv.long_rows = LongRows::kRest;
  EXPECT_EQ(Warnings(ReadAB("1,x,y,z\n", csv)), "");
  csv.long_rows = LongRows::kReject;
  csv.short_rows = ShortRows::kReject;
  EXPECT_THAT(Reason(ReadAB("U,1,x,y\n", csv)), HasSubstr("records.csv.long_rows"));
  EXPECT_THAT(Reason(ReadAB("1,x\n", csv)), HasSubstr("records.csv.short_rows"));
}

TEST(DialectTest, ALogMayHaveQuotesWithinQuotes) {
  const CsvOptions csv{.delimiter = ' ', .names = {"request", "a", "b"}};
  for (const std::string agent : {R"(Bot "x" 1)", R"("Bot/1")", R"(Bot ("x") y)", R"(5" disk)",
                                  R"(a "b", c)", R"(a"b)", R"(a ")"}) {
    EXPECT_EQ(Cells(ReadAB("\"GET /\" \"" + agent + "\" end\n\"GET /\" \"ok\" end\n", csv)),
              agent + "|end ok|end");
  }
  EXPECT_THAT(Reason(ReadAB("\"GET /\" \"a \\\"b\\\" c\" end\n", csv)), HasSubstr("csv.escape"));
  EXPECT_THAT(Reason(ReadAB("\"GET /\" \"cut\n", csv)), HasSubstr("never closes"));
}

TEST(DialectTest, AHeaderOfPlaceholdersIsCsv) {
  EXPECT_EQ(Outcome(Decode("{adid},{at}\na,1\n", {.records = {.id = {"{adid}"}}})), "a");
}

TEST(DialectTest, ReadsAnyEncodingThatIconvKnows) {
  EXPECT_EQ(Cells(ReadAB("a,b\n\x91\x97\x90\x4D,\x95\x5C\\\x87\x40\n", {.encoding = "Shift-JIS"})),
            "送信|表\\①");
  EXPECT_EQ(Cells(ReadAB("a,b\n\xE4\xE0,\xE0", {.encoding = "cp1251"})), "да|а");
  EXPECT_EQ(Cells(ReadAB("a,b\nx,a", {.encoding = "cp1258"})), "x|a");
  EXPECT_THAT(Cells(ReadAB("a,b\n\xB0 ,x\ny,z\n", {.encoding = "euc-kr"})),
              HasSubstr("y|z !field \"a\" holds NUL or is not valid UTF-8"));
  std::string utf32("\xFF\xFE\0\0", 4);
  for (const char c : std::string_view("a,b\nx,y\n")) utf32.append({c, 0, 0, 0});
  EXPECT_EQ(Cells(ReadAB(utf32)), "x|y");
}

TEST(DialectTest, RefusesSettingsThatContradictThemselves) {
  for (const auto& [csv, setting] : std::vector<std::pair<CsvOptions, std::string>>{
           {{.encoding = "latin1//IGNORE"}, "encoding"},
           {{.delimiter = '|', .escape = '|'}, "escape"},
           {{.long_delimiter = "a\nb"}, "delimiter"},
           {{.skip_footer = -1}, "skip_footer"},
           {{.decimal_comma = true, .thousands = ","}, "thousands"},
           {{.thousands = "."}, "thousands"},
           {{.thousands = "0"}, "thousands"},
           {{.long_rows = LongRows::kRest}, "long_rows"}}) {
    EXPECT_ERROR(ResolveOptions({.name = "p", .records = {.csv = csv}}), kInvalidArgument,
                 "records.csv." + setting);
  }
}

TEST(DialectTest, DigitsMayBeGrouped) {
  const RecordOptions commas{.csv = {.thousands = ","}};
  EXPECT_EQ(ReadValue("-1,234,567.50", "decimal(12,2)", commas), "-1234567.50");
  EXPECT_EQ(ReadValue("12,34,567", "int64", commas), "1234567");
  for (const char* cell : {"3,50", "1,2345", "0,500", "1,234,56", "1.234,5"}) {
    EXPECT_THAT(ReadValue(cell, "double", commas), HasSubstr("read as 1,234.5")) << cell;
  }
  const RecordOptions french{.csv = {.decimal_comma = true, .thousands = " "}};
  EXPECT_EQ(ReadValue("1\u202F234 567,5", "double", french), "1234567.5");
  EXPECT_THAT(ReadValue("1.234", "double", french), HasSubstr("does not fit"));
  EXPECT_EQ(ReadValue("1\u2019234.5", "double", {.csv = {.thousands = "'"}}), "1234.5");
}

TEST(DialectTest, AdviceNamesOnlyReadingsThatFit) {
  const auto thousands = HasSubstr("records.csv.thousands");
  const auto decimals = HasSubstr("records.csv.decimal_comma");
  EXPECT_THAT(ReadValue("3,505", "int64"), AllOf(thousands, Not(decimals)));
  EXPECT_THAT(ReadValue("3,505", "double"), AllOf(thousands, decimals));
  EXPECT_THAT(ReadValue("3,5", "double"), AllOf(Not(thousands), decimals));
  EXPECT_THAT(ReadValue("1 234,5", "double"), AllOf(thousands, decimals));
  EXPECT_THAT(ReadValue("a,b", "double"), AllOf(Not(thousands), Not(decimals)));
  EXPECT_THAT(Reason(Decode("v,w\nx,y\n", {.records = {.columns = {{.name = "v",
                                                                    .type = {ColumnType::kDouble},
                                                                    .required = true}}}})),
              Not(HasSubstr("on_mismatch")));
}

TEST(DialectTest, AQuotedNullTokenIsNullWhereItCannotBeAValue) {
  const std::string zero = "\"0000-00-00 00:00:00\"";
  const RecordOptions records{.csv = {.null = {"0000-00-00 00:00:00"}}};
  EXPECT_THAT(ReadValue(zero, "timestamp"), HasSubstr("records.csv.null"));
  EXPECT_EQ(ReadValue(zero, "timestamp", records), "NULL");
  EXPECT_EQ(ReadValue(zero, "string", records), "0000-00-00 00:00:00");
}

TEST(DialectTest, NumbersAreTimesInTheUnitThatIsNamed) {
  const auto as = [](const char* format) { return RecordOptions{.time_format = format}; };
  EXPECT_THAT(ReadValue("46237.5", "timestamp"), HasSubstr("\"spreadsheet\""));
  EXPECT_THAT(ReadValue("46237", "date"), HasSubstr("\"spreadsheet\""));
  EXPECT_EQ(ReadValue("46237.4166666667", "timestamp", as("spreadsheet"), "Europe/Oslo"),
            "2026-08-03T08:00:00.000000Z");
  EXPECT_EQ(ReadValue("46237", "date", as("spreadsheet"), "Asia/Tokyo"), "2026-08-03");
  EXPECT_EQ(ReadValue("59", "date", as("spreadsheet")), "1900-02-28");
  EXPECT_EQ(ReadValue("2026-08-03", "date", as("spreadsheet")), "2026-08-03");
  EXPECT_THAT(ReadValue("1785837600", "timestamp", as("spreadsheet")), HasSubstr("does not fit"));
  EXPECT_EQ(ReadValue("46237", "timestamp", as("epoch_s")), "1970-01-01T12:50:37.000000Z");
  EXPECT_EQ(ReadValue("20260803", "timestamp", as("epoch_ms")), "1970-01-01T05:37:40.803000Z");
  EXPECT_EQ(ReadValue("-1", "timestamp", as("epoch_us")), "1969-12-31T23:59:59.999999Z");
  EXPECT_EQ(ReadValue("86400000", "date", as("epoch_ms")), "1970-01-02");
}

TEST(DialectTest, LenientJsonReadsBareWordsAndHalfAnEmoji) {
  const std::string text = R"({"n": NaN, "s": "\ud83d x \ud83d\ude00 \ude00 \\ud83d, NaN"})"
                           "\n{\"n\":\"cut\n"
                           R"({"n":-Infinity,"s":"\ud83d"})";
  RecordOptions records{.columns = {{"n", {ColumnType::kDouble}}, {"s"}}};
  const DecodedObject strict = Decode(text, {.records = records});
  ASSERT_EQ(strict.rejects.size(), 3);
  EXPECT_THAT(strict.rejects[0].reason, HasSubstr("records.json.lenient"));
  records.json.lenient = true;
  for (size_t size = 1; size < 20; ++size) {
    EXPECT_THAT(Cells(Decode(text, {.records = records}, size)),
                HasSubstr("NaN|\uFFFD x 😀 \uFFFD \\ud83d, NaN -Infinity|\uFFFD !invalid JSON"));
  }
}

PipelineOptions ReadingPaths(const std::vector<std::string>& paths, RecordOptions records = {}) {
  for (const std::string& path : paths) {
    records.columns.push_back({.name = "c" + std::to_string(records.columns.size()), .from = path});
  }
  return *ResolveOptions({.name = "p", .records = std::move(records)});
}

TEST(DialectTest, APathGoesIntoArraysAndIntoText) {
  const PipelineOptions options =
      ReadingPaths({"r.tags.1", "r.to.0.name", "r.inner.n", "r.tags.5"});
  const std::string json = R"({"tags":["x","y\n"],"to":[{"name":"Jo"}],"inner":"{\"n\":1.50}"})";
  EXPECT_EQ(Cells(Decode("{\"r\":" + json + "}\n{\"r\":{\"tags\":{\"1\":\"k\"}}}", options)),
            "y\n|Jo|1.50|NULL k|NULL|NULL|NULL");
  EXPECT_EQ(Cells(Decode("n\tR\n1\t" + json + "\n2\ttext\n", options)),
            "y\n|Jo|1.50|NULL NULL|NULL|NULL|NULL");
  EXPECT_THAT(Warnings(Decode("n\tr\n1\t{\"a\":NaN}\n", options)), HasSubstr("starts like JSON"));
  EXPECT_EQ(Cells(Decode("a.b\ta\nown\t{\"b\":1}\n", ReadingPaths({"a.b"}))), "own");
  EXPECT_EQ(Outcome(Decode(R"([0,{"rows":[{"id":1},{"id":2}]}])",
                           {.records = {.path = "1.rows", .id = {"id"}}})),
            "1 2");
}

TEST(DialectTest, WhatIsHiddenStaysHiddenOnSuchPaths) {
  RecordOptions records{.omit = {"to.phone", "mails.0", "a.inner.secret"}, .json = {true}};
  records.columns = {{.name = "first", .type = {ColumnType::kJson}, .from = "to.0"}};
  const DecodedObject object = Decode(
      R"({"to":[{"phone":1,"n":2}],"mails":["x","y"],"a":{"inner":"{\"secret\":3,\"k\":NaN}"}})",
      ReadingPaths({}, records));
  EXPECT_EQ(Cells(object), R"({"n":2})");
  EXPECT_EQ(Outcome(object),
            R"({"to":[{"n":2}],"mails":[null,"y"],"a":{"inner":"{\"k\":\"NaN\"}"}})");
  records.columns = {{.name = "phone", .from = "to.0.phone"}};
  EXPECT_ERROR(ResolveOptions({.name = "p", .records = records}), kInvalidArgument, "omitted");
}

}  // namespace
}  // namespace partingest::testing
