#include "decode_support.h"

// Inputs are easiest to read when they are joined in place.
// NOLINTBEGIN(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
namespace partingest::testing {
namespace {

// The value that a JSON text gives in a column, or "!". CSV must agree on numbers and strings.
std::string Typed(const std::string& type, const std::string& json, PipelineOptions options = {}) {
  options.records.columns = {{.name = "v", .type = *ParseColumnType(type)}};
  const auto value = [&](const std::string& text) {
    const DecodedObject object = Decode(text, options);
    return object.rows.empty() ? Outcome(object) : object.rows[0].columns[0];
  };
  std::string got = value("{\"v\":" + json + "}");
  if (json.find_first_of("[{") != 0 && json != "null" && json != "\"\"") {
    EXPECT_EQ(value("k,v\n1," + json), got) << json;
  }
  return got;
}

TEST(TypesTest, OnlySafeConversions) {
  struct Case {
    const char* type;
    const char* json;
    const char* want;
  };
  for (const Case& c :
       std::vector<Case>{{"int64", "\"42\"", "42"},
                         {"int64", "4.0", "4"},
                         {"int64", "12e2", "1200"},
                         {"int64", "\" +007\"", "7"},
                         {"int64", "4.5", "!"},
                         {"int64", "true", "!"},
                         {"int64", "\"\"", "!"},
                         {"int64", "null", "NULL"},
                         {"int64", "0e99999999999999999999", "0"},
                         {"int64", "-9223372036854775808", "-9223372036854775808"},
                         {"int64", "9223372036854775808", "!"},
                         {"int64", "1.00000000000000000001", "!"},
                         {"double", "0.1", "0.1"},
                         {"double", "0.3000000000001", "0.3000000000001"},
                         {"double", "999999999999.99", "999999999999.99"},
                         {"double", "\"1.2.3\"", "!"},
                         {"double", "\"NaN\"", "NaN"},
                         {"double", "1e999", "!"},
                         {"double", "\"-Infinity\"", "-Infinity"},
                         {"double", "\"1,5\"", "!"},
                         {"decimal(4,2)", "-0.5", "-0.50"},
                         {"decimal(4,2)", "99.990", "99.99"},
                         {"decimal(4,2)", "100", "!"},
                         {"decimal(4,2)", "0.005", "!"},
                         {"decimal(2,2)", "-0.0", "0.00"},
                         {"decimal(2,2)", "1", "!"},
                         {"decimal(3,0)", "1e2", "100"},
                         {"decimal(38,1)", "9999999999999999999999999999999999999.9",
                          "9999999999999999999999999999999999999.9"},
                         {"decimal(38,0)", "1e38", "!"},
                         {"bool", "\"TRUE\"", "true"},
                         {"bool", "0", "false"},
                         {"bool", "2", "!"},
                         {"string", "1.10", "1.10"},
                         {"string", "false", "false"},
                         {"string", "[1]", "!"},
                         {"json", "{ \"a\" : [ 1.0 ] }", "{\"a\":[1.0]}"},
                         {"json", "1.50", "1.50"},
                         {"json", "null", "NULL"},
                         {"date", "\"2024-02-29\"", "2024-02-29"},
                         {"date", "\"2026-02-29\"", "!"},
                         {"date", "20260803", "2026-08-03"},
                         {"date", "1785715200000", "2026-08-03"},
                         {"date", "\"2026-08-03 00:00:00\"", "2026-08-03"},
                         {"date", "20668", "!"},
                         {"date", "\"2026-08-03T10:00:00Z\"", "!"},
                         {"timestamp", "1785715200.1234567", "2026-08-03T00:00:00.123456Z"},
                         {"timestamp", "1785715200999999999", "2026-08-03T00:00:00.999999Z"},
                         {"timestamp", "-0.0000001", "1969-12-31T23:59:59.999999Z"},
                         {"timestamp", "99999999999", "5138-11-16T09:46:39.000000Z"},
                         {"timestamp", "100000000000", "1973-03-03T09:46:40.000000Z"},
                         {"timestamp", "\"0001-01-01T00:00:00Z\"", "0001-01-01T00:00:00.000000Z"},
                         {"timestamp", "\"9999-12-31T23:59:59-01:00\"", "!"},
                         {"timestamp", "1e30", "!"}}) {
    EXPECT_EQ(Typed(c.type, c.json), c.want) << c.type << " " << c.json;
  }
}

TEST(TypesTest, SpellingsOfATime) {
  for (const std::string text : {"2026-08-13T00:00:00Z",
                                 "2026-08-13 00:00:00",
                                 "2026-08-13 00:00:00 +00:00",
                                 "2026-08-13 00:00:00 UTC",
                                 "2026-08-13T02:00:00+0200",
                                 "2026-08-12t19:00-05",
                                 "2026-08-13T00:00:00.000000000Z",
                                 "2026-08-13 00:00:00,000",
                                 "20260813T000000Z",
                                 "20260813",
                                 "20260813000000",
                                 "2026-08-13",
                                 "2026/8/13 0:00",
                                 "Thu, 13 Aug 2026 00:00:00 GMT",
                                 "13/Aug/2026:00:00:00 +0000",
                                 "August 13, 2026 12:00 AM",
                                 "Thu Aug 13 00:00:00 UTC 2026",
                                 "2026-08-13 00:00:00 +0000 UTC",
                                 "2026-08-13T02:00+02:00[Europe/Paris]",
                                 "13.08.2026",
                                 "8/13/2026",
                                 "2026-08-12T23:59:60Z",
                                 "1786579200",
                                 "1786579200000.0",
                                 "1.7865792e15"}) {
    EXPECT_EQ(Typed("timestamp", '"' + text + '"'), "2026-08-13T00:00:00.000000Z") << text;
  }
  for (const std::string text :
       {"soon", "2026-08", "2026-13-01", "2026-08-13T25:00:00Z", "2026-08-13T00:00:00.Z",
        "2026-08-13 00:00:00 PST", "2026-08-13T00:00:00+25:00", "13/08/26", "0000-01-01",
        "202608031000", "20260803100000123", "20261301", "99991231", "202608"}) {
    EXPECT_EQ(Typed("timestamp", '"' + text + '"'), "!") << text;
  }
}

TEST(TypesTest, ZonesAndPatterns) {
  PipelineOptions options{.source = {.timezone = "America/New_York"}};
  EXPECT_EQ(Typed("timestamp", "\"2026-08-03 10:00:00.5\"", options),
            "2026-08-03T14:00:00.500000Z");
  EXPECT_EQ(Typed("timestamp", "\"2025-11-02 01:30\"", options), "2025-11-02T05:30:00.000000Z");
  options.records.time_format = "%d/%m/%Y %H:%M:%S.%f";
  EXPECT_EQ(Typed("timestamp", "\"03/08/2026 10:00:00.25\"", options),
            "2026-08-03T14:00:00.250000Z");
  EXPECT_EQ(Typed("timestamp", "\"08/13/2026 10:00:00.25\"", options), "!");
  EXPECT_EQ(Typed("timestamp", "\"03/08/26 10:00:00.25\"", options), "!");
  EXPECT_EQ(Typed("date", "\"2026-08-03\"", options), "2026-08-03");
  options.records.time_format = "%Y%m%d";
  EXPECT_EQ(Typed("date", "18990803", options), "1899-08-03");
  options.records.time_format = "%F %R %Z";
  EXPECT_EQ(Typed("timestamp", "\"2026-08-03 10:00 UTC\"", options), "2026-08-03T10:00:00.000000Z");
  EXPECT_EQ(Typed("timestamp", "\"2026-08-03 10:00 EDT\"", options), "2026-08-03T14:00:00.000000Z");
  EXPECT_EQ(Typed("timestamp", "\"2026-08-03 10:00 PDT\"", options), "!");
  EXPECT_EQ(Typed("timestamp", "\"2026-08-03 10:00 GMT+2\"", options),
            "2026-08-03T08:00:00.000000Z");
  EXPECT_EQ(Typed("timestamp", "\"2026-08-03 10:00 AEDT\"", options), "!");
  EXPECT_THAT(Reason(Decode(R"({"at":"202608031000"})", {.records = {.time = "at"}})),
              ::testing::HasSubstr("records.time_format"));
  EXPECT_THAT(Reason(Decode(R"({"at":"03/08/2026"})", {.records = {.time = "at"}})),
              ::testing::ContainsRegex("\"at\".*records.time_format"));
}

TEST(TypesTest, APatternThatWouldMisreadIsRefused) {
  for (const char* pattern : {"%Y-%j", "%b %d %H:%M:%S", "%G-W%V", "%Y-%M-%d", "%F %I:%M", "%%Y"}) {
    EXPECT_ERROR(ResolveOptions({.name = "p", .records = {.time_format = pattern}}),
                 kInvalidArgument, "records.time_format")
        << pattern;
  }
}

TEST(TypesTest, AColumnFromTheKeyCanBePartOfTheId) {
  const PipelineOptions options{
      .records = {.id = {"r", "id"}, .columns = {{.name = "r", .from_key = "region"}}}};
  for (const char* text : {R"({"id":1})", "id,v\n1,x"}) {
    EXPECT_EQ(Outcome(Decode(text, options, 1, {{"region", "eu"}})), R"(["eu","1"])");
    EXPECT_EQ(Reason(Decode(text, options)), "the id field \"r\" is missing");
  }
}

TEST(TypesTest, RequiredColumnsAndKeyFields) {
  const PipelineOptions options{
      .records = {.columns = {{.name = "shard", .type = {ColumnType::kInt64}, .from_key = "s"},
                              {.name = "a", .required = true}}}};
  EXPECT_THAT(Decode(R"({"a":1})", options, 1, {{"t", "x"}, {"s", "07"}}).rows.at(0).columns,
              ::testing::ElementsAre("7", "1"));
  EXPECT_EQ(Decode(R"({"a":1})", options).rows.at(0).columns[0], "NULL");
  EXPECT_EQ(Reason(Decode(R"({"a":null})", options)), "the required field \"a\" is null");
  EXPECT_THAT(Reason(Decode(R"({"a":1})", options, 1, {{"s", "x"}})),
              ::testing::HasSubstr("key field \"s\""));
}

}  // namespace
}  // namespace partingest::testing
// NOLINTEND(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
