#include "producers/producer_fixture.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <variant>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/pipeline_file.h"
#include "partingest/suggest.h"
#include "partingest/testing/fake_clock.h"
#ifdef PARTINGEST_TEST_AVRO
#include "partingest/avro.h"
#endif
#ifdef PARTINGEST_TEST_PARQUET
#include "partingest/parquet.h"
#endif

namespace partingest {
namespace {

std::string TextOf(const testing::StoredValue& stored, const ColumnType& type) {
  if (const auto* text = std::get_if<std::string>(&stored)) return *text;
  if (const auto* integer = std::get_if<int64_t>(&stored)) return ToString(Value(*integer), type);
  if (const auto* real = std::get_if<double>(&stored)) return ToString(Value(*real), type);
  if (const auto* flag = std::get_if<bool>(&stored)) return ToString(Value(*flag), type);
  return "null";
}

std::string CellOf(const testing::StoredRow& row, const std::string& name,
                   const std::vector<Column>& columns) {
  if (name == "_id") return row.id.value_or("null");
  if (name == "_rest") return row.rest.value_or("null");
  if (name == "_time") return absl::FormatTime("%d %H:%M:%E*S", *row.time, absl::UTCTimeZone());
  const testing::StoredValue& value = row.values.at(name);
  return TextOf(value, std::ranges::find(columns, name, &Column::name)->type);
}

}  // namespace

std::string Gzipped(std::string text) {
  std::string packed(2 * text.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(text.data());
  stream->avail_in = text.size();
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = packed.size();
  EXPECT_EQ(isal_deflate_stateless(stream.get()), COMP_OK);
  packed.resize(stream->total_out);
  return packed;
}

std::string Fixture(std::string_view name) {
  const std::ifstream file(
      fmt::format("{}/tests/producers/fixtures/{}", PARTINGEST_SOURCE_DIR, name), std::ios::binary);
  EXPECT_TRUE(file.is_open()) << name;
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

Registry ProducerTest::FakeRegistry() const {
  Registry registry;
  for (const char* scheme : {"s3", "gs"}) {
    registry.AddStore(scheme, [this](const std::string& /*url*/,
                                     const AdapterOptions& /*options*/) { return store_; });
  }
  registry.AddLedger("sqlite", [this](const LedgerOptions& /*ledger*/) { return ledger_; });
  registry.AddSink("sqlite", [this](const SinkOptions& /*sink*/, const Registry& /*registry*/) {
    return sink_;
  });
#ifdef PARTINGEST_TEST_AVRO
  registry.AddFormat(AvroFormat());
#endif
#ifdef PARTINGEST_TEST_PARQUET
  registry.AddFormat(ParquetFormat());
#endif
  return registry;
}

void ProducerTest::RunPipeline(const PipelineOptions& options) {
  const absl::Time now = absl::FromCivil(absl::CivilHour(2026, 8, 4, 12), absl::UTCTimeZone());
  ASSERT_OK_AND_ASSIGN(
      const Pipeline pipeline,
      FakeRegistry().OpenPipeline(options, {.clock = std::make_shared<testing::FakeClock>(now)}));
  ASSERT_OK_AND_ASSIGN(report, pipeline.Run());
  EXPECT_TRUE(report.records_rejected == 0 && report.failures.empty() && !report.full_scan)
      << ToJson(report);
}

void ProducerTest::RunExample(std::string_view name) {
  ASSERT_OK_AND_ASSIGN(example_, LoadPipelineFile(fmt::format("{}/examples/pipelines/{}.json",
                                                              PARTINGEST_SOURCE_DIR, name)));
  RunPipeline(example_);
}

ProducerTest::Lines ProducerTest::Rows(const std::vector<std::string>& columns) const {
  Lines lines;
  for (const testing::StoredRow& row : sink_->Rows(example_.sink.table)) {
    std::string& line = lines.emplace_back(row.partition);
    for (const std::string& name : columns) {
      line.append("|").append(CellOf(row, name, example_.records.columns));
    }
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

std::string ProducerTest::RunSuggestion() {
  const SuggestRequest request{.url = "s3://bucket/",
                               .name = "suggested",
                               .sink_url = "sqlite:warehouse.db",
                               .formats = FakeRegistry().formats()};
  const std::string text = SuggestPipeline(*store_, request).value().text;
  SCOPED_TRACE(text);
  const PipelineOptions options = ParsePipelineFile(text, "").value();
  RunPipeline(options);
  EXPECT_EQ(sink_->Rows("suggested").size(), sink_->Rows(example_.sink.table).size());
  return fmt::format("{}|{}|{}", options.source.layout, fmt::join(options.records.id, ","),
                     options.records.time);
}

}  // namespace partingest
