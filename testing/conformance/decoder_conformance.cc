#include "partingest/testing/decoder_conformance.h"

#include <memory>

#include "conformance/decoded_object.h"
#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"

namespace partingest::testing {
namespace {

// A decoder for the subject's format.
class TestDecoder {
 public:
  TestDecoder(const FormatUnderTest& subject, RecordOptions records, bool by_name = true) {
    if (subject.format.new_decoder || subject.format.read_sheets)
      formats_.push_back(subject.format);
    options_.records = std::move(records);
    options_.records.format = by_name ? subject.format.name : "auto";
    options_.limits.temp_dir = ::testing::TempDir();
    for (Column& column : options_.records.columns) column.from = column.name;
    decoder_ = ObjectDecoder::Create(options_, formats_);
  }

  DecodedObject Decode(MemoryBytes bytes, absl::Status answer = absl::OkStatus()) {
    DecodedObject object(options_.records.columns);
    object.answer = std::move(answer);
    object.counts = decoder_.ok() ? (*decoder_)->Decode(bytes, {}, object) : decoder_.status();
    return object;
  }

 private:
  PipelineOptions options_;
  std::vector<Format> formats_;
  absl::StatusOr<std::unique_ptr<ObjectDecoder>> decoder_;
};

FlatRecords NumberedRecords(int count) {
  FlatRecords records{.names = {"id", "body"}};
  for (int n = 1; n <= count; ++n) {
    records.rows.push_back({fmt::to_string(n), fmt::format("{:x<100}", n * 7919)});
  }
  return records;
}

}  // namespace

int conformance_internal::LinkDecoderConformance() { return 0; }

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DecoderConformance);

TEST_P(DecoderConformance, KeepsTextAndTellsNullFromEmpty) {
  const std::vector<std::string> texts = {"plain", "",         " padded ", "a,b;c\td",
                                          "\"q\"", "1\n2\r\n", "\\n",      "é€😀"};
  FlatRecords records{.names = {"id", "text"}, .rows = {{"first", std::nullopt}}};
  for (const std::string& text : texts) records.rows.push_back({"next", text});
  TestDecoder decoder(GetParam(), {.columns = {{.name = "text"}}});
  const DecodedObject object = decoder.Decode(MemoryBytes(GetParam().encode(records)));
  ASSERT_OK(object.counts);
  ASSERT_EQ(object.rows.size(), texts.size() + 1);
  EXPECT_EQ(object.rows[0].columns[0], "NULL");
  for (size_t i = 0; i < texts.size(); ++i) EXPECT_EQ(object.rows[i + 1].columns[0], texts[i]);
}

TEST_P(DecoderConformance, FillsEveryTypeAndTheRest) {
  const FlatRecords records{
      .names = {"z", "id", "at", "n", "x", "price", "ok", "day", "doc"},
      .rows = {{std::nullopt, "7", "2026-08-03T12:00:00.25+02:00", "9007199254740993", "0.1",
                "-1.5", "true", "2026-08-03", "text"}}};
  TestDecoder decoder(GetParam(), {.id = {"id"},
                                   .time = "at",
                                   .columns = {{"at", {ColumnType::kTimestamp}},
                                               {"n", {ColumnType::kInt64}},
                                               {"x", {ColumnType::kDouble}},
                                               {"price", {ColumnType::kDecimal, 5, 2}},
                                               {"ok", {ColumnType::kBool}},
                                               {"day", {ColumnType::kDate}},
                                               {"doc", {ColumnType::kJson}}}});
  const DecodedObject object = decoder.Decode(MemoryBytes(GetParam().encode(records)));
  ASSERT_OK(object.counts);
  ASSERT_EQ(object.rows.size(), 1);
  EXPECT_EQ(object.rows[0].id, "7");
  EXPECT_EQ(object.rows[0].time, "2026-08-03T10:00:00.250000Z");
  EXPECT_EQ(object.rows[0].rest, R"({"z":null,"id":"7"})");
  EXPECT_THAT(object.rows[0].columns,
              ::testing::ElementsAre("2026-08-03T10:00:00.250000Z", "9007199254740993", "0.1",
                                     "-1.50", "true", "2026-08-03", "\"text\""));
  EXPECT_THAT(object.counts->undeclared_fields, ::testing::ElementsAre(::testing::Pair("z", 1)));
}

TEST_P(DecoderConformance, ARejectCostsOneRecordAndKeepsItsNumber) {
  const FlatRecords records{.names = {"id", "n"}, .rows = {{"a", "1"}, {"b", "4.5"}, {"c", "3"}}};
  TestDecoder decoder(GetParam(), {.columns = {{"n", {ColumnType::kInt64}}}});
  const DecodedObject object = decoder.Decode(MemoryBytes(GetParam().encode(records)));
  ASSERT_OK(object.counts);
  EXPECT_EQ(object.counts->records, 3);
  ASSERT_EQ(object.rows.size(), 2);
  EXPECT_EQ(object.rows[1].number, 3);
  ASSERT_EQ(object.rejects.size(), 1);
  EXPECT_EQ(object.rejects[0].number, 2);
  EXPECT_THAT(object.rejects[0].raw, ::testing::HasSubstr("4.5"));
}

TEST_P(DecoderConformance, ReadsAFileWithoutRecords) {
  TestDecoder decoder(GetParam(), {.id = {"id"}});
  const DecodedObject object = decoder.Decode(MemoryBytes(GetParam().encode(NumberedRecords(0))));
  ASSERT_OK(object.counts);
  EXPECT_EQ(object.counts->records, 0);
}

TEST_P(DecoderConformance, ReadsALargeFileInOrder) {
  constexpr int kCount = 15'000;
  TestDecoder decoder(GetParam(), {.id = {"id"}});
  const DecodedObject object =
      decoder.Decode(MemoryBytes(GetParam().encode(NumberedRecords(kCount)), 4099));
  ASSERT_OK(object.counts);
  ASSERT_EQ(object.rows.size(), kCount);
  EXPECT_GT(object.batches, 1);
  for (const DecodedObject::Row& row : object.rows) ASSERT_EQ(row.id, fmt::to_string(row.number));
}

TEST_P(DecoderConformance, IsKnownByItsContentInPiecesOfAnySize) {
  const Format& format = GetParam().format;
  TestDecoder decoder(GetParam(), {.id = {"id"}},
                      format.magic.empty() && (format.new_decoder || format.read_sheets));
  const std::string file = GetParam().encode(NumberedRecords(3));
  const DecodedObject whole = decoder.Decode(MemoryBytes(file));
  ASSERT_EQ(whole.rows.size(), 3) << whole.counts.status();
  for (size_t size = 1; size < 40; ++size) {
    EXPECT_TRUE(decoder.Decode(MemoryBytes(file, size)).rows == whole.rows) << size;
  }
}

TEST_P(DecoderConformance, PassesErrorsOnAndThenReadsTheNextObject) {
  TestDecoder decoder(GetParam(), {.id = {"id"}});
  const std::string file = GetParam().encode(NumberedRecords(15'000));
  for (const size_t offset : {size_t{0}, file.size() / 2, file.size() - 1}) {
    MemoryBytes bytes(file, 1000);
    bytes.FailAfter(offset, absl::UnavailableError("the store is away"));
    EXPECT_EQ(decoder.Decode(bytes).counts.status(), absl::UnavailableError("the store is away"));
  }
  EXPECT_EQ(decoder.Decode(MemoryBytes(file), absl::CancelledError("stop")).counts.status(),
            absl::CancelledError("stop"));

  const DecodedObject next = decoder.Decode(MemoryBytes(GetParam().encode(NumberedRecords(2))));
  ASSERT_OK(next.counts);
  ASSERT_EQ(next.rows.size(), 2);
  EXPECT_EQ(next.rows[0].number, 1);
}

TEST_P(DecoderConformance, ATruncatedFileIsDataLoss) {
  TestDecoder decoder(GetParam(), {.id = {"id"}});
  const std::string file = GetParam().encode(NumberedRecords(20));
  for (const size_t size : {size_t{5}, file.size() / 2, file.size() - 1}) {
    const DecodedObject object =
        decoder.Decode(MemoryBytes(std::string_view(file).substr(0, size)));
    if (object.counts.ok() && !GetParam().detects_truncation) continue;
    EXPECT_ERROR(object.counts, kDataLoss) << size;
  }
}

}  // namespace partingest::testing
