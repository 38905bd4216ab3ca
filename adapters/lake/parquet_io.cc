#include "parquet_io.h"

#include <arrow/memory_pool.h>
#include <parquet/exception.h>

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::lake {

absl::StatusOr<std::unique_ptr<ParquetInput>> ParquetInput::Open(ObjectStore& store,
                                                                 ObjectInfo object, size_t memory) {
  // A request costs more than this many bytes do.
  constexpr int64_t kTailBytes = 256 << 10;
  auto input = std::make_unique<ParquetInput>();
  input->memory_ = std::max<size_t>(memory, kTailBytes);
  input->key_ = object.key;
  const auto size = static_cast<int64_t>(object.size);
  const auto read = [&store, object = std::move(object)](uint64_t offset, std::span<char> out) {
    return ReadRange(store, object, offset, out);
  };
  input->file_ = std::make_shared<internal::RangedFile>(read, size, *arrow::system_memory_pool());
  const int64_t tail = std::min(size, kTailBytes);
  PARTINGEST_RETURN_IF_ERROR(input->file_->Prefetch(size - tail, tail));
  PARTINGEST_RETURN_IF_ERROR(input->Guard([&] {
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(kTailBytes);
    properties.set_page_checksum_verification(true);
    input->reader_ = parquet::ParquetFileReader::Open(input->file_, properties);
    input->metadata_ = input->reader_->metadata();
    return absl::OkStatus();
  }));
  return input;
}

absl::StatusOr<std::unique_ptr<ParquetInput>> ParquetInput::Open(ObjectStore& store,
                                                                 const std::string& key,
                                                                 size_t memory) {
  PARTINGEST_ASSIGN_OR_RETURN(ObjectInfo object, StatNamed(store, key));
  return Open(store, std::move(object), memory);
}

absl::Status ParquetInput::ReadGroup(
    int group, std::span<const int> leaves,
    absl::FunctionRef<absl::Status(parquet::RowGroupReader&)> read) {
  return Guard([&]() -> absl::Status {
    const std::shared_ptr<parquet::RowGroupReader> reader = reader_->RowGroup(group);
    int64_t begin = file_->size();
    int64_t end = 0;
    for (const int leaf : leaves) {
      const auto chunk = reader->metadata()->ColumnChunk(leaf);
      const bool has_dictionary =
          chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0;
      const int64_t start =
          has_dictionary ? chunk->dictionary_page_offset() : chunk->data_page_offset();
      begin = std::min(begin, start);
      end = std::max(end, start + chunk->total_compressed_size());
    }
    if (std::cmp_less_equal(end - begin, memory_)) {
      PARTINGEST_RETURN_IF_ERROR(file_->Prefetch(begin, end - begin));
    }
    return read(*reader);
  });
}

absl::Status ParquetInput::Guard(absl::FunctionRef<absl::Status()> work) {
  file_->ForgetError();
  try {
    return work();
  } catch (const parquet::ParquetException& exception) {
    PARTINGEST_RETURN_IF_ERROR(file_->error());
    return absl::DataLossError(fmt::format("read {} of the table: {}", key_, exception.what()));
  }
}

}  // namespace partingest::lake
