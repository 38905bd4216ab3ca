#include "partingest/parquet.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "partingest/testing/decoder_conformance.h"
#include "support/decode_file.h"
#include "support/same_decoding.h"

namespace partingest::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ArrayPointer = std::shared_ptr<arrow::Array>;
using TypePointer = std::shared_ptr<arrow::DataType>;

struct WriteOptions {
  int64_t group_rows = 4000;
  bool dictionary = false;
  bool int96 = false;
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
};

std::string Write(const std::vector<std::string>& names, const arrow::ArrayVector& columns,
                  const WriteOptions& options = {}) {
  arrow::FieldVector fields;
  for (size_t i = 0; i < names.size(); ++i)
    fields.push_back(arrow::field(names[i], columns[i]->type()));
  parquet::WriterProperties::Builder pages;
  pages.enable_page_checksum()->disable_statistics()->compression(options.compression);
  if (!options.dictionary) pages.disable_dictionary();
  parquet::ArrowWriterProperties::Builder types;
  options.int96 ? types.enable_deprecated_int96_timestamps() : types.store_schema();
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const arrow::Status status = parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), columns), arrow::default_memory_pool(), sink,
      options.group_rows, pages.build(), types.build());
  EXPECT_TRUE(status.ok()) << status.ToString();
  return sink->Finish().ValueOrDie()->ToString();
}

ArrayPointer Values(const TypePointer& type, const std::string& json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

ArrayPointer Strings(const std::vector<std::optional<std::string>>& values) {
  arrow::StringBuilder builder;
  for (const auto& value : values) {
    EXPECT_TRUE((value ? builder.Append(*value) : builder.AppendNull()).ok());
  }
  return builder.Finish().ValueOrDie();
}

absl::StatusOr<std::vector<std::string>> Decode(std::string_view file, const Limits& limits = {}) {
  return DecodeFile(ParquetFormat(), file, limits);
}

std::string EncodeFlat(const FlatRecords& records) {
  arrow::ArrayVector columns;
  for (size_t i = 0; i < records.names.size(); ++i) {
    std::vector<std::optional<std::string>> values;
    values.reserve(records.rows.size());
    for (const auto& row : records.rows) values.push_back(row[i]);
    columns.push_back(Strings(values));
  }
  return Write(records.names, columns);
}

INSTANTIATE_TEST_SUITE_P(Parquet, DecoderConformance,
                         ::testing::Values(FormatUnderTest{ParquetFormat(), EncodeFlat}));

TEST(ParquetTest, SpellsEveryType) {
  using arrow::TimeUnit;
  const TypePointer point = arrow::struct_({arrow::field("x\"", arrow::int8())});
  // The type, a value in Arrow's JSON, and the same in ours unless it is alike.
  const std::vector<std::tuple<TypePointer, std::string, std::string>> cases = {
      {arrow::null(), "null", ""},
      {arrow::boolean(), "true", ""},
      {arrow::int64(), "-9223372036854775808", ""},
      {arrow::uint32(), "4294967295", ""},
      {arrow::uint64(), "18446744073709551615", ""},
      {arrow::float16(), "1.5", ""},
      {arrow::float32(), "1.1", ""},
      {arrow::float64(), "1152921504606846976.0", ""},
      {arrow::list(arrow::float64()), "[3,1e300,NaN,Inf]", R"([3.0,1e+300,"NaN","Infinity"])"},
      {arrow::decimal32(5, 2), R"("-0.05")", "-0.05"},
      {arrow::decimal128(9, 0), R"("0")", "0"},
      {arrow::decimal256(50, 1), R"("1000000000000000000000000000000000000000000.0")",
       "1000000000000000000000000000000000000000000.0"},
      {arrow::large_utf8(), R"("é\t")", ""},
      {arrow::utf8_view(), R"("view")", ""},
      {arrow::dictionary(arrow::int32(), arrow::utf8()), R"("word")", ""},
      {arrow::binary(), R"("ab")", R"("YWI=")"},
      {arrow::fixed_size_binary(2), R"("ab")", R"("YWI=")"},
      {arrow::date32(), "-1", R"("1969-12-31")"},
      {arrow::date64(), "86400000", R"("1970-01-02")"},
      {arrow::time32(TimeUnit::MILLI), "1001", R"("00:00:01.001000")"},
      {arrow::time64(TimeUnit::NANO), "1", R"("00:00:00.000000001")"},
      {arrow::timestamp(TimeUnit::MILLI, "Asia/Tokyo"), "-1", R"("1969-12-31T23:59:59.999000Z")"},
      {arrow::timestamp(TimeUnit::NANO), "1", R"("1970-01-01T00:00:00.000000001")"},
      {arrow::duration(TimeUnit::SECOND), "5", ""},
      {arrow::large_list(point), R"([{"x\"":1},null,{"x\"":null}])", ""},
      {arrow::list(arrow::list(arrow::int32())), "[[1],[],null]", ""},
      {arrow::map(arrow::utf8(), arrow::int32()), R"([["a",1],["b",null]])", R"({"a":1,"b":null})"},
      {arrow::map(arrow::int32(), arrow::utf8()), R"([[1,"a"]])", R"({"1":"a"})"},
      {arrow::map(point, arrow::int32()), "[[[1],2]]", R"([{"key":{"x\"":1},"value":2}])"},
  };
  for (const auto& [type, given, spelled] : cases) {
    SCOPED_TRACE(type->ToString());
    ASSERT_OK_AND_ASSIGN(const auto records,
                         Decode(Write({"v"}, {Values(type, fmt::format("[null,{}]", given))})));
    EXPECT_THAT(records,
                ElementsAre(R"({"v":null})",
                            fmt::format(R"({{"v":{}}})", spelled.empty() ? given : spelled)));
  }
}

TEST(ParquetTest, JsonTextIsAValueInAJsonColumn) {
  const ArrayPointer texts = arrow::ExtensionType::WrapArray(
      arrow::extension::json(), Strings({R"({"a": 1})", R"(1,"b":2)"}));
  const std::string file = Write({"j", "s"}, {texts, texts});
  const Format format = ParquetFormat();
  const PipelineOptions options{
      .records = {.columns = {{.name = "j", .type = {ColumnType::kJson}, .from = "j"},
                              {.name = "s", .from = "s"}}}};
  ASSERT_OK_AND_ASSIGN(const auto decoder, ObjectDecoder::Create(options, {&format, 1}));
  MemoryBytes bytes(file);
  DecodedObject object(options.records.columns);
  ASSERT_OK(decoder->Decode(bytes, {}, object));
  EXPECT_THAT(object.rows.at(0).columns, ElementsAre(R"({"a":1})", R"({"a": 1})"));
  EXPECT_EQ(object.rows.at(1).columns[0], R"("1,\"b\":2")");
}

TEST(ParquetTest, KnowsUuidAndInt96ByTheirColumns) {
  const ArrayPointer id = arrow::ExtensionType::WrapArray(
      arrow::extension::uuid(), Values(arrow::fixed_size_binary(16), R"(["0123456789abcdef"])"));
  const ArrayPointer list = Values(arrow::fixed_size_list(arrow::int32(), 2), "[[1,2]]");
  const ArrayPointer end = Values(arrow::timestamp(arrow::TimeUnit::MICRO), R"(["9999-12-31"])");
  for (const bool int96 : {false, true}) {
    ASSERT_OK_AND_ASSIGN(const auto records,
                         Decode(Write({"list", "id", "end"}, {list, id, end}, {.int96 = int96})));
    EXPECT_THAT(records, ElementsAre(fmt::format(
                             R"({{"list":[1,2],"id":"30313233-3435-3637-3839-616263646566",)"
                             R"("end":"9999-12-31T00:00:00.000000{}"}})",
                             int96 ? "Z" : "")));
  }
}

TEST(ParquetTest, ABadRecordCostsItselfOnly) {
  const std::string file = Write({"v"}, {Strings({std::string(2000, 'x'), "\xff", "good"})});
  ASSERT_OK_AND_ASSIGN(const auto records, Decode(file, {.record_size = 1000}));
  EXPECT_THAT(records,
              ElementsAre(HasSubstr("limits.record_size"), HasSubstr("UTF-8"), R"({"v":"good"})"));
}

TEST(ParquetTest, RefusesDeepNesting) {
  const auto nested = [](int levels) {
    TypePointer type = arrow::int32();
    for (int i = 0; i < levels; ++i) type = arrow::list(type);
    const std::string value = std::string(levels + 1, '[') + std::string(levels + 1, ']');
    return Write({"v"}, {Values(type, value)}, {.int96 = true});
  };
  ASSERT_OK_AND_ASSIGN(const auto records, Decode(nested(5), {.nesting = 3}));
  EXPECT_THAT(records, ElementsAre(HasSubstr("limits.nesting")));
  EXPECT_ERROR(Decode(nested(130)), kDataLoss, "limits.nesting");
}

TEST(ParquetTest, BatchesShrinkToFitMemory) {
  const Limits limits = {.memory = 4 << 20, .record_size = 1 << 20};
  // A dictionary makes the large rows look small, and they come after a whole batch was written.
  std::vector<std::optional<std::string>> values(1030, "first");
  values.resize(1330, std::string(30'000, 'x'));
  ASSERT_OK_AND_ASSIGN(const auto records,
                       Decode(Write({"v"}, {Strings(values)}, {.dictionary = true}), limits));
  ASSERT_EQ(records.size(), values.size());
  for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(records[i].size(), values[i]->size() + 8);
}

TEST(ParquetTest, PagesMayExceedMemoryButNotTheExpansion) {
  Limits limits = {.memory = 4 << 20, .record_size = 1 << 20};
  const std::string file = Write({"v"}, {Strings({std::string(20 << 20, 'x'), "small"})},
                                 {.compression = arrow::Compression::SNAPPY});
  ASSERT_OK_AND_ASSIGN(const auto records, Decode(file, limits));
  EXPECT_THAT(records, ElementsAre(HasSubstr("limits.record_size"), R"({"v":"small"})"));
  limits.temp_dir = "/dev/null/spill";
  EXPECT_ERROR(Decode(file, limits), kResourceExhausted, "limits.temp_dir");
  limits.expansion = 2;
  EXPECT_ERROR(Decode(file, limits), kDataLoss, "limits.expansion");
}

TEST(ParquetTest, ColumnsGiveWhatJsonGives) {
  std::vector<std::string> names;
  arrow::ArrayVector arrays;
  std::vector<Column> fields;
  const auto add = [&](const std::string& name, const char* type, const ArrayPointer& values) {
    names.push_back(name);
    arrays.push_back(values);
    fields.push_back({.name = name, .type = *ParseColumnType(type)});
  };
  const auto micros = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  add("s", "string",
      Strings({"a", "", std::nullopt, " 12 ", "2026-03-08", "true", "\"\n\u00e9", "1.50"}));
  add("bad", "string",
      Strings({"b", "c", "d", "e", std::string(1025, 'f'), "\xC3", "\xA9", std::string(1, '\0')}));
  add("n", "int64",
      Values(arrow::int64(), "[1,0,null,-9223372036854775808,20260803,9007199254740993,5,6]"));
  add("small", "int64", Values(arrow::uint32(), "[4294967295,0,1,null,2,3,4,5]"));
  add("x", "double", Values(arrow::float64(), "[1.0,-0.0,NaN,5e-324,1e22,-Inf,null,0.1]"));
  add("f", "double", Values(arrow::float32(), "[1.1,16777218,3e38,null,1e-45,Inf,NaN,2]"));
  add("b", "bool", Values(arrow::boolean(), "[true,false,null,true,true,false,true,true]"));
  add("t", "timestamp",
      Values(micros, "[1,-1,253402300799999999,null,-62135596800000000,0,253402300800000000,0]"));
  add("nanos", "timestamp",
      Values(arrow::timestamp(arrow::TimeUnit::NANO), "[1999,-1,null,0,-1000,5,6,7]"));
  add("millis", "timestamp",
      Values(arrow::timestamp(arrow::TimeUnit::MILLI, "UTC"),
             "[1,-1,null,0,1,9223372036854775807,6,7]"));
  add("d", "date", Values(arrow::date32(), "[1,-719162,2932896,null,20000,0,0,-719163]"));
  add("dec", "decimal(10,2)",
      Values(arrow::decimal128(10, 2),
             R"(["1.00","-0.05",null,"0.00","12345678.91","1.10","2.00","3.00"])"));
  add("whole", "int64",
      Values(arrow::decimal128(30, 0),
             R"(["1","-5",null,"0","10","99999999999999999999","2","3"])"));
  add("a.b", "string", Values(arrow::large_utf8(), R"(["p",null,"q","","r","s","t","u"])"));
  ExpectSameInEveryPipeline(ParquetFormat(), Write(names, arrays, {.group_rows = 5}), fields);

  add("a", "json",
      Values(arrow::struct_({arrow::field("b", arrow::utf8()), arrow::field("c", arrow::int8())}),
             R"([["x",1],["y",2],null,[null,3],["z",null],["x",1],["x",1],["x",1]])"));
  fields.push_back({.name = "a.c", .type = {ColumnType::kInt64}});
  add("n", "int64", Values(arrow::int8(), "[8,7,6,5,null,3,2,1]"));
  fields.pop_back();
  ExpectSameInEveryPipeline(ParquetFormat(), Write(names, arrays, {.dictionary = true}), fields);
}

TEST(ParquetTest, OnlyARecordThatDoesNotFitBecomesJson) {
  std::vector<std::optional<std::string>> ids(30'000);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = fmt::format("{:020}", i);
  ids[12'345].reset();
  const std::string file = Write({"id", "n"}, {Strings(ids), Strings(ids)}, {.group_rows = 20'000});
  const PipelineOptions options = {
      .records = {.id = {"id"}, .columns = {{"id"}, {"n", {ColumnType::kInt64}}}}};
  EXPECT_EQ(CountJsonRecords(ParquetFormat(), file, options), 1);
  ExpectSameAsThroughJson(ParquetFormat(), file, options);
}

TEST(ParquetTest, VerifiesPageChecksums) {
  std::string file = Write({"v"}, {Strings({"payload"})});
  file[file.find("payload")] = 'P';
  EXPECT_ERROR(Decode(file), kDataLoss, "checksum");
}

TEST(ParquetTest, AChangedByteIsReadOrRefused) {
  const std::string file =
      Write({"a", "b"},
            {Strings({"x", std::nullopt}), Values(arrow::list(arrow::int32()), "[[1,2],null]")},
            {.dictionary = true, .int96 = true});
  for (size_t i = 0; i < file.size() * 8; ++i) {
    std::string changed = file;
    changed[i / 8] = static_cast<char>(changed[i / 8] ^ (1 << (i % 8)));
    const absl::Status status = Decode(changed).status();
    ASSERT_TRUE(status.ok() || absl::IsDataLoss(status)) << "bit " << i << ": " << status;
  }
}

}  // namespace
}  // namespace partingest::testing
