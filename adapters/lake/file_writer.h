#pragma once

#include <parquet/metadata.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "column_encoder.h"
#include "parquet_io.h"
#include "workspace.h"

namespace partingest::lake {

// One Parquet file, built in memory. It throws what the Parquet library does.
class FileWriter {
 public:
  // `space` outlives it. It is full once it holds `file_bytes`, which makes a file a little
  // smaller. It calls `take_buffer` as late as it can, for memory to build the file in, with the
  // bytes that it has by then.
  FileWriter(const Workspace& space, Day day, size_t file_bytes,
             std::function<std::string(size_t)> take_buffer);

  // With enough rows, it encodes the columns side by side.
  absl::Status Add(std::span<const Piece> pieces);
  bool full() const { return full_; }

  // Returns the file's bytes. Then the next two describe it.
  std::string Finish();
  int64_t rows() const { return rows_; }
  std::span<const Bounds> bounds() const { return bounds_; }

 private:
  void StartGroup(Chunk chunk);
  void Separate(size_t column);
  void WriteGroup();

  const Workspace& space_;
  const FileSchema& schema_;
  const int64_t day_;
  const size_t file_bytes_;
  const std::function<std::string(size_t)> take_buffer_;
  parquet::SchemaDescriptor descriptor_;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
  std::shared_ptr<StringOutput> output_ = std::make_shared<StringOutput>();
  std::vector<Bounds> bounds_;
  int64_t rows_ = 0;
  int16_t groups_ = 0;
  bool full_ = false;

  std::vector<ColumnEncoder> group_;
  // The column whose encoder has each one's rows so far. The declared columns that `_id` and
  // `_time` come from mostly share their memory, and are then encoded once.
  std::vector<size_t> encoded_by_;
  int64_t group_rows_ = 0;
  size_t group_memory_ = 0;
};

}  // namespace partingest::lake
