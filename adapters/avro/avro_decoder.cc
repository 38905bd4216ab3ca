#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "byte_reader.h"
#include "codec.h"
#include "column_reader.h"
#include "common/record_text.h"
#include "header.h"
#include "partingest/avro.h"
#include "schema.h"
#include "value_reader.h"

namespace partingest {
namespace avro {
namespace {

class InputSource final : public ByteSource {
 public:
  InputSource(Input& input, std::span<char> buffer) : input_(input), buffer_(buffer) {}

  absl::StatusOr<std::string_view> Next() override {
    PARTINGEST_ASSIGN_OR_RETURN(const size_t size, input_.Read(buffer_));
    return std::string_view(buffer_.data(), size);
  }

 private:
  Input& input_;
  std::span<char> buffer_;
};

class AvroDecoder final : public Decoder {
 public:
  explicit AvroDecoder(const PipelineOptions& options)
      : options_(options), text_(options.limits.record_size) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    text_.Clear();
    InputSource source(input, buffer_);
    ByteReader file(source, "the file");
    if (file.AtEnd()) return file.status();
    PARTINGEST_ASSIGN_OR_RETURN(const Header header, ReadHeader(file));
    PARTINGEST_ASSIGN_OR_RETURN(const Schema schema, ParseSchema(header.schema));
    PARTINGEST_ASSIGN_OR_RETURN(const auto codec,
                                Codec::Create(header.codec, file, options_.limits.memory));
    ColumnReader columns(options_, schema.front(), out);
    while (!file.AtEnd()) {
      const uint64_t count = file.Length();
      codec->StartBlock(file.Length());
      PARTINGEST_RETURN_IF_ERROR(file.status());
      PARTINGEST_RETURN_IF_ERROR(DecodeBlock(*codec, schema.front(), count, columns, out));
      if (file.Bytes(kSyncSize) != header.sync) file.Fail("a block ends in the wrong sync marker");
    }
    return file.ok() ? columns.Flush() : file.status();
  }

 private:
  absl::Status DecodeBlock(Codec& codec, const Type& root, uint64_t count, ColumnReader& columns,
                           RecordWriter& out) {
    if (count > 0 && root.takes_no_bytes) {
      return absl::DataLossError("the Avro schema has no field that can hold a value");
    }
    ByteReader block(codec, "a block");
    ValueReader values(block, text_);
    for (; count > 0; --count) {
      const bool taken = columns.TryRead(block);
      if (!taken || columns.full()) PARTINGEST_RETURN_IF_ERROR(columns.Flush());
      if (taken) continue;
      values.ReadRecord(root);
      PARTINGEST_RETURN_IF_ERROR(block.status());
      PARTINGEST_RETURN_IF_ERROR(text_.Finish(out));
    }
    if (!block.AtEnd()) block.Fail("a block has bytes after its last record");
    return block.status();
  }

  const PipelineOptions& options_;
  internal::RecordText text_;
  std::string buffer_ = std::string(size_t{128} << 10, '\0');
};

}  // namespace
}  // namespace avro

Format AvroFormat() {
  return {.name = "avro",
          .magic = std::string(avro::kMagic),
          .new_decoder = [](const PipelineOptions& options) {
            return std::make_unique<avro::AvroDecoder>(options);
          }};
}

}  // namespace partingest
