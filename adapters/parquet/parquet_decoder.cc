#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "bounded_pool.h"
#include "common/ranged_file.h"
#include "fmt/format.h"
#include "group_reader.h"
#include "partingest/decoder.h"
#include "partingest/parquet.h"
#include "schema_depth.h"

namespace partingest {
namespace parquet_format {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr int64_t kMiB = 1 << 20;

absl::Status Unreadable(std::string_view reason) {
  return absl::DataLossError(fmt::format("cannot read the Parquet file: {}", reason));
}

// Reads one file. Arrow throws, and so do the private methods.
class FileDecoder {
 public:
  FileDecoder(const PipelineOptions& options, Input& input, int64_t size, RecordWriter& out)
      : options_(options),
        limits_(options.limits),
        pool_(options.limits),
        file_(std::make_shared<internal::RangedFile>(std::bind_front(&Input::ReadAt, &input), size,
                                                     pool_)),
        out_(out) {
    pool_.set_limit(LeastPoolLimit());
  }

  absl::Status Run() {
    PARTINGEST_RETURN_IF_ERROR(Guarded([&] { return ReadFooter(); }));
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      PARTINGEST_RETURN_IF_ERROR(Guarded([&] { return ReadRowGroup(group); }));
    }
    return absl::OkStatus();
  }

 private:
  template <typename Step>
  absl::Status Guarded(Step step) {
    try {
      return step();
    } catch (const std::exception& exception) {
      if (!file_->error().ok()) return file_->error();
      PARTINGEST_RETURN_IF_ERROR(pool_.error());
      if (pool_.exhausted()) return TooLarge();
      // Arrow's messages can quote the file's bytes.
      return Unreadable(absl::CHexEscape(std::string(exception.what()).substr(0, 300)));
    }
  }

  absl::Status TooLarge() const {
    return Unreadable(
        fmt::format("it is damaged, or a page or a row inflates beyond limits.memory ({} bytes) "
                    "and limits.expansion",
                    limits_.memory));
  }

  // Even a small limit must leave room for the largest record.
  int64_t LeastPoolLimit() const {
    return static_cast<int64_t>(std::max(limits_.memory, 4 * limits_.record_size));
  }

  // A page of every column is held at once, stored and inflated, and a page can be a whole column.
  // A buffer that grows is held twice for a moment.
  int64_t PoolLimit(const parquet::RowGroupMetaData& group) const {
    double stored = 0;
    double inflated = 0;
    for (int i = 0; i < group.num_columns(); ++i) {
      const auto column = group.ColumnChunk(i);
      stored += static_cast<double>(column->total_compressed_size());
      inflated += static_cast<double>(std::max<int64_t>(column->total_uncompressed_size(), 0));
    }
    stored = std::min(stored, static_cast<double>(file_->size()));
    const double pages = 2 * (stored + std::min(inflated, stored * limits_.expansion));
    return LeastPoolLimit() + static_cast<int64_t>(std::min(pages, 0x1p60));
  }

  int64_t BatchRows(const parquet::RowGroupMetaData& group) const {
    // However well it is encoded, a value takes this much in a batch.
    constexpr int64_t kLeastValueSize = 8;
    const int64_t row_size = std::max(kLeastValueSize * metadata_->num_columns(),
                                      group.total_byte_size() / group.num_rows());
    return std::clamp<int64_t>(FetchBudget() / 2 / row_size, 1, 4096);
  }

  // One thread's share of the memory for stored bytes.
  int64_t FetchBudget() const {
    const auto share = static_cast<int64_t>(limits_.memory) / std::max(1, limits_.threads) / 8;
    return std::clamp(share, kMiB, 32 * kMiB);
  }

  absl::Status ReadFooter() {
    constexpr int64_t kTrailerSize = 8;
    const int64_t end = file_->size() - kTrailerSize;
    if (end < std::ssize(kMagic)) return Unreadable("it is truncated");
    // A small file takes this one request.
    const int64_t tail = file_->size() <= kMiB ? file_->size() : kMiB / 16;
    PARTINGEST_RETURN_IF_ERROR(file_->Prefetch(file_->size() - tail, tail));
    PARQUET_ASSIGN_OR_THROW(const auto trailer, file_->ReadAt(end, kTrailerSize));
    if (!std::string_view(*trailer).ends_with(kMagic)) {
      return Unreadable("it has no footer, so it is truncated, encrypted or of another format");
    }
    int64_t size = 0;
    for (int i = 3; i >= 0; --i) size = (size << 8) | trailer->data()[i];
    if (size > end) return Unreadable("its footer is damaged");
    PARQUET_ASSIGN_OR_THROW(const auto footer, file_->ReadAt(end - size, size));
    PARTINGEST_RETURN_IF_ERROR(CheckDepth(std::string_view(*footer)));
    auto length = static_cast<uint32_t>(size);
    metadata_ = parquet::FileMetaData::Make(footer->data(), &length);
    return absl::OkStatus();
  }

  absl::Status CheckDepth(std::string_view footer) const {
    const std::optional<size_t> depth = SchemaDepth(footer);
    if (!depth) return Unreadable("its footer is damaged");
    // A list takes two levels of a schema. Within this bound the RecordWriter judges each record.
    const size_t most = 2 * static_cast<size_t>(std::max(limits_.nesting, Limits().nesting));
    if (*depth <= most) return absl::OkStatus();
    return Unreadable(
        fmt::format("its schema is deeper than limits.nesting ({})", limits_.nesting));
  }

  // Where the columns are small together, one request is cheaper than one for each.
  absl::Status PrefetchIfSmall(const parquet::RowGroupMetaData& group) {
    int64_t begin = file_->size();
    int64_t end = 0;
    for (int i = 0; i < group.num_columns(); ++i) {
      const auto column = group.ColumnChunk(i);
      int64_t start = column->data_page_offset();
      if (column->has_dictionary_page() && column->dictionary_page_offset() > 0) {
        start = std::min(start, column->dictionary_page_offset());
      }
      const int64_t size = column->total_compressed_size();
      if (start < 0 || size < 0 || size > file_->size() - start) {
        return Unreadable("a column lies outside the file");
      }
      begin = std::min(begin, start);
      end = std::max(end, start + size);
    }
    if (begin >= end || end - begin > FetchBudget()) return absl::OkStatus();
    return file_->Prefetch(begin, end - begin);
  }

  absl::Status ReadRowGroup(int index) {
    const auto group = metadata_->RowGroup(index);
    if (group->num_rows() == 0) return absl::OkStatus();
    if (group->num_rows() < 0 || metadata_->num_columns() == 0) {
      return Unreadable("a row group has no columns or a negative size");
    }
    PARTINGEST_RETURN_IF_ERROR(PrefetchIfSmall(*group));
    pool_.set_limit(PoolLimit(*group));
    int64_t written = 0;
    // Encoded sizes can hide how large rows are, so a batch that does not fit is tried smaller.
    for (int64_t batch = BatchRows(*group);; batch = (batch + 15) / 16) {
      pool_.ForgetExhaustion();
      PARTINGEST_RETURN_IF_ERROR(TryBatches(index, batch, written));
      if (!pool_.exhausted()) break;
      if (batch == 1) return TooLarge();
    }
    if (written == group->num_rows()) return absl::OkStatus();
    return Unreadable(fmt::format("a row group has {} of its {} rows", written, group->num_rows()));
  }

  // Writes the group's rows from number `written` on, and counts them there. Stops early, and
  // without an error, if the pool runs out.
  absl::Status TryBatches(int group, int64_t batch_rows, int64_t& written) {
    absl::Status writing;
    const absl::Status reading = Guarded([&] {
      if (!reader_) reader_ = OpenReader();
      reader_->set_batch_size(batch_rows);
      writing = GroupReader(options_, *reader_, group, out_).Run(written);
      return absl::OkStatus();
    });
    PARTINGEST_RETURN_IF_ERROR(writing);
    return pool_.exhausted() ? file_->error() : reading;
  }

  std::unique_ptr<parquet::arrow::FileReader> OpenReader() {
    parquet::ReaderProperties pages(&pool_);
    pages.set_page_checksum_verification(true);
    pages.enable_buffered_stream();
    pages.set_buffer_size(std::max(FetchBudget() / metadata_->num_columns(), kMiB / 256));
    parquet::ArrowReaderProperties arrays(/*use_threads=*/false);
    arrays.set_pre_buffer(false);
    // In nanoseconds, the common "9999-12-31" would wrap around.
    arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    PARQUET_ASSIGN_OR_THROW(
        auto reader,
        parquet::arrow::FileReader::Make(
            &pool_, parquet::ParquetFileReader::Open(file_, pages, metadata_), arrays));
    return reader;
  }

  const PipelineOptions& options_;
  const Limits& limits_;
  BoundedPool pool_;
  std::shared_ptr<internal::RangedFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  RecordWriter& out_;
};

class ParquetDecoder final : public Decoder {
 public:
  explicit ParquetDecoder(const PipelineOptions& options) : options_(options) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    PARTINGEST_ASSIGN_OR_RETURN(const uint64_t size, input.Size());
    if (size == 0) return absl::OkStatus();
    return FileDecoder(options_, input, static_cast<int64_t>(size), out).Run();
  }

 private:
  const PipelineOptions& options_;
};

}  // namespace
}  // namespace parquet_format

Format ParquetFormat() {
  return {.name = "parquet",
          .magic = std::string(parquet_format::kMagic),
          .new_decoder = [](const PipelineOptions& options) {
            return std::make_unique<parquet_format::ParquetDecoder>(options);
          }};
}

}  // namespace partingest
