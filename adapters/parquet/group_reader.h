#pragma once

#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "common/field_column.h"
#include "common/record_text.h"
#include "partingest/decoder.h"

namespace partingest::parquet_format {

// Reads one row group in batches. Its fields are divided into lanes, which decode the next batch
// side by side while the last one is written. So threads share a file without holding more of it.
// Arrow throws, and so does this.
class GroupReader {
 public:
  // The references outlive it. `file` has the size of a batch.
  GroupReader(const PipelineOptions& options, parquet::arrow::FileReader& file, int group,
              RecordWriter& out);

  // Writes the rows from number `written` on, and counts them there.
  absl::Status Run(int64_t& written);

 private:
  struct Lane {
    std::unique_ptr<arrow::RecordBatchReader> batches;
    size_t first_field = 0;
    // Of its last batch.
    int64_t rows = 0;
  };

  // One batch, by field. `storage` and `views` are used only for chosen fields.
  struct Slice {
    size_t size = 0;
    arrow::ArrayVector arrays;
    std::vector<internal::FieldColumn> storage;
    std::vector<ColumnView> views;
  };

  void AddLane(parquet::arrow::FileReader& file, int group, const std::vector<int>& leaves);
  // Leaves out the first `skipped` rows.
  void Decode(Lane& lane, int64_t skipped, Slice& slice) const;
  absl::Status Write(const Slice& slice);

  const PipelineOptions& options_;
  const parquet::SchemaDescriptor& schema_;
  RecordWriter& out_;
  std::vector<Lane> lanes_;
  arrow::FieldVector fields_;
  std::vector<size_t> chosen_;
  std::vector<size_t> others_;
  std::vector<size_t> all_;
  internal::RecordText text_;
};

}  // namespace partingest::parquet_format
