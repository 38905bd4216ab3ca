#include "partingest/orc.h"

#include <orc/OrcFile.hh>
#include <string>

#include "format/decode_support.h"
#include "partingest/testing/decoder_conformance.h"

namespace partingest::testing {
namespace {

class StringOutput final : public orc::OutputStream {
 public:
  uint64_t getLength() const override { return bytes.size(); }
  uint64_t getNaturalWriteSize() const override { return 4096; }
  void write(const void* data, size_t size) override {
    bytes.append(static_cast<const char*>(data), size);
  }
  const std::string& getName() const override { return bytes; }
  void close() override {}

  std::string bytes;
};

// With a stripe for about every thousand records.
std::string EncodeOrc(const FlatRecords& records) {
  const auto type = orc::createStructType();
  for (const std::string& name : records.names) {
    type->addStructField(name, orc::createPrimitiveType(orc::STRING));
  }
  StringOutput out;
  const auto writer = orc::createWriter(*type, &out, orc::WriterOptions().setStripeSize(1));
  const auto batch = writer->createRowBatch(1000);
  auto& row = dynamic_cast<orc::StructVectorBatch&>(*batch);
  FlatRecords own = records;
  for (auto& values : own.rows) {
    const uint64_t at = row.numElements++;
    for (size_t i = 0; i < values.size(); ++i) {
      auto& column = dynamic_cast<orc::StringVectorBatch&>(*row.fields[i]);
      column.numElements = row.numElements;
      column.hasNulls = true;
      column.notNull[at] = static_cast<char>(values[i].has_value());
      column.data[at] = values[i] ? values[i]->data() : nullptr;
      column.length[at] = values[i] ? std::ssize(*values[i]) : 0;
    }
    if (row.numElements < row.capacity && &values != &own.rows.back()) continue;
    writer->add(row);
    row.numElements = 0;
  }
  writer->close();
  return out.bytes;
}

INSTANTIATE_TEST_SUITE_P(Orc, DecoderConformance,
                         ::testing::Values(FormatUnderTest{OrcFormat(), EncodeOrc}));

TEST(OrcTest, IsKnownByItsContent) {
  const std::string file = EncodeOrc({.names = {"id"}, .rows = {{"a"}, {"b"}}});
  EXPECT_EQ(Outcome(Decode(file, WithId(), 1, {}, {OrcFormat()})), "a b");
  EXPECT_EQ(Outcome(Decode(EncodeOrc({.names = {"id"}}), WithId(), 1, {}, {OrcFormat()})), "");
}

}  // namespace
}  // namespace partingest::testing
