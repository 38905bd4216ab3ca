#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "absl/status/statusor.h"
#include "common/record_text.h"
#include "partingest/schema.h"

namespace arrow {
class RecordBatch;
}  // namespace arrow
namespace parquet {
class SchemaDescriptor;
}  // namespace parquet

namespace partingest::parquet_format {

// Writes the value at an index as JSON.
using Printer = std::function<void(int64_t index)>;

// Prints the rows of `batch`, which has every column of `schema`, to `out`. Both outlive it.
// Text of the JSON logical type is a value of its own if only json `columns` read it.
absl::StatusOr<Printer> NewRowPrinter(const arrow::RecordBatch& batch,
                                      const parquet::SchemaDescriptor& schema,
                                      std::span<const Column> columns, internal::RecordText& out);

}  // namespace partingest::parquet_format
