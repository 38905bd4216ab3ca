#include "file_writer.h"

#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace partingest::lake {
namespace {

constexpr size_t kSmallestGroupBytes = size_t{8} << 20;
// Fewer are encoded sooner than another thread wakes.
constexpr size_t kCellsToShare = 64 << 10;

}  // namespace

FileWriter::FileWriter(const Workspace& space, Day day, size_t file_bytes,
                       std::function<std::string(size_t)> take_buffer)
    : space_(space),
      schema_(*space.schema),
      day_(day),
      file_bytes_(file_bytes),
      take_buffer_(std::move(take_buffer)) {
  for (const Column& column : schema_.columns) bounds_.emplace_back(column.type.kind);
}

void FileWriter::StartGroup(Chunk chunk) {
  group_.reserve(chunk.size());
  encoded_by_.resize(chunk.size());
  for (size_t i = 0; i < chunk.size(); ++i) {
    const ColumnType& type = schema_.columns[i].type;
    group_.emplace_back(type);
    encoded_by_[i] = i;
    for (const size_t own : {schema_.own[kId], schema_.own[kTime]}) {
      if (type == schema_.columns[own].type && SameMemory(chunk[i], chunk[own])) {
        encoded_by_[i] = own;
      }
    }
  }
}

void FileWriter::Separate(size_t column) {
  const size_t other = std::exchange(encoded_by_[column], column);
  if (other != column) group_[column] = group_[other];
}

absl::Status FileWriter::Add(std::span<const Piece> pieces) {
  if (group_.empty()) StartGroup(pieces.front().chunk);
  size_t rows = 0;
  for (const Piece& piece : pieces) {
    rows += piece.rows.size();
    for (size_t i = 0; i < group_.size(); ++i) {
      if (!SameMemory(piece.chunk[i], piece.chunk[encoded_by_[i]])) Separate(i);
    }
  }
  const Cells day = day_ == kNoDay ? Cells() : Cells::Constant(day_);
  const auto encode = [&](size_t column) {
    if (encoded_by_[column] != column) return absl::OkStatus();
    for (const Piece& piece : pieces) {
      for (size_t done = 0; done < piece.rows.size(); done += ColumnEncoder::kSlice) {
        const size_t count = std::min(piece.rows.size() - done, ColumnEncoder::kSlice);
        group_[column].Add(column == schema_.day ? day : piece.chunk[column],
                           piece.rows.subspan(done, count));
      }
    }
    return absl::OkStatus();
  };
  const bool shares = rows * group_.size() >= kCellsToShare;
  PARTINGEST_RETURN_IF_ERROR(space_.workers.ForEach(shares ? space_.computing() : Workers::Limit(),
                                                    group_.size(), encode));
  group_memory_ = 0;
  for (const size_t i : encoded_by_) group_memory_ += group_[i].memory();
  group_rows_ += static_cast<int64_t>(rows);
  full_ = output_->bytes.size() + group_memory_ >= file_bytes_;
  if (!full_ && group_memory_ >= std::max(file_bytes_ / 4, kSmallestGroupBytes)) WriteGroup();
  return absl::OkStatus();
}

void FileWriter::WriteGroup() {
  if (group_.empty()) return;
  if (!metadata_) {
    parquet::schema::NodeVector nodes;
    for (size_t i = 0; i < schema_.columns.size(); ++i) {
      nodes.push_back(
          ParquetNode(schema_.columns[i], schema_.field_ids.empty() ? -1 : schema_.field_ids[i]));
    }
    descriptor_.Init(
        parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes));
    metadata_ = parquet::FileMetaDataBuilder::Make(
        &descriptor_,
        parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build());
    output_->bytes = take_buffer_(group_memory_);
    output_->bytes.assign("PAR1");
  }
  for (ColumnEncoder& column : group_) column.EndPage();
  for (size_t i = 0; i < group_.size(); ++i) Separate(i);
  parquet::RowGroupMetaDataBuilder* const group = metadata_->AppendRowGroup();
  const auto start = std::ssize(output_->bytes);
  for (size_t i = 0; i < group_.size(); ++i) {
    ColumnEncoder& column = group_[i];
    parquet::ColumnChunkMetaDataBuilder* const chunk = group->NextColumnChunk();
    const auto pages = parquet::PageWriter::Open(
        output_, parquet::Compression::SNAPPY, chunk, groups_, static_cast<int16_t>(i),
        arrow::system_memory_pool(), /*buffered_row_group=*/false, nullptr, nullptr,
        /*page_write_checksum_enabled=*/true);
    column.WriteTo(*pages);
    chunk->SetStatistics(column.bounds().ForParquet());
    pages->Close(column.has_dictionary(), column.fell_back());
    bounds_[i].Merge(column.bounds());
  }
  group->set_num_rows(group_rows_);
  group->Finish(std::ssize(output_->bytes) - start, groups_++);
  rows_ += std::exchange(group_rows_, 0);
  group_.clear();
  group_memory_ = 0;
}

std::string FileWriter::Finish() {
  WriteGroup();
  // Spark 3 refuses dates before 1582 and times before 1900, unless a file says by this key that it
  // has the calendar of Spark 3.
  const auto footer = arrow::key_value_metadata({"org.apache.spark.version"}, {"3.1.0"});
  parquet::WriteFileMetaData(*metadata_->Finish(footer), output_.get());
  return std::move(output_->bytes);
}

}  // namespace partingest::lake
