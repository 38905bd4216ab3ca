#pragma once

// Arrow's arrays as the columns of RecordWriter::AddColumns.

#include "common/field_column.h"
#include "partingest/decoder.h"

namespace arrow {
class Array;
class DataType;
}  // namespace arrow
namespace parquet {
class ColumnDescriptor;
}  // namespace parquet

namespace partingest::parquet_format {

// The kind of a top-level field whose first leaf is `column`.
ColumnType::Kind KindOfField(const arrow::DataType& type, const parquet::ColumnDescriptor& column,
                             const PipelineOptions& options);

// Of an array whose kind is not kJson. The view borrows from both arguments.
ColumnView ViewOfArray(const arrow::Array& array, internal::FieldColumn& storage);

}  // namespace partingest::parquet_format
