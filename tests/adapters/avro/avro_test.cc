#include "partingest/avro.h"

#include <bit>
#include <cmath>
#include <fstream>
#include <iterator>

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

const std::string kSync = "0123456789abcdef";
constexpr int64_t kHuge = int64_t{1} << 62;

std::string Long(int64_t value) {
  uint64_t zigzag = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  std::string bytes;
  for (; zigzag >= 0x80; zigzag >>= 7) bytes += static_cast<char>(zigzag | 0x80);
  return bytes + static_cast<char>(zigzag);
}

std::string Sized(const std::string& bytes) { return Long(std::ssize(bytes)) + bytes; }

// A container with one block.
std::string File(const std::string& schema, int64_t count, const std::string& block,
                 const std::string& codec = "null") {
  return "Obj\x01" + Long(2) + Sized("avro.schema") + Sized(schema) + Sized("avro.codec") +
         Sized(codec) + Long(0) + kSync + Long(count) + Sized(block) + kSync;
}

std::string Fixture(std::string_view codec) {
  std::ifstream file(fmt::format("{}/{}.avro", FIXTURES, codec), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

absl::StatusOr<std::vector<std::string>> Decode(std::string_view file, const Limits& limits = {}) {
  return DecodeFile(AvroFormat(), file, limits);
}

std::string EncodeFlat(const FlatRecords& records) {
  std::string fields;
  for (const std::string& name : records.names) {
    fields += fmt::format(R"(,{{"name":"{}","type":["null","string"]}})", name);
  }
  std::string block;
  for (const auto& row : records.rows) {
    for (const auto& value : row) block += value ? Long(1) + Sized(*value) : Long(0);
  }
  return File(fmt::format(R"({{"type":"record","name":"R","fields":[{}]}})", fields.substr(1)),
              std::ssize(records.rows), block);
}

INSTANTIATE_TEST_SUITE_P(Avro, DecoderConformance,
                         ::testing::Values(FormatUnderTest{AvroFormat(), EncodeFlat}));

template <typename T>
std::string BytesOf(T value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  return {bytes.begin(), bytes.end()};
}

TEST(AvroTest, ColumnsGiveWhatJsonGives) {
  struct Field {
    std::string name;
    std::string avro_type;
    const char* type;
    // Fewer than there are records, so that they repeat in new company. Empty is null.
    std::vector<std::string> values;
  };
  const std::vector<Field> all = {
      {"s",
       R"("string")",
       "string",
       {Sized("a"), Sized(""), "", Sized("12"), Sized("2026-03-08"), Sized("b"), Sized("\xC3")}},
      {"n", R"("long")", "int64", {Long(1), "", Long(INT64_MIN)}},
      {"x", R"("double")", "double", {BytesOf(1.0), BytesOf(-std::nan("1")), "", BytesOf(0.1)}},
      {"f", R"("float")", "double", {BytesOf(1.1F), BytesOf(16777218.0F), ""}},
      {"b", R"("boolean")", "bool", {"\x01", std::string(1, '\0'), ""}},
      {"e", R"({"type":"enum","name":"E","symbols":["p","q"]})", "string", {Long(1), Long(0)}},
      {"t",
       R"({"type":"long","logicalType":"timestamp-millis"})",
       "timestamp",
       {Long(-1), Long(5), "", Long(7), Long(kHuge)}},
      {"local",
       R"({"type":"long","logicalType":"local-timestamp-nanos"})",
       "timestamp",
       {Long(-1), Long(1999)}},
      {"d",
       R"({"type":"int","logicalType":"date"})",
       "date",
       {Long(3), "", Long(-4), Long(0), Long(1), Long(kHuge)}},
      {"dec",
       R"({"type":"bytes","logicalType":"decimal","precision":9,"scale":2})",
       "decimal(9,2)",
       {Sized("\x01"), Sized("\xFF"), "", Sized(""), Sized("d"), Sized("e"), Sized("f"),
        Sized(std::string(600, 'x'))}},
      {"u", R"({"type":"fixed","name":"U","size":16,"logicalType":"uuid"})", "string", {kSync, ""}},
      {"list", R"({"type":"array","items":"long"})", "json", {Long(1) + Long(5) + Long(0), ""}}};
  constexpr size_t kRecords = 24;
  // With the list, and with columns only.
  for (const size_t count : {all.size(), all.size() - 1}) {
    std::string schema;
    std::vector<Column> columns;
    for (const Field& field : std::span(all).first(count)) {
      schema += fmt::format(R"(,{{"name":"{}","type":["null",{}]}})", field.name, field.avro_type);
      columns.push_back({.name = field.name, .type = *ParseColumnType(field.type)});
    }
    std::string block;
    for (size_t i = 0; i < kRecords * count; ++i) {
      const std::vector<std::string>& values = all[i % count].values;
      const std::string& value = values[i / count % values.size()];
      block += value.empty() ? Long(0) : Long(1) + value;
    }
    schema = fmt::format(R"({{"type":"record","name":"R","fields":[{}]}})", schema.substr(1));
    ExpectSameInEveryPipeline(AvroFormat(), File(schema, kRecords, block), columns);
  }
}

TEST(AvroTest, FewRecordsBecomeJson) {
  FlatRecords records{.names = {"id", "other"}};
  for (int i = 0; i < 30'000; ++i) records.rows.push_back({fmt::to_string(i), "some text"});
  const std::string file = EncodeFlat(records);
  const PipelineOptions options = {.records = {.id = {"id"}, .columns = {{"id"}}}};
  // Those that lie across two reads.
  EXPECT_LT(CountJsonRecords(AvroFormat(), file, options), 10);
  ExpectSameAsThroughJson(AvroFormat(), file, options);
}

TEST(AvroTest, ReadsEveryTypeInEveryCodec) {
  const std::string expected =
      R"({"flag":true,"least":-9223372036854775808,"single":1.1,"doubles":[2.0,"NaN","-Infinity"],)"
      R"("text":"é\"\n\u0001","nothing":null,"bytes":"AP8=","suit":"B","suits":{"k":"A"},)"
      R"("chain":{"next":{"next":null}},"price":-0.256,"wide":10000000000000000000000000.01,)"
      R"("uuid":"00000000-0000-0000-0000-000000000001","day":"1969-12-31","time":"01:02:03.004000",)"
      R"("at":"2026-08-03T12:00:00.250000Z","local":"2026-08-03T12:00:00.250000",)"
      R"("nanos":"1969-12-31T23:59:59.999999999Z","unknown":7})";
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    ASSERT_OK_AND_ASSIGN(const auto records, Decode(Fixture(codec)));
    EXPECT_THAT(records, ElementsAre(expected, expected)) << codec;
  }
}

TEST(AvroTest, ReadsRareEncodingsAsTheFieldValue) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {R"(["null","long"])", Long(1) + Long(5), "5"},
      {R"({"type":"array","items":"int"})",
       Long(-2) + Sized(Long(1) + Long(2)) + Long(1) + Long(3) + Long(0), "[1,2,3]"},
      {R"({"type":"fixed","name":"U","size":16,"logicalType":"uuid"})", kSync,
       R"("30313233-3435-3637-3839-616263646566")"},
      {R"({"type":"fixed","name":"D","size":12,"logicalType":"duration"})",
       std::string("\1\0\0\0\2\0\0\0\3\0\0\0", 12), R"({"months":1,"days":2,"milliseconds":3})"},
      {R"({"type":"bytes","logicalType":"decimal","scale":200})", Sized("\x80"), "-128e-200"},
      {R"({"type":"long","logicalType":"timestamp-millis"})", Long(INT64_MAX),
       R"("+292278994-08-17T07:12:55.807000Z")"},
      {R"({"type":"string","logicalType":"date"})", Sized("x"), R"("x")"},
  };
  for (const auto& [schema, block, value] : cases) {
    ASSERT_OK_AND_ASSIGN(const auto records, Decode(File(schema, 1, block)));
    EXPECT_THAT(records, ElementsAre(fmt::format(R"({{"value":{}}})", value)));
  }
}

const std::string kChain =
    R"({"type":"record","name":"L","fields":[{"name":"n","type":["null","L"]}]})";

std::string Chain(size_t links) { return std::string(links, Long(1).front()) + Long(0); }

TEST(AvroTest, ABadRecordCostsItselfOnly) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {R"("string")", Sized(std::string(300'000, 'x')), "limits.record_size"},
      {R"("string")", Sized("\xff"), "UTF-8"},
      {R"({"type":"array","items":"null"})", Long(kHuge) + Long(0), "limits.record_size"},
      {kChain, Chain(20), "limits.nesting"},
  };
  for (const auto& [schema, bad, reason] : cases) {
    ASSERT_OK_AND_ASSIGN(const auto records, Decode(File(schema, 2, bad + Long(0)),
                                                    {.record_size = 1000, .nesting = 10}));
    EXPECT_THAT(records, ElementsAre(HasSubstr(reason), ::testing::StartsWith("{")));
  }
}

TEST(AvroTest, RefusesDamageAndWildLengths) {
  std::string bad_crc = Fixture("snappy");
  bad_crc[bad_crc.size() - kSync.size() - 1] ^= 1;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Obj\x02 and more", "version 1"},
      {"Obj\x01" + Long(kHuge) + Long(kHuge), "4 MiB"},
      {File("{", 0, ""), "not JSON"},
      {File(R"("Missing")", 0, ""), "unknown type \"Missing\""},
      {File(std::string(100'000, '[') + std::string(100'000, ']'), 0, ""), "limits.nesting"},
      {File(kChain, 1, Chain(100'000)), "limits.nesting"},
      {File(kChain, 1, Long(2)), "union"},
      {File(R"("null")", kHuge, ""), "no field"},
      {File(R"("long")", kHuge, Long(1)), "truncated"},
      {File(R"("long")", 1, Long(1) + Long(2)), "after its last record"},
      {File(R"("long")", 1, std::string(11, '\xff')), "64 bits"},
      {File(R"("bytes")", 1, Long(kHuge)), "truncated"},
      {File(R"("bytes")", 1, Long(-1)), "negative"},
      {File(R"({"type":"map","values":"null"})", 1, Long(kHuge)), "truncated"},
      {File(R"("long")", 0, "") + Long(0) + Long(0) + "fedcba9876543210", "sync marker"},
      {File(R"("long")", 1, "", "xz"), "codec \"xz\""},
      {File(R"("long")", 1, "", "deflate"), "truncated"},
      {File(R"("long")", 1, "\x28\xb5", "zstandard"), "truncated"},
      {File(R"("long")", 1, "\xff\xff\xff\xff\x0f....", "snappy"), "bad snappy"},
      {bad_crc, "checksum"},
  };
  for (const auto& [file, reason] : cases) EXPECT_ERROR(Decode(file), kDataLoss, reason);
}

TEST(AvroTest, AChangedByteIsReadOrRefused) {
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    const std::string file = Fixture(codec);
    for (size_t i = 0; i < file.size(); ++i) {
      std::string changed = file;
      changed[i] = static_cast<char>(changed[i] ^ (1 << (i % 8)));
      const absl::Status status = Decode(changed).status();
      ASSERT_TRUE(status.ok() || absl::IsDataLoss(status)) << codec << " " << i << ": " << status;
    }
  }
}

}  // namespace
}  // namespace partingest::testing
