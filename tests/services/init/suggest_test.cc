#include "partingest/suggest.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "partingest/layout.h"
#include "partingest/pipeline_file.h"
#include "partingest/testing/memory_store.h"
#include "support/packed.h"

namespace partingest {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Texts = std::vector<std::string>;

struct Studied {
  // Each column as "name type", with "<from" if that differs.
  Texts Columns() const {
    Texts texts;
    for (const Column& column : options.records.columns) {
      texts.push_back(fmt::format("{} {}", column.name, ToString(column.type)));
      if (column.from != column.name) texts.back() += " <" + column.from + column.from_key;
      if (!column.format.empty()) texts.back() += " " + column.format;
    }
    return texts;
  }

  Suggestion suggestion;
  PipelineOptions options;
};

// Also checks that both forms of the file parse, and to the same settings.
Studied Study(ObjectStore& store) {
  Suggestion suggestion =
      SuggestPipeline(store, {.url = "in", .name = "p", .sink_url = "sqlite:w.db"}).value();
  PipelineOptions options = ParsePipelineFile(suggestion.text, "").value();
  const PipelineOptions plain = ParsePipelineFile(suggestion.json, "").value();
  EXPECT_EQ(plain.records, options.records);
  EXPECT_EQ(plain.source.layout, options.source.layout);
  return {std::move(suggestion), std::move(options)};
}

Studied StudyKeys(const Texts& keys) {
  testing::MemoryStore store;
  for (const std::string& key : keys) store.Put(key, "{\"a\": 1}");
  return Study(store);
}

Studied StudyFiles(const Texts& files) {
  testing::MemoryStore store;
  for (size_t i = 0; i < files.size(); ++i) store.Put(fmt::format("2026/08/03/f{}", i), files[i]);
  return Study(store);
}

// 30 lines, in which '#' counts up.
std::string Lines(std::string_view line, int first = 10) {
  std::string text;
  for (int n = first; n < first + 30; ++n) {
    for (const char c : line) text += c == '#' ? std::to_string(n) : std::string(1, c);
    text += '\n';
  }
  return text;
}

auto HasDoubt(const std::string& text) { return Contains(HasSubstr(text)); }

TEST(SuggestTest, InfersLayouts) {
  for (const auto& [layout, keys] : std::vector<std::pair<std::string, Texts>>{
           {"dt={YYYY}-{MM}-{DD}/hour={HH}/", {"dt=2026-08-01/hour=14/part-0.json.gz"}},
           {"year={YYYY}/month={MM}/", {"year=2026/month=07/a", "year=2026/month=08/part-01"}},
           {"year={YYYY}/month={M}/day={D}/", {"year=2026/month=7/day=14/a"}},
           {"year={YYYY}/month={MM}/region={*}/day={DD}/",
            {"year=2026/month=07/region=us-east-1/day=14/a"}},
           {"{YYYY}/{M}/{D}/", {"2026/7/1/a", "2026/7/10/a", "2025/12/9/a"}},
           {"{YYYY}/{MM}/{DD}/{HH}/", {"2026/08/03/09/ses-1-2026-08-03-09-10-11-abc"}},
           {"{YYYY}/{MM}/{DD}.", {"2026/08/03.json", "2026/08/04.json"}},
           {"{YYYY}/{MM}/sales_{YYYY}-{MM}-{DD}.", {"2026/08/sales_2026-08-03.csv"}},
           {"{*}/sales_{YYYY}-{MM}-{DD}.", {"2026/sales_2026-08-03.csv"}},
           {"{YYYY}{MM}{DD}/", {"20260803/20260803T100000Z_20260803T100100Z_ab.log.gz"}},
           {"{YYYY}{MM}{DD}T{HH}", {"20260803T090000Z_20260803T090100Z_ab.log.gz"}},
           {"{YYYY}{MM}{DD}{HH}/", {"2026080309/a"}},
           {"{YYYY}{MM}/", {"202608/a", "202609/a"}},
           {"{MM}-{DD}-{YYYY}/", {"08-03-2026/a", "08-23-2026/a"}},
           {"{DD}.{MM}.{YYYY}/", {"03.08.2026/a", "23.08.2026/a"}},
           {"dt={YYYY}-{MM}-{DD}/", {"dt=2026-08-03/0/a", "dt=2026-08-03/1/a"}},
           {"dt={YYYY}-{MM}-{DD}/", {"dt=2026-08-03/00/a", "dt=2026-08-03/31/a"}},
           {"x_{YYYY}-{MM}-{DD}_", {"x_2026-08-03_1.json", "x_2026-08-03_2.json"}},
           {"{YYYY}-{MM}-{DD}-{H}.", {"2026-08-03-0.json.gz", "2026-08-03-23.json.gz"}},
           {"{*}_{YYYY}{MM}{DD}.", {"sms_20260803.json", "email_20260803.json"}},
           {"7/7_{YYYY}-{MM}-{DD}_{H}#", {"7/7_2026-08-03_1#0.json", "7/7_2026-08-03_10#0.json"}},
           {"201203/201203_{YYYY}-{MM}-{DD}_{H}#", {"201203/201203_2026-08-03_14#0.json"}},
           {"logs/{*}/{epoch_ms}/", {"logs/a/1785715200000/1.gz", "logs/b/1785801600000/1.gz"}},
           {"{epoch_s}/", {"1785715200/a"}},
           {"dataexport.prod-01.S3.integration.69c/event_type={*}/date={YYYY}-{MM}-{DD}-{HH}/",
            {"dataexport.prod-01.S3.integration.69c/event_type=email.Send/date=2026-08-03-09/"
             "version=1/prod/x+0+12.avro"}},
           {"AWSLogs/{*}/CloudTrail/{*}/{YYYY}/{MM}/{DD}/",
            {"AWSLogs/111122223333/CloudTrail/us-east-1/2026/08/03/1_20260803T0905Z_a.json.gz",
             "AWSLogs/111122223333/CloudTrail-Digest/us-east-1/2026/08/03/a.json.gz"}},
           {"{*}/{YYYY}/{MM}/{DD}/",
            {"syslog/2026/08/03/08:00:00_08:59:59_S0.json",
             "stderr/2026/08/03/08:00:00_08:59:59_A0:1785750000.json"}},
           {"p/{YYYY}/{MM}/{DD}/", {"p/2026/08/03/full_day/a", "p/2026/08/04/07/a"}},
           {"",
            {"topics/t/partition=0/t+0+0000000000.json", "topics/t/partition=1/t+1+0000002026"}},
           {"", {"file-a", "old/file-b", "part-00000-20260803-aaaa"}},
           {"", {"part-20260803abcd-4e1f.parquet"}},
       }) {
    EXPECT_EQ(StudyKeys(keys).options.source.layout, layout) << keys[0];
  }
}

TEST(SuggestTest, SaysWhatTheKeysLeaveOpen) {
  EXPECT_THAT(StudyKeys({"2026/12/24/a"}).suggestion.doubts, HasDoubt("change it to {M}"));
  EXPECT_THAT(StudyKeys({"03-08-2026/a"}).suggestion.doubts, HasDoubt("{MM}-{DD}-{YYYY}/"));
  EXPECT_THAT(StudyKeys({"a"}).suggestion.doubts, HasDoubt("lists the whole source"));
  const Studied mixed =
      StudyKeys({"2026/08/03/a", "2026/08/04/a", "2026/08/04/manifest.json", "old\n*/notes"});
  EXPECT_THAT(mixed.suggestion.doubts, HasDoubt("1 of 3 sampled keys do not follow it"));
  EXPECT_THAT(mixed.options.source.exclude, ElementsAre("*[Mm]anifest.json"));
}

TEST(SuggestTest, LooksBeyondTheFirstPageAtBoundedCost) {
  for (const char* pattern : {"logs/{*}/{YYYY}/{M}/{D}/", "{*}_{YYYY}{MM}{DD}.",
                              "type={*}/date={YYYY}-{MM}-{DD}-{HH}/", "{*}/{epoch_ms}/"}) {
    for (const bool awkward : {false, true}) {
      testing::MemoryStore store({.page_size = 40, .empty_pages = awkward, .unordered = awkward});
      const Layout layout = Layout::Parse(pattern).value();
      for (const char* kind : {"email", "push", "sms"}) {
        Partition partition = layout.Resolve("2026-10-10")->first;
        for (int i = 0; i < 150; ++i, partition = layout.Next(partition)) {
          for (int file = 0; file < (i == 0 ? 100 : 1); ++file) {
            store.Put(fmt::format("{}f{}", fmt::join(layout.Pattern(partition), kind), file), "{}");
          }
        }
      }
      const Studied studied = Study(store);
      EXPECT_EQ(studied.options.source.layout, pattern) << awkward;
      EXPECT_LE(studied.suggestion.list_requests, 120 + 16);
      EXPECT_LE(studied.suggestion.read_requests, 24 + 3) << "and one for each kind of name";
    }
  }
}

TEST(SuggestTest, ReadsOnlyTheHeadOfALargeObject) {
  std::string big = R"({"Records": [)";
  for (int n = 0; big.size() < 8'000'000; ++n) {
    big += fmt::format(R"({{"eventID": "e{}", "eventTime": "2026-08-03T10:00:00Z"}},)", n);
  }
  const Studied studied = StudyFiles({big + "{}]}", R"({"Records": []})"});
  EXPECT_EQ(studied.options.records.path, "Records");
  EXPECT_THAT(studied.options.records.id, ElementsAre("eventID"));
  EXPECT_EQ(studied.options.records.time, "eventTime");
  EXPECT_LT(studied.suggestion.bytes_read, 2'200'000);
  EXPECT_THAT(studied.suggestion.doubts, IsEmpty());
}

TEST(SuggestTest, TellsAnEnvelopeFromARecordWithAList) {
  for (const auto& [path, file] : std::vector<std::pair<std::string, std::string>>{
           {"data.items", R"({"count": 1, "data": {"items": [{"a": 1}]}})"},
           {"", R"({"order_id": 1, "items": [{"a": 1}]})"},
           {"", Lines(R"({"n": #, "events": [{"a": 1}]})")},
           {"", R"([{"n": 1, "items": [{"a": 1}]}])"}}) {
    EXPECT_EQ(StudyFiles({file}).options.records.path, path) << file;
  }
}

TEST(SuggestTest, GivesJsonFieldsSafeTypesAndNames) {
  const Studied studied = StudyFiles({
      R"({"_id": 1, "id": 1, "ID": "007", "n": 1, "big": 1, "mix": 1, "on": true, "o": {}, "z": null,
          "day": "2026-08-03", "at": "2026-08-03", "a b": 1, "${x}": "1", "": 1, "rowid": 1})",
      R"({"n": 1.5, "big": 12345678901234567890123, "mix": "a", "o": 1, "at": "2026-08-03T10:00:00Z"})"});
  EXPECT_THAT(studied.Columns(), ElementsAre("id_3 int64 <_id", "id int64", "ID_2 string <ID",
                                             "n double", "big string", "mix string", "on bool",
                                             "o json", "day date", "at timestamp", "a_b int64 <a b",
                                             "$_x string <${x}", "rowid_2 int64 <rowid"));
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("only nulls for \"z\""));
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("\"mix\", \"o\" are of several types"));
  EXPECT_THAT(StudyFiles({R"({"wait_time": -1, "retries": 0})"}).Columns(),
              ElementsAre("wait_time double", "retries int64"));
  EXPECT_THAT(StudyKeys({"app=x/dt=2026-08-03/a=1/os=y/f"}).Columns(),
              ElementsAre("a int64", "app string <app", "os string <os"));
}

TEST(SuggestTest, PicksOnlyASafeId) {
  const std::string good = Lines(R"({"user_id": "u#", "event_id": "e#"})");
  for (const auto& [id, files] : std::vector<std::pair<Texts, Texts>>{
           {{"event_id"}, {good, good}},
           {{}, {good, R"({"user_id": "other", "event_id": "e10"})"}},
           {{}, {good, R"({"user_id": "u", "event_id": null})"}},
           {{}, {good, R"({"user_id": "u", "event_id": ""})"}},
           {{}, {good, R"({"user_id": "u"})"}},
           {{}, {Lines(R"({"id": #, "v": 1})"), Lines(R"({"id": "#", "v": 2})")}},
           {{"orderId"}, {Lines(R"({"id": 1, "orderId": #})")}},
           {{}, {R"({"orderId": 1})"}},
           {{"uuid"}, {Lines(R"({"event_id": #, "uuid": "u#"})")}},
           {{"meta.id"}, {Lines(R"({"meta": {"id": #}})")}},
           {{}, {Lines(R"({"mail": {"messageId": #}, "message": {"id": #}})")}}}) {
    const Studied studied = StudyFiles(files);
    EXPECT_EQ(studied.options.records.id, id) << files.back();
    EXPECT_EQ(studied.options.sink.mode, id.empty() ? Mode::kAppend : Mode::kMerge);
    if (id.empty()) {
      EXPECT_THAT(studied.suggestion.doubts, HasDoubt("no field is safe as an id"));
    }
  }
}

TEST(SuggestTest, PicksNoIdThatRepeatsAcrossAColumnFromTheKey) {
  testing::MemoryStore store;
  store.Put("dt=2026-08-03/c=x/a", Lines(R"({"id": #, "v": 1})"));
  store.Put("dt=2026-08-04/c=x/a", Lines(R"({"id": #, "v": 1})"));
  EXPECT_THAT(Study(store).options.records.id, ElementsAre("id"));
  store.Put("dt=2026-08-03/c=y/a", Lines(R"({"id": #, "v": 1})"));
  EXPECT_THAT(Study(store).options.records.id, IsEmpty());
}

TEST(SuggestCsvTest, KnowsLogsWithoutAHeader) {
  for (const auto& [column, line] : std::vector<std::pair<std::string, std::string>>{
           {"connection_time int64", R"(tls 2.0 2026-08-03T10:00:00 lb l c d # 2 9 9 - "a","b")"},
           {"http_status int64",
            std::string(64, 'a') +
                R"( b [03/Aug/2026:10:00:00 +0000] ip - r# GET k "GET /k HTTP/1.1" 200 - 9)"}}) {
    const Studied studied = StudyFiles({Lines(line)});
    EXPECT_THAT(studied.Columns(), Contains(column));
    EXPECT_THAT(studied.suggestion.doubts, Not(HasDoubt("would be rejects")));
  }
}

TEST(SuggestTest, PicksTheEventsTime) {
  for (const auto& [time, file] : std::vector<std::pair<std::string, std::string>>{
           {"timestamp", R"({"receivedAt": "2026-08-03T10:00:00Z", "timestamp": 1785715200.5})"},
           {"paid_at", R"({"updated_at": 1785715200, "paid_at": 1785715200000})"},
           {"mail.timestamp", R"({"mail": {"timestamp": "2026-08-03T10:00:00Z"}})"},
           {"", R"({"bytes": 1785715200, "time": 12, "birth_date": "2001-01-01"})"},
           {"", R"({"ts": "2026-08-03T10:00:00Z"} {"ts": null})"}}) {
    EXPECT_EQ(StudyFiles({file}).options.records.time, time) << file;
  }
  EXPECT_THAT(StudyFiles({R"({"ts": "2026-08-03 10:00:00"})"}).suggestion.doubts,
              HasDoubt("names no zone"));
}

TEST(SuggestCsvTest, GivesFieldsSafeTypes) {
  const Studied studied = StudyFiles({"Event ID;code;zip;n;price;ok;paid;due\n" +
                                          Lines("e#;0#;123#;#;1.234,#;TRUE;23.08.2026;03/08/2026"),
                                      "event_id;N\ne1;NULL\n"});
  EXPECT_THAT(studied.Columns(),
              ElementsAre("Event_ID string <Event ID", "code string", "zip string", "n int64",
                          "price double", "ok bool", "paid date %d.%m.%Y", "due string"));
  EXPECT_EQ(studied.options.records.format, "csv");
  EXPECT_EQ(studied.options.records.csv, (CsvOptions{.null = {"NULL"}, .decimal_comma = true}));
  EXPECT_THAT(studied.options.records.id, ElementsAre("Event ID"));
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("in \"due\" the day or the month"));
}

TEST(SuggestCsvTest, FindsTheSettingsThatARunDoesNotDetect) {
  for (const auto& [csv, file] : std::vector<std::pair<CsvOptions, std::string>>{
           {{}, "Report for the month\n\nname,n\n" + Lines("a b c,#")},
           {{}, "country,n\nNA,NA\n" + Lines("DE,#")},
           {{}, "name;n\n" + Lines("a;#,000")},
           {{.header = false}, Lines("a#,#,2026-08-03T10:00:00Z")},
           {{.header = false}, Lines("#,u#,2026-08-03T10:00:00Z,sent")},
           {{.header = false}, Lines("a#,b,#,sent")},
           {{}, "name,n\n" + Lines("café,#") + "caf\xC3,1\n"},
           {{.delimiter = '\t',
             .header = false,
             .names = {"date", "sc-bytes"},
             .skip_lines = 2,
             .null = {"-"},
             .quoting = false,
             .long_rows = LongRows::kRest},
            "#Version: 1.0\n#Fields: date sc-bytes\n" + Lines("2026-08-03\t1")},
           {{.delimiter = ' ', .null = {"-"}}, "version bytes action\n" + Lines("2 # ACCEPT")},
           {{.escape = '\\'}, "name,n\n" + Lines("Doe\\, Jo,#")},
           {{}, "path,n\n" + Lines("C:\\,#")},
           {{.long_delimiter = "|~|"}, "name|~|n\n" + Lines("a|b|~|#")},
           {{.skip_footer = 1}, "name,n\n" + Lines("a,#") + "Total,5\n"},
           {{}, "name,n\n" + Lines("a,#") + "cut"},
           {{}, "name,n\nTotal,5\n" + Lines("a,#") + "cut"},
           {{.thousands = ","}, "name,n,m\n" + Lines("a,\"#,000\",0.5")},
           {{.short_rows = ShortRows::kNull},
            "name,n,why\n" + Lines("a,#,x") + Lines("b,#") + "c,1,y"}}) {
    const Studied studied = StudyFiles({file});
    EXPECT_EQ(studied.options.records.csv, csv) << studied.suggestion.text;
    EXPECT_THAT(studied.suggestion.doubts, Not(HasDoubt("could not be read")));
  }
}

TEST(SuggestTest, AFieldIsTheSameInCsvAndJson) {
  const std::string csv = "event_id,event_time,n\n" + Lines("c#,2026-08-03T10:00:00Z,#");
  const std::string json = Lines(R"({"event_id":"j#","event_time":"2026-08-03T10:00:00Z","n":#})");
  for (const Studied& studied : {StudyFiles({csv, json}), StudyFiles({json, csv})}) {
    EXPECT_THAT(studied.Columns(),
                ElementsAre("event_id string", "event_time timestamp", "n int64"));
    EXPECT_THAT(studied.options.records.id, ElementsAre("event_id"));
    EXPECT_EQ(studied.options.records.time, "event_time");
    EXPECT_THAT(studied.suggestion.doubts, Not(HasDoubt("several types")));
  }
}

TEST(SuggestTest, AsksForALegacyEncoding) {
  testing::MemoryStore store;
  store.Put("a.csv", "name,n\n" + Lines("\x91\x97\x90\x4D,#"));
  const Studied studied = Study(store);
  EXPECT_EQ(studied.options.records.csv.encoding, "");
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("--encoding"));
  const Suggestion told =
      *SuggestPipeline(store, {.url = "in", .name = "p", .sink_url = "s:", .encoding = "SJIS"});
  EXPECT_THAT(told.text, HasSubstr(R"("encoding": "shift_jis")"));
  EXPECT_THAT(told.doubts, Not(HasDoubt("encoding")));
}

TEST(SuggestTest, ProposesLenientJsonSerialDaysAndMembers) {
  EXPECT_TRUE(StudyFiles({Lines(R"({"id": #, "score": NaN})")}).options.records.json.lenient);
  const Studied serial = StudyFiles({"date,count\n" + Lines("462#.5,462#")});
  EXPECT_THAT(serial.Columns(), ElementsAre("date timestamp spreadsheet", "count int64"));
  EXPECT_EQ(serial.options.records.time, "date");
  std::string opens = "id,at\n";
  for (int n = 0; n < 3000; ++n) opens += std::to_string(n) + ",x\n";
  const Studied zip = StudyFiles(
      {testing::Packed({{"Opens_0803.csv", opens}, {"Jobs.csv", "job,s\n1,a\n"}}, "zip")});
  EXPECT_THAT(zip.options.records.members, ElementsAre("Opens_*.csv"));
  EXPECT_THAT(zip.suggestion.doubts, HasDoubt("\"Jobs.csv\""));
}

TEST(SuggestTest, LeavesOutAndNamesFilesUnlikeTheRest) {
  testing::MemoryStore store;
  for (const std::string day : {"2026-08-03/", "2026-08-04/"}) {
    store.Put(day + "part-1.csv", "id,n\n" + Lines("a#,#"));
    store.Put(day + "export-summary.json", R"({"files": 1, "rows": 30})");
  }
  const Studied studied = Study(store);
  EXPECT_THAT(studied.options.source.exclude, ElementsAre("export-summary.*"));
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("2026-08-03/export-summary.json"));
  EXPECT_THAT(studied.Columns(), ElementsAre("id string", "n int64"));
}

TEST(SuggestTest, KnowsBillingMonths) {
  for (const auto& [key, layout, latest] :
       std::vector<std::tuple<std::string, std::string, Latest>>{
           {"cur/20261201-20270101/cur-1.csv", "cur/{YYYY}{MM}01-{*}/", SourceOptions().latest},
           {"20260801-20260831/a_0f8fad5b-d9cb-469f-a165-70867728950e.csv", "{YYYY}{MM}01-{*}/",
            Latest::kFile},
           {"BILLING_PERIOD=2026-08/2026-08-15T10:00:00Z-1/a.csv", "BILLING_PERIOD={YYYY}-{MM}/",
            Latest::kFolder}}) {
    const PipelineOptions options = StudyKeys({key}).options;
    EXPECT_EQ(options.source.layout, layout);
    EXPECT_EQ(options.source.latest, latest) << key;
    EXPECT_EQ(options.sink.mode, Mode::kReplace);
  }
}

TEST(SuggestTest, TellsTheDayFromTheMonthByTimesAndSpacing) {
  EXPECT_EQ(StudyKeys({"08-01-2026/a", "08-02-2026/a"}).options.source.layout, "{MM}-{DD}-{YYYY}/");
  EXPECT_EQ(StudyKeys({"01-08-2026/a", "02-08-2026/a"}).options.source.layout, "{DD}-{MM}-{YYYY}/");
  testing::MemoryStore store;
  for (const int month : {6, 7, 8}) {
    store.Put(fmt::format("01-0{}-2026/a", month), "{\"a\": 1}",
              absl::FromCivil(absl::CivilDay(2026, month, 2), absl::UTCTimeZone()));
  }
  EXPECT_EQ(Study(store).options.source.layout, "{DD}-{MM}-{YYYY}/");
}

TEST(SuggestTest, TurnsUnreadableFilesIntoDoubts) {
  const Studied studied = StudyFiles({"Obj\x01 avro", Lines(R"({"id": #})") + "{oops\n", ""});
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("lacks the avro adapter"));
  EXPECT_THAT(studied.suggestion.doubts, HasDoubt("1 of the sampled records would be rejects"));
  EXPECT_THAT(studied.Columns(), ElementsAre("id int64"));
  EXPECT_THAT(StudyFiles({""}).suggestion.doubts, HasDoubt("holds no record"));
}

TEST(SuggestTest, RefusesWhatItCannotStudyAndWarnsOfSecrets) {
  testing::MemoryStore store;
  store.Put("_temporary/a", "{}");
  const SuggestRequest request{.url = "s3://b",
                               .options = {{"region", "r"}},
                               .name = "p",
                               .sink_url = "postgresql://u:hunter2@h/db"};
  EXPECT_ERROR(SuggestPipeline(store, request), kFailedPrecondition, "no file");
  EXPECT_ERROR(SuggestPipeline(store, {.url = "in", .sink_url = "s"}), kInvalidArgument, "name");
  store.Put("a", "{}");
  ASSERT_OK_AND_ASSIGN(const Suggestion suggestion, SuggestPipeline(store, request));
  EXPECT_EQ(ParsePipelineFile(suggestion.text, "").value().source.options, request.options);
  EXPECT_THAT(suggestion.doubts, HasDoubt("sink.url: it seems to hold a secret"));
  EXPECT_THAT(suggestion.doubts, Not(HasDoubt("hunter2")));
}

}  // namespace
}  // namespace partingest
