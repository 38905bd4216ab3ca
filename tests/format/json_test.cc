#include <algorithm>

#include "base/text.h"
#include "decode_support.h"
#include "fmt/format.h"
#include "partingest/testing/decoder_conformance.h"

// Inputs are easiest to read when they are joined in place.
// NOLINTBEGIN(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
namespace partingest::testing {
namespace {

using ::testing::HasSubstr;

// Spares the tests their escapes.
std::string Json(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

// Detection looks ahead, so blank lines first move the text to where pieces arrive one by one.
void ExpectJson(const std::string& text, const std::string& want,
                PipelineOptions options = WithId()) {
  const std::string got = Outcome(Decode(Json(text), options));
  if (want.starts_with("DATA_LOSS")) {
    EXPECT_THAT(got, ::testing::StartsWith(want)) << text;
  } else {
    EXPECT_EQ(got, want) << text;
  }
  options.records.format = "json";
  const std::string late = std::string(65'536, '\n') + Json(text);
  for (const size_t piece_size : {1, 2, 3, 7, 16}) {
    EXPECT_EQ(Outcome(Decode(late, options, piece_size)), got) << text << " by " << piece_size;
  }
}

TEST(JsonTest, ReadsEveryFraming) {
  for (const std::string text : {
           "{'id':1}\n{'id':2}\n",
           "\xEF\xBB\xBF{'id':1}\r\n\r\n  \xEF\xBB\xBF{'id':2}",
           "{'id':1,'s':'}{\\''}{'id':2}",
           "{'id':1} {'id':2}\n",
           "{'id':1},\r\n{'id':2},",
           "{\n 'id': 1\n},\n{\n 'id': 2\n}",
           "{\n  'id': 1,\n  'a': [\n    {'id': 9}\n  ]\n}{\n  'id': 2\n}\n",
           "{'id':1}\n{'id':2,\n 'a':[\n1]}",
           "{'id':1,'a':[\n{'id':9}\n]}\n{'id':2}",
           "[{'id':1},{'id':2}]",
           "[\n{'id':1},\n{\n'id':2\n}\n]\n",
           "[{'id':1}]\n[]\n[{'id':2}]",
           "{'id':1}\n[\n{'id':2}\n]",
       }) {
    ExpectJson(text, "1 2");
  }
  for (const std::string text : {"", " \n", "[]", "\xEF\xBB\xBF"}) ExpectJson(text, "");
}

TEST(JsonTest, ReadsUtf16) {
  for (const bool little_endian : {true, false}) {
    EXPECT_EQ(Outcome(Decode(Utf16(u"\uFEFF{\"id\":\"é😀\"}\n", little_endian), WithId(), 1)),
              "é😀");
  }
  EXPECT_EQ(Outcome(Decode(Utf16(u"\uFEFF{\"id\":\"\xD800\"}\n{\"id\":1}", true), WithId())),
            "! 1");
  EXPECT_ERROR(Decode(Utf16(u"\uFEFF{}", true) + "x").counts, kDataLoss, "UTF-16");
}

TEST(JsonTest, ALineCutAnywhereCostsThatLineOnly) {
  const std::string line = Json(R"({'id':'x','a':[{'b':'\\\''},[1]],'c':{'d':null}})");
  for (size_t size = 1; size < line.size(); ++size) {
    const std::string cut = line.substr(0, size);
    ExpectJson(cut + "\n{'id':1}\n{'id':2}\n", "! 1 2");
    ExpectJson("{'id':1}\n" + cut + "\n" + cut + "\n{'id':2}", "1 ! ! 2");
    ExpectJson("{'id':1}\n" + cut + "\n{'id':2}\n}\n", "1 ! 2 !");
    ExpectJson("{'id':1}\n" + cut, "1 !");
    EXPECT_EQ(Decode(cut + "\n{\"id\":1}", WithId()).rejects.at(0).raw, cut);
  }
}

TEST(JsonTest, AnInvalidLineCostsThatLineOnly) {
  for (const std::string& bad : std::vector<std::string>{"garbage, with, commas",
                                                         "[INFO] started",
                                                         "[1,2]",
                                                         "['a':{'id':9}}",
                                                         "42",
                                                         "null",
                                                         "'open",
                                                         "}",
                                                         "{'id':9}}",
                                                         "{'id':9} x",
                                                         "{'id':9},x",
                                                         "{'id':9,}",
                                                         "{'id':9]",
                                                         "{id:9}",
                                                         "{'id' 9}",
                                                         "{'id':9,'a':tru}",
                                                         "{'id':9,'a':nullx}",
                                                         "{'id':9,'a':NaN}",
                                                         "{'id':9,'a':[01]}",
                                                         "{'id':9,'a':{'b':1.}}",
                                                         "{'id':9,'a':[1 2]}",
                                                         "{'id':9,'a':[1,]}",
                                                         "{'id':9,'a':}",
                                                         "{'id':9,'a':'b':1}",
                                                         "{'id':9,'a':['b':1]}",
                                                         "{'id':9,'a':'b'c}",
                                                         "{'id':9,'a':[}]}",
                                                         "{'id':9,'a':['\\x']}",
                                                         "{'id':9,'a':['\\ud800']}",
                                                         "{'id':9,'a':'\\udc00'}",
                                                         "{'id':9,'a':{'\\u0000':1}}",
                                                         "{'id':9,'a':'\\u0000'}",
                                                         "{'id':9,'a':'\xFF'}",
                                                         "{'id':9,'a':'\t'}",
                                                         std::string("{'id':9,'a':1\0}", 15)}) {
    ExpectJson(bad + "\n{'id':1}\n" + bad + "\n\n{'id':2}\n" + bad, "! 1 ! 2 !");
  }
}

TEST(JsonTest, DamageStaysWithinAValueOfTheOtherFramings) {
  ExpectJson("{'id':1}{'id':'2}{'id':3}{'id':4}", "1 ! 3 4");
  ExpectJson("{'id':1}{'id':2,x}{'id':3}{'id", "1 ! 3 !");
  ExpectJson("[null,{'id':1},{'id':01},[2],'x',{'id':2}]", "! 1 ! ! ! 2");
  ExpectJson("{\n 'id': 'open\n}\n{\n 'id': 2\n}", "! 2");
}

TEST(JsonTest, NoFragmentOfADamagedRecordLoads) {
  for (const std::string bad : {"{'id':6,'a':[{'id':7}{'id':8}{'id':9}]}",
                                "{'id':6,'s':'}','a':[{'id':7}{'id':8}{'id':9}]}",
                                "{'id':6,'s':'got {'id':7}{'id':8}{'id':9}'}"}) {
    ExpectJson("{'id':1}{'id':2}\n" + bad + "\n{'id':3}", "1 2 ! 3");
    ExpectJson(bad + "{'id':1}" + bad + "{'id':2}", "! 1 ! 2");
  }
  ExpectJson("{'id':1}{'id':2}\n{'id':6,'a':[{'id':7}{'id':8}\n{'id':3}", "1 2 ! ! 3");
  ExpectJson("{'id':1}{'id':6,'s':'cu{'id':7}{'id':2}", "1 ! 2");
  ExpectJson("{'id':1}\n{'id':6,'a':[\n{'id':7},\n{'id':8},\n", "1 ! ! !");
}

TEST(JsonTest, ALoneBracketAboveLinesIsABadLine) { ExpectJson("[\n{'id':1}\n{'id':2}\n", "! 1 2"); }

TEST(JsonTest, ATruncatedArrayOrDocumentFails) {
  for (const std::string text : {"[{'id':1},\n{'id':2,'a':[3]}]", "{\n 'id': 1,\n 'a': ['b']\n}"}) {
    for (size_t size = 1; size < text.size(); ++size) ExpectJson(text.substr(0, size), "DATA_LOSS");
  }
  ExpectJson("[{'id':1} {'id':2}]",
             "DATA_LOSS: the JSON array is truncated or damaged at element 1");
}

TEST(JsonTest, ReadsTheArrayAtAPath) {
  const PipelineOptions options{.records = {.path = "a.b", .id = {"id"}}};
  const std::string document = "{'b':[{'id':9}],'a':{'n':1,'b':[{'id':1},{'id':2}]},'z':'}'}";
  ExpectJson(document + "\n{'a.b':[{'id':3}]}{'\\u0061':{'b':[]}}", "1 2 3", options);
  ExpectJson(document + "\n{'a':{'b':null}}\njunk\n" + document, "1 2 ! ! 1 2", options);
  ExpectJson("{'id':1}", "DATA_LOSS: the JSON document has no array at records.path", options);
  for (size_t size = 1; size < document.size(); ++size) {
    EXPECT_ERROR(Decode(Json(document.substr(0, size)), options).counts, kDataLoss, "truncated");
  }
  EXPECT_ERROR(Decode(Json("{'Records':[{'id':1}]}"), WithId()).counts, kDataLoss, "records.path");
  ExpectJson("{'errors':[{'code':1}]}\n{'id':1}", "! 1");
}

TEST(JsonTest, LimitsRejectOneRecordAndNameTheSetting) {
  PipelineOptions options = WithId();
  options.limits = {.record_size = 2000, .nesting = 3, .columns = 3};
  const std::string big(3'000'000, 'x');
  for (const auto& [record, setting] : std::vector<std::pair<std::string, std::string>>{
           {"{'id':9,'a':'" + big + "'}",
            "limits.record_size (2000 bytes) (raw text cut at 1 MiB)"},
           {"{\n 'id':9,\n 'a':'" + big.substr(0, 2000) + "'\n}", "limits.record_size"},
           {"{'id':9,'a':[{'b':[]}]}", "limits.nesting"},
           {"{'id':9,'a':1,'b':2,'c':3}", "limits.columns"}}) {
    for (const char* frame : {"{0}\n{1}\n{0}", "{0}{1}{0}", "[{0},{1},{0}]"}) {
      const DecodedObject object = Decode(
          Json(fmt::format(fmt::runtime(frame), "{'id':1,'a':[[1]],'b':2}", record)), options);
      ASSERT_EQ(Outcome(object), "1 ! 1") << frame << setting;
      EXPECT_THAT(Reason(object), HasSubstr(setting));
      EXPECT_TRUE(object.rejects[0].raw == Json(record).substr(0, size_t{1} << 20));
    }
  }
}

TEST(JsonTest, RestHoldsWhatNoColumnTakesWhole) {
  const PipelineOptions options{.records = {.id = {"id"},
                                            .columns = {{.name = "a"},
                                                        {.name = "again", .from = "a"},
                                                        {.name = "os", .from = "d.os"}}}};
  const DecodedObject object = Decode(
      Json("{'z': 1.10, 'id': 1, '\\u0061': 'x', 'd': {'os': 'é', 'v': [1e400, ' ']}, 'z': 2.50}\n"
           "{'id':2,'a':1,'a':2,'d.os':'literal','d':{'os':'nested'}}\n"
           "{'id':3,'d':{'os':'old'},'d':{}}"),
      options);
  ASSERT_EQ(Outcome(object), "1 2 3");
  EXPECT_EQ(object.rows[0].rest, Json("{'z':2.50,'id':1,'d':{'os':'é','v':[1e400,' ']}}"));
  EXPECT_THAT(object.rows[0].columns, ::testing::ElementsAre("x", "x", "é"));
  EXPECT_THAT(object.rows[1].columns, ::testing::ElementsAre("2", "2", "literal"));
  EXPECT_EQ(object.rows[2].columns[2], "NULL");
  EXPECT_THAT(object.counts->undeclared_fields, ::testing::ElementsAre(::testing::Pair("z", 1)));
  EXPECT_EQ(Outcome(Decode("{}")), "NULL");
}

TEST(JsonTest, CountsAThousandUndeclaredFieldsAtMost) {
  std::string text;
  for (int n = 0; n < 60'000; ++n) text += fmt::format("{{\"always\":1,\"k{}\":1}}\n", n);
  const DecodedObject object = Decode(text);
  ASSERT_OK(object.counts);
  EXPECT_EQ(object.counts->undeclared_fields.size(), 1000);
  EXPECT_EQ(object.counts->undeclared_fields.at("always"), 60'000);
}

TEST(JsonTest, Ids) {
  ExpectJson("{'id':10.0}{'id':10}{'id':1.50}{'id':'1.0'}", "10 10 1.50 1.0");
  ExpectJson("{'id':1}{'id':'1'}{'id':18446744073709551617}", "1 1 18446744073709551617");
  for (const std::string& id :
       std::vector<std::string>{"null", "''", "[1]", "{}", "'" + std::string(1025, 'x') + "'"}) {
    EXPECT_THAT(Reason(Decode(Json("{'id':" + id + "}"), WithId())), HasSubstr("\"id\"")) << id;
  }
  ExpectJson("{'a':1,'m':{'b':'x\\''}}{'a':1}", R"(["1","x\""] !)",
             {.records = {.id = {"a", "m.b"}}});
}

std::string EncodeJsonLines(const FlatRecords& records) {
  std::string text;
  for (const auto& row : records.rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += fmt::format("{}\"{}\":", i == 0 ? '{' : ',', records.names[i]);
      if (row[i]) {
        AppendJsonString(*row[i], text);
      } else {
        text += "null";
      }
    }
    text += "}\n";
  }
  return text;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Json, DecoderConformance,
                         ::testing::Values(FormatUnderTest{.format = {.name = "json"},
                                                           .encode = EncodeJsonLines,
                                                           .detects_truncation = false}));

}  // namespace partingest::testing
// NOLINTEND(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
