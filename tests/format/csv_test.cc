#include <algorithm>

#include "decode_support.h"
#include "partingest/testing/decoder_conformance.h"

// Inputs are easiest to read when they are joined in place.
// NOLINTBEGIN(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
namespace partingest::testing {
namespace {

// The outcome with single quotes, to spare the tests their escapes.
std::string CsvOutcome(std::string_view text, const CsvOptions& csv = {}) {
  std::string outcome = Outcome(Decode(text, {.records = {.csv = csv}}));
  std::ranges::replace(outcome, '"', '\'');
  return outcome;
}

TEST(CsvTest, EverydaySavingsGiveTheSameRecords) {
  for (const std::string& text : std::vector<std::string>{
           "id,v\n1,é\n2,y\n", "\xEF\xBB\xBF\"id\";v\r\n1;é\r\n;\r\n\r\n2;\"y\"",
           "id\tv\r1\té\r2\ty\r", "id|v|\n1|é|\n2|y|\n", "id,v\n1,é,\n2,y,\n",
           "id, v\n1, é\n2, \"y\"\n\x1A", "sep=;\nid;v\n1;é\n2;y", "Report\n\nid,v\n1,é\n2,y",
           "Report,\n,\nid,v\n1,é\n2,y", "id,v\n1,é\n\xEF\xBB\xBFid,v\n2,y",
           Utf16(u"\uFEFFid\tv\r\n1\té\r\n2\ty\r\n", true), Utf16(u"id,v\n1,é\n2,y", false)}) {
    EXPECT_EQ(CsvOutcome(text), "{'id':'1','v':'é'} {'id':'2','v':'y'}") << text;
    EXPECT_EQ(Outcome(Decode(text, WithId(), 1)), "1 2") << text;
  }
}

TEST(CsvTest, HeadersMatchRegardlessOfCaseSpacingAndOrder) {
  const PipelineOptions options{.records = {.id = {"event_id"}, .columns = {{.name = "status"}}}};
  const DecodedObject object = Decode(
      "Exported,today,by me\n\nStatus, Event ID ,status2\nsent,a,x\nEvent "
      "ID,status2,Status\nb,y,read",
      options);
  ASSERT_EQ(Outcome(object), "a b");
  EXPECT_EQ(object.rows[0].rest, R"({"Event ID":"a","status2":"x"})");
  EXPECT_EQ(object.rows[1].columns[0], "read");
  EXPECT_THAT(object.counts->undeclared_fields,
              ::testing::ElementsAre(::testing::Pair("status2", 2)));
  EXPECT_EQ(CsvOutcome("a,,a\n1,2,3"), "{'a':'1','2':'2','a_3':'3'}");
}

TEST(CsvTest, Settings) {
  EXPECT_EQ(CsvOutcome("a,b,c,d\n,\"\",NA,\"NA\"", {.null = {"NA"}}),
            "{'a':null,'b':'','c':null,'d':'NA'}");
  EXPECT_EQ(CsvOutcome("1 \"x y\" z", {.delimiter = ' ', .names = {"a", "b"}}),
            "{'a':'1','b':'x y','3':'z'}");
  EXPECT_EQ(CsvOutcome("x,y\n1,2", {.header = true, .names = {"a", "b"}}), "{'a':'1','b':'2'}");
  EXPECT_EQ(CsvOutcome("1,2", {.header = false}), "{'1':'1','2':'2'}");
  EXPECT_EQ(CsvOutcome("x,y\r\na,b\r\n1,2", {.skip_lines = 1}), "{'a':'1','b':'2'}");
  EXPECT_EQ(CsvOutcome("a,b\n\"1,2", {.quoting = false}), "{'a':'\\'1','b':'2'}");
  EXPECT_EQ(CsvOutcome("a,b\n\x80,\xE9", {.encoding = "windows-1252"}), "{'a':'€','b':'é'}");
  EXPECT_THAT(Reason(Decode("a,b\n1,\xE9")), ::testing::HasSubstr("records.csv.encoding"));

  PipelineOptions options{.records = {.columns = {{"n", {ColumnType::kDouble}}}}};
  EXPECT_THAT(Reason(Decode("k;n\na;1,5", options)), ::testing::HasSubstr("decimal_comma"));
  options.records.csv.decimal_comma = true;
  const DecodedObject object = Decode("k;n\na;-1.234,5\nb;1.5\nc;\"\"", options);
  EXPECT_EQ(object.rows.at(0).columns[0], "-1234.5");
  EXPECT_EQ(object.rejects.at(0).number, 2);
  EXPECT_EQ(object.rows.at(1).columns[0], "NULL");
}

TEST(CsvTest, ABadRowSwallowsNoOther) {
  for (const std::string bad : {"9,\"open,x", "9,\"a\"b,x", "9,x", "9,x,y,z", "9,x,\"open"}) {
    EXPECT_EQ(Outcome(Decode("id,a,b\n" + bad + "\n1,x,y\n2,\"x\",y\n" + bad + "\n3,x,5\n" + bad,
                             WithId())),
              "! 1 2 ! 3 !")
        << bad;
  }
}

TEST(CsvTest, TwoStrayQuotesCostOneLine) {
  for (const auto& [text, want] : KeyFields{
           {"id,a,b\n1,x,\"y\n2,x,y\n3,x,5\"\n", "! 2 3"},
           {"id,a,b\r\n1,x,\"y\r\n\r\n2,x\r\n3,x,y\r\n\r\n4,x,5\"\r\n", "! ! 3 4"},
           {"id,a,b\r1,x,\"y\r2,x,y\r3,x,5\"\r", "! 2 3"},
           {"id,a\n1,\"y\n2,y\n3,5\"\n", "! 2 3"},
           {"id,a\n1,\"Dear Al,\nthanks, really\nBest,\nBo\"\n2,y", "1 2"},
           {"id,a\n1,\"{\n\"\"a\"\":1,\"\"b\"\":2\n,\"\"c\"\":3\n,\"\"d\"\":4}\"\n2,y", "1 2"},
           {"id,a,b\n1,x,\"a\nb, c, d\ne, f, g\"\n2,x,y", "1 2"}}) {
    const DecodedObject object = Decode(text, WithId());
    EXPECT_EQ(Outcome(object), want) << text;
    if (object.rejects.empty()) continue;
    EXPECT_THAT(object.rejects[0].reason, ::testing::HasSubstr("stray quote"));
  }
}

TEST(CsvTest, NoRowVanishesAboveTheHeader) {
  EXPECT_EQ(Outcome(Decode("a,1,ok\nb,1,ok\nid,ts,status\nc,1,ok", WithId())), "! ! c");
  EXPECT_EQ(Outcome(Decode("a,ok\nid,status\nc,ok", WithId())), "! c");
  EXPECT_EQ(Outcome(Decode("Account,Acme,\nid,ts,status\nc,1,ok", WithId())), "c");
  for (const char* text : {"name,,\nx,y,z\nu,v,w", "name\nSmith, J\nDoe, J"}) {
    EXPECT_ERROR(Decode(text).counts, kDataLoss, "records.csv.skip_lines") << text;
  }
  EXPECT_EQ(CsvOutcome("name,,\nx,y,z", {.skip_lines = 0}), "{'name':'x','2':'y','3':'z'}");
  for (const int lines : {3, 5}) {
    EXPECT_THAT(CsvOutcome("a,b\n1,2\n3,4\n", {.skip_lines = lines}),
                ::testing::HasSubstr("records.csv.skip_lines"));
  }
  EXPECT_EQ(CsvOutcome("#a\n#b", {.names = {"a"}, .skip_lines = 2}), "");
}

TEST(CsvTest, FindsTheTableWithoutSettings) {
  for (const auto& [text, want] :
       KeyFields{{"id,status\na,ok\nID,Status\nb,sent",
                  "{'id':'a','status':'ok'} {'ID':'b','Status':'sent'}"},
                 {"name;amount, net\nx;1,5", "{'name':'x','amount, net':'1,5'}"},
                 {"Report for Acme, Inc., August\n\na,b,c\nx,y,z", "{'a':'x','b':'y','c':'z'}"},
                 {"doc\tn\n{\"a\":1}\t1", "{'doc':'{\\'a\\':1}','n':'1'}"}}) {
    EXPECT_EQ(CsvOutcome(text), want);
  }
  EXPECT_EQ(CsvOutcome("{\"a\":1}\t1", {.names = {"doc", "n"}}), "{'doc':'{\\'a\\':1}','n':'1'}");
}

TEST(CsvTest, EncodingsHaveSeveralSpellings) {
  for (const auto& [encoding, text] : KeyFields{{"CP1252", "a,b\nx,\xE9"},
                                                {"ISO-8859-1", "a,b\nx,\xE9"},
                                                {"latin1", "a,b\nx,\xE9"},
                                                {"utf8", "a,b\nx,é"},
                                                {"UTF-16", Utf16(u"a,b\nx,é", true)},
                                                {"utf_16", Utf16(u"a,b\nx,é", false)}}) {
    ASSERT_OK_AND_ASSIGN(const PipelineOptions options,
                         ResolveOptions({.name = "p", .records = {.csv = {.encoding = encoding}}}));
    EXPECT_EQ(CsvOutcome(text, options.records.csv), "{'a':'x','b':'é'}") << encoding;
  }
}

TEST(CsvTest, PiecesMayEndAnywhere) {
  std::string text = "id,v\n";
  while (text.size() < 140'000) text += "0," + std::string(1000, 'x') + "\n";
  text += "1,\"a\"\"\r\nb\"\r\n2,\"open\n3,\"\"\n4,\"c\"";
  const DecodedObject whole = Decode(text, WithId());
  EXPECT_THAT(Outcome(whole), ::testing::EndsWith("0 1 ! 3 4"));
  for (size_t size = 1; size < 40; ++size) {
    EXPECT_TRUE(Decode(text, WithId(), size).rows == whole.rows) << size;
  }
}

TEST(CsvTest, Limits) {
  PipelineOptions options = WithId();
  options.limits = {.record_size = 1000, .columns = 3};
  const std::string big(2'000'000, 'x');
  const DecodedObject object = Decode("id,v\n1,x\n2,\"" + big + "\n\"\"\"\n3,x", options);
  EXPECT_EQ(Outcome(object), "1 ! 3");
  EXPECT_THAT(Reason(object), ::testing::HasSubstr("limits.record_size"));
  EXPECT_ERROR(Decode("id,v\n1,\"" + big + "\n2,x", options).counts, kDataLoss, "quote");
  EXPECT_THAT(Reason(Decode("id,v\n1,x\n2,x,y,z,z", options)),
              ::testing::HasSubstr("limits.columns"));
  EXPECT_ERROR(Decode("id,a,b,c,d\n", options).counts, kDataLoss, "limits.columns");
}

TEST(CsvTest, OtherTextIsNotTakenForATable) {
  for (const char* text : {"<?xml version=\"1.0\"?>\n<Error><Code>AccessDenied</Code></Error>",
                           "<html>a,b\nc,d</html>", "Internal Server Error\n", "Forbidden",
                           "Sorry, something went wrong.", "some words\nand more\n",
                           "a,2026-08-03T10:00:00Z,sent\nb,2026-08-03T10:00:00Z,sent\n"}) {
    EXPECT_ERROR(Decode(text).counts, kDataLoss) << text;
    EXPECT_ERROR(Decode(text, WithId()).counts, kDataLoss) << text;
  }
  EXPECT_EQ(CsvOutcome("id,name\n"), "");
  EXPECT_EQ(CsvOutcome("name\nx y\n"), "{'name':'x y'}");
  EXPECT_EQ(Outcome(Decode("id,doc\n1,\"[\n{\"\"a\"\":1}\n]\"", WithId())), "1");
}

std::string EncodeCsv(const FlatRecords& records) {
  std::string text;
  for (const std::string& name : records.names) text += name + ',';
  text.back() = '\n';
  for (const auto& row : records.rows) {
    for (const std::optional<std::string>& field : row) {
      if (field) {
        text += '"';
        for (const char c : *field) text.append(c == '"' ? 2 : 1, c);
        text += '"';
      }
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Csv, DecoderConformance,
                         ::testing::Values(FormatUnderTest{.format = {.name = "csv"},
                                                           .encode = EncodeCsv,
                                                           .detects_truncation = false}));

}  // namespace partingest::testing
// NOLINTEND(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
