#include <cstdlib>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "partingest/pipeline_file.h"
#include "partingest/registry.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "support/temp_folder.h"

namespace partingest {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using Cases = std::vector<std::pair<const char*, const char*>>;

// The smallest pipeline file, with `patch` merged in.
std::string FileWith(std::string_view patch) {
  nlohmann::json file = nlohmann::json::parse(R"({"name": "p", "sink": {"url": "sqlite:w.db"},
      "source": {"url": "in", "layout": "{YYYY}/{MM}/{DD}/"}})");
  file.merge_patch(nlohmann::json::parse(patch));
  return file.dump();
}

absl::StatusOr<PipelineOptions> ParseWith(std::string_view patch) {
  return ParsePipelineFile(FileWith(patch), "/etc/p");
}

void SetVariable(const char* name, const char* value) {
  setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe): these tests have one thread.
}

TEST(PipelineFileTest, ReadsEverySetting) {
  ASSERT_OK_AND_ASSIGN(const PipelineOptions options, ParsePipelineFile("\xEF\xBB\xBF"
                                                                        R"json({
    // A comment.
    "name": "p", /* Another. */
    "source": {"url": "s3://b/x/", "layout": "", "timezone": "Asia/Tokyo", "partitioned_by": "event",
      "start": "2026-01", "end": "2026-02-03", "lateness": "1d12h", "retention": "400d", "sweep": 0,
      "marker": "_SUCCESS", "include": "*.gz", "exclude": ["a", "b"],
      "options": {"region": "r", "port": 9000, "pays": true, "unset": null}},
    "records": {"format": "csv", "path": "a.b", "id": ["x", "y"], "time": "t", "time_format": "%s",
      "order_by": "n", "max_rejected": 1,
      "csv": {"delimiter": "\t", "header": false, "names": ["x"], "skip_lines": 2, "null": "-",
              "quoting": false, "encoding": "Latin-1", "decimal_comma": true},
      "columns": [{"name": "n", "type": "decimal(9,2)", "from": "m.n", "required": true},
                  {"name": "d", "type": "date", "from_key": "dt", "format": "%Y%m%d"}]},
    "sink": {"url": "postgresql://h/db", "table": "t", "mode": "replace"},
    "ledger": {"url": "sqlite:l.db"},
    "limits": {"threads": 3, "requests": 5, "memory": "1.5GiB", "record_size": 2000, "nesting": 9,
               "columns": 7, "temp_dir": "spill", "lease": "90s"}})json",
                                                                        "/etc/p"));
  const SourceOptions& source = options.source;
  EXPECT_EQ(
      std::tie(source.url, source.layout, source.timezone, source.start, source.end, source.marker),
      std::make_tuple("s3://b/x/", "", "Asia/Tokyo", "2026-01", "2026-02-03", "_SUCCESS"));
  EXPECT_EQ(source.partitioned_by, PartitionedBy::kEvent);
  EXPECT_EQ(source.lateness, absl::Hours(36));
  EXPECT_EQ(source.retention, absl::Hours(9600));
  EXPECT_EQ(source.sweep, 0);
  EXPECT_THAT(source.include, ElementsAre("*.gz"));
  EXPECT_THAT(source.exclude, ElementsAre("a", "b"));
  EXPECT_THAT(source.options,
              ElementsAre(Pair("pays", "true"), Pair("port", "9000"), Pair("region", "r")));
  const RecordOptions records{
      .format = "csv",
      .path = "a.b",
      .csv = {'\t', false, {"x"}, 2, {"-"}, false, "latin-1", true},
      .id = {"x", "y"},
      .time = "t",
      .time_format = "%s",
      .order_by = "n",
      .columns =
          {{.name = "n", .type = {ColumnType::kDecimal, 9, 2}, .from = "m.n", .required = true},
           {.name = "d", .type = {ColumnType::kDate}, .from_key = "dt", .format = "%Y%m%d"}},
      .max_rejected = 1};
  EXPECT_EQ(options.records, records);
  EXPECT_EQ(options.sink.url, "postgresql://h/db");
  EXPECT_EQ(options.sink.table, "t");
  EXPECT_EQ(options.sink.mode, Mode::kReplace);
  EXPECT_EQ(options.ledger.url, "sqlite:/etc/p/l.db");
  const Limits& limits = options.limits;
  EXPECT_EQ(std::tie(limits.threads, limits.requests, limits.nesting, limits.columns),
            std::make_tuple(3, 5, 9, 7));
  EXPECT_EQ(limits.memory, size_t{1536} << 20);
  EXPECT_EQ(limits.record_size, 2000);
  EXPECT_EQ(limits.temp_dir, "/etc/p/spill");
  EXPECT_EQ(limits.lease, absl::Seconds(90));
  EXPECT_EQ(ResolveOptions(options).value().records, records);
}

TEST(PipelineFileTest, FillsDefaults) {
  ASSERT_OK_AND_ASSIGN(const PipelineOptions options, ParseWith(R"({"limits": {"memory": "48MiB"},
      "records": {"id": "id", "columns": [{"name": "a"}]}})"));
  EXPECT_EQ(options.sink.table, "p");
  EXPECT_EQ(options.sink.mode, Mode::kMerge);
  EXPECT_EQ(options.records.columns[0].from, "a");
  EXPECT_EQ(options.limits.threads, 1);
  EXPECT_NE(options.limits.temp_dir, "");
  EXPECT_EQ(options.ledger.url, "");
  EXPECT_EQ(ParseWith("{}").value().sink.mode, Mode::kAppend);
  EXPECT_EQ(ParseWith(R"({"sink": {"url": "delta:t"}})").value().ledger.url,
            "sqlite:/etc/p/p.ledger.db");
  EXPECT_OK(ResolveOptions({.name = "needs no URL"}));
}

TEST(PipelineFileTest, MakesAnAdaptersFilesRelativeToTheFile) {
  const auto options = ParsePipelineFile(
      R"({"name": "n", "sink": {"url": "sqlite:w.db"}, "source": {"url": "gs://b", "layout": "",
          "options": {"credentials_file": "key.json", "billing_project": "p"}}})",
      "/etc/p");
  ASSERT_OK(options);
  EXPECT_EQ(options->source.options,
            (AdapterOptions{{"credentials_file", "/etc/p/key.json"}, {"billing_project", "p"}}));
}

TEST(PipelineFileTest, MakesPathsRelativeToTheFile) {
  for (const auto& [url, anchored] : Cases{{"in", "/etc/p/in"},
                                           {"./in/", "/etc/p/in/"},
                                           {"../in", "/etc/p/../in"},
                                           {"/in", "/in"},
                                           {"file://a%20b", "/etc/p/a b"},
                                           {"file:in", "/etc/p/in"},
                                           {"file:///in", "file:///in"},
                                           {"file://localhost/in", "file://localhost/in"},
                                           {"sqlite:w.db", "sqlite:/etc/p/w.db"},
                                           {"sqlite:///w.db", "sqlite:///w.db"},
                                           {"sqlite::memory:", "sqlite::memory:"},
                                           {"delta:t", "delta:/etc/p/t"},
                                           {"delta:s3://b/t", "delta:s3://b/t"},
                                           {"gs://b/in", "gs://b/in"}}) {
    const nlohmann::json patch = {{"source", {{"url", url}}}, {"sink", {{"url", url}}}};
    ASSERT_OK_AND_ASSIGN(const PipelineOptions options, ParseWith(patch.dump()));
    EXPECT_EQ(options.source.url, anchored);
    EXPECT_EQ(options.sink.url, anchored);
  }
  const TempFolder folder;
  folder.Write("p.json", FileWith("{}"));
  EXPECT_EQ(LoadPipelineFile(folder.path("p.json")).value().source.url, folder.path("in"));
  EXPECT_ERROR(LoadPipelineFile(folder.path("no.json")), kInvalidArgument, "no.json: cannot read");
  EXPECT_ERROR(LoadPipelineFile(folder.path()), kInvalidArgument, "cannot read");
}

TEST(PipelineFileTest, NamesTheSettingThatIsWrong) {
  for (const auto& [patch, message] : Cases{
           {R"({"name": null})", "name: is required"},
           {R"({"source": {"layout": null}})", "source.layout: is required"},
           {R"({"sink": null})", "sink.url: is required"},
           {R"({"sink": null, "snik": {}})", R"(snik: no such setting; did you mean "sink"?)"},
           {R"({"source": {"latenes": "1d"}})", R"(did you mean "lateness"?)"},
           {R"({"source": {"timeZone": "UTC"}})", R"(did you mean "timezone"?)"},
           {R"({"mode": "merge"})", R"(did you mean "mode" in sink?)"},
           {R"({"source": {"thread": 1}})", R"(did you mean "threads" in limits?)"},
           {R"({"records": {"delimiter": ";"}})", R"("delimiter" in records.csv?)"},
           {R"({"records": {"columns": [{"name": "a"}, {"tpye": "x"}]}})",
            R"(records.columns[1].tpye: no such setting; did you mean "type"?)"},
           {R"({"ledger": {"zzzzzz": 1}})", "the settings here are url"},
           {R"({"sink": "sqlite:w.db"})", "sink: must be an object in braces, not text"},
           {R"({"records": {"columns": {"a": "string"}}})", "records.columns: must be a list"},
           {R"({"records": {"id": [1]}})", "records.id: an entry: must be text"},
           {R"({"records": {"id": ["a", "a"]}})", "records.id: holds \"a\" twice"},
           {R"({"records": {"max_rejected": 5}})", "records.max_rejected: must be a share"},
           {R"({"records": {"order_by": "at"}})", "records.order_by: \"at\" is not declared"},
           {R"({"records": {"time_format": "dd/MM"}})", "records.time_format"},
           {R"({"records": {"csv": {"delimiter": ""}}})", "records.csv.delimiter"},
           {R"({"records": {"csv": {"delimiter": "\""}}})", "records.csv.delimiter"},
           {R"({"records": {"csv": {"header": "yes"}}})", "records.csv.header: must be true"},
           {R"({"records": {"csv": {"encoding": "ebcdic"}}})", "records.csv.encoding"},
           {R"({"records": {"columns": [{"type": "json"}]}})", "columns[0].name: must not be"},
           {R"({"records": {"columns": [{"name": "_id"}]}})", "\"from\": \"_id\""},
           {R"({"records": {"columns": [{"name": "a"}, {"name": "A"}]}})", "more than case"},
           {R"({"records": {"columns": [{"name": "a", "type": "int"}]}})", "columns[0].type"},
           {R"({"records": {"columns": [{"name": "a", "format": "%Y"}]}})", "columns[0].format"},
           {R"({"records": {"columns": [{"name": "a", "from": "b", "from_key": "c"}]}})", "both"},
           {R"({"records": {"columns": [{"name": "a"}, {"name": "b"}]}, "limits": {"columns": 1}})",
            "limits.columns"},
           {R"({"sink": {"mode": "merge"}})", "sink.mode: merge needs records.id"},
           {R"({"sink": {"mode": "apend"}})", R"(did you mean "append"?)"},
           {R"({"source": {"layout": "{yyyy}"}})", "source.layout"},
           {R"({"source": {"timezone": "Mars/Olympus"}})", "source.timezone: \"Mars/Olympus\""},
           {R"({"source": {"start": "yesterday"}})", "source.start"},
           {R"({"source": {"start": "2026-02", "end": "2026-01-31"}})", "before source.start"},
           {R"({"source": {"lateness": 3}})", "source.lateness: \"3\" is not a duration"},
           {R"({"source": {"retention": 0}})", "source.retention"},
           {R"({"source": {"sweep": -1}})", "source.sweep"},
           {R"({"source": {"marker": "a/_SUCCESS"}})", "source.marker"},
           {R"({"source": {"min_objects": -1}})", "source.min_objects"},
           {R"({"source": {"options": {"a": []}}})", "source.options: a: must be text"},
           {R"({"limits": {"memory": 256}})", "limits.memory: must be at least 16MiB"},
           {R"({"limits": {"memory": "lots"}})", "limits.memory"},
           {R"({"limits": {"record_size": -1}})", "limits.record_size"},
           {R"({"limits": {"threads": 1.5}})", "limits.threads: must be a whole number"},
           {R"({"limits": {"threads": 1e12}})", "limits.threads: is out of range"},
           {R"({"limits": {"requests": 0}})", "limits.requests"},
           {R"({"limits": {"lease": "0s"}})", "limits.lease"},
       }) {
    EXPECT_ERROR(ParseWith(patch), kInvalidArgument, message);
  }
}

TEST(PipelineFileTest, LocatesSyntaxErrorsWithoutQuotingTheFile) {
  for (const auto& [text, message] : Cases{
           {"", "line 1, column 1"},
           {"[]", "must be an object"},
           {"{\n \"é\": 1,\n}", "line 3, column 1: JSON allows no comma"},
           {"{\"é\": hunter2}", "line 1, column 7: this is not JSON"},
           {"{\"a\": \"hunter2\n\"}", "line 1"},
           {"{\"a\": 1 \"hunter2\": 2}", "line 1"},
           {"{\"a\": 1e999}", "out of range"},
           {"{} {}", "line 1, column 4"},
           {"{\"sink\": {\"url\": 1, \"url\": 2}}", "sink.url: is given twice"},
       }) {
    const absl::Status status = ParsePipelineFile(text, "").status();
    EXPECT_ERROR(status, kInvalidArgument, message);
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
  EXPECT_ERROR(ParsePipelineFile(std::string("\xFF\xFE{\0}\0", 6), ""), kInvalidArgument, "UTF-16");
}

TEST(PipelineFileTest, ExpandsVariablesAndNeverShowsTheirValues) {
  SetVariable("PARTINGEST_TEST_SECRET", "hunter2\"${X}");
  SetVariable("PARTINGEST_TEST_NUMBER", "3");
  ASSERT_OK_AND_ASSIGN(const PipelineOptions options, ParseWith(R"({
      "sink": {"url": "postgresql://u:${PARTINGEST_TEST_SECRET}@h/$${db}$x"},
      "limits": {"threads": "${PARTINGEST_TEST_NUMBER}"}})"));
  EXPECT_EQ(options.sink.url, "postgresql://u:hunter2\"${X}@h/${db}$x");
  EXPECT_EQ(options.limits.threads, 3);
  EXPECT_ERROR(ParseWith(R"({"name": "${PARTINGEST_TEST_UNSET}"})"), kInvalidArgument,
               "name: the environment variable PARTINGEST_TEST_UNSET is not set");
  EXPECT_ERROR(ParseWith(R"({"name": "${oops"})"), kInvalidArgument, "${NAME}");
  for (const char* key : {"timezone", "lateness", "start", "layout", "partitioned_by", "sweep"}) {
    const nlohmann::json patch = {{"source", {{key, "${PARTINGEST_TEST_SECRET}"}}}};
    const absl::Status status = ParseWith(patch.dump()).status();
    EXPECT_ERROR(status, kInvalidArgument, key);
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
}

TEST(PipelineFileTest, ParsesDurations) {
  EXPECT_EQ(ParseDuration("0").value(), absl::ZeroDuration());
  EXPECT_EQ(ParseDuration("250ms").value(), absl::Milliseconds(250));
  EXPECT_EQ(ParseDuration("1.5h").value(), absl::Minutes(90));
  EXPECT_EQ(ParseDuration("1w 1d10m").value(), absl::Hours(192) + absl::Minutes(10));
  for (const char* text : {"", "3", "d", "-1d", "3 days", "1M", "1.2.3s", "inf", "9999999999d"}) {
    EXPECT_ERROR(ParseDuration(text), kInvalidArgument) << text;
  }
}

class RegistryTest : public ::testing::Test {
 protected:
  RegistryTest() {
    registry.AddStore("file", [this](const std::string& url, const AdapterOptions& /*options*/) {
      opened.push_back("store " + url);
      return std::make_shared<testing::MemoryStore>();
    });
    registry.AddLedger("sqlite", [this](const LedgerOptions& ledger) {
      opened.push_back("ledger " + ledger.url);
      return std::make_shared<testing::MemoryLedger>();
    });
    for (const char* scheme : {"sqlite", "kafka"}) {
      registry.AddSink(scheme, [this](const SinkOptions& sink, const Registry& /*registry*/) {
        opened.push_back("sink " + sink.url);
        return std::make_shared<testing::MemorySink>();
      });
    }
  }

  Registry registry;
  std::vector<std::string> opened;
};

TEST_F(RegistryTest, FindsAdaptersAndTheDefaultLedger) {
  EXPECT_OK(registry.OpenStore({.url = "/in/a:b"}));
  EXPECT_OK(registry.OpenSink({.url = "SQLite:w.db"}));
  EXPECT_OK(registry.OpenLedger({.name = "p", .sink = {.url = "sqlite:w.db"}}));
  EXPECT_OK(registry.OpenLedger({.name = "a/p", .sink = {.url = "kafka:t"}}));
  EXPECT_THAT(opened, ElementsAre("store /in/a:b", "sink SQLite:w.db", "ledger sqlite:w.db",
                                  "ledger sqlite:a_p.ledger.db"));
  registry.AddFormat({.name = "x", .magic = "old"});
  registry.AddFormat({.name = "x", .magic = "new"});
  ASSERT_EQ(registry.formats().size(), 1);
  EXPECT_EQ(registry.formats()[0].magic, "new");
}

TEST_F(RegistryTest, ASchemeSaysWhetherItHasPathsAndHoldsALedger) {
  const auto parse = [&](const std::string& sink) {
    return registry
        .ParsePipelineFile(R"({"name": "p", "source": {"url": "zip:in.zip", "layout": ""},
                               "sink": {"url": ")" +
                               sink + "\"}}",
                           "/etc")
        .value();
  };
  EXPECT_EQ(parse("duck:w.db").source.url, "zip:in.zip");
  EXPECT_EQ(parse("duck:w.db").sink.url, "duck:w.db");
  EXPECT_EQ(parse("duck:w.db").ledger.url, "sqlite:/etc/p.ledger.db");

  registry.SetSchemeRules("zip", {.target = SchemeRules::kPath});
  registry.SetSchemeRules("lake", {.target = SchemeRules::kPathOrUrl});
  registry.SetSchemeRules("Duck", {.target = SchemeRules::kPath, .holds_ledger = true});
  registry.AddLedger("duck", [this](const LedgerOptions& ledger) {
    opened.push_back(ledger.url);
    return std::make_shared<testing::MemoryLedger>();
  });
  EXPECT_EQ(parse("duck:w.db").source.url, "zip:/etc/in.zip");
  EXPECT_EQ(parse("lake:zip:t").sink.url, "lake:zip:/etc/t");
  EXPECT_EQ(parse("lake:s3://b/t").sink.url, "lake:s3://b/t");
  EXPECT_OK(registry.OpenLedger(parse("duck:w.db")));
  EXPECT_THAT(opened, ElementsAre("duck:/etc/w.db"));
}

TEST_F(RegistryTest, ExplainsASchemeThatItLacksWithoutTheUrl) {
  EXPECT_ERROR(registry.OpenStore({.url = "s3://b"}), kInvalidArgument,
               "\"s3\" is unknown: this build lacks");
  EXPECT_ERROR(registry.OpenStore({}), kInvalidArgument, "source.url: is required");
  for (const auto& [url, message] :
       Cases{{"mysql://u:hunter2@h/db", "registered it (known schemes: kafka, sqlite)"},
             {"sqlite3:hunter2.db", "did you mean \"sqlite\""},
             {"host=h password=hunter2", "names no scheme"},
             {"postgresql://u:hunter2@h/db", "build lacks"}}) {
    const absl::Status status = registry.OpenSink({.url = url}).status();
    EXPECT_ERROR(status, kInvalidArgument, message);
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace partingest
