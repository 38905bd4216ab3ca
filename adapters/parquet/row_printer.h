#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/record_text.h"
#include "partingest/schema.h"

namespace parquet {
class ColumnDescriptor;
class SchemaDescriptor;
}  // namespace parquet

namespace partingest::parquet_format {

// Writes the value at an index as JSON.
using Printer = std::function<void(int64_t index)>;

// For each top-level field of `schema`, prints `"name":value` to `out`, which like the arrays
// outlives the printers.
// Text of the JSON logical type is a value of its own if only json `columns` read it.
absl::StatusOr<std::vector<Printer>> NewMemberPrinters(const arrow::FieldVector& fields,
                                                       const arrow::ArrayVector& arrays,
                                                       const parquet::SchemaDescriptor& schema,
                                                       std::span<const Column> columns,
                                                       internal::RecordText& out);

// `native` is a value of one of Arrow's decimal arrays.
void PrintDecimal(internal::RecordText& out, std::string_view native, int scale);

internal::TimeUnit UnitOf(arrow::TimeUnit::type unit);

// Whether a timestamp is in UTC.
bool IsInstant(const parquet::ColumnDescriptor& column);

}  // namespace partingest::parquet_format
