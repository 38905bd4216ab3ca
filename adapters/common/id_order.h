#pragma once

// Shared by the sinks that keep an index of ids.

#include <cstddef>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "partingest/batch.h"
#include "partingest/sink.h"

namespace partingest::internal {

// Whether a ColumnView of this kind holds text.
inline bool IsText(ColumnType::Kind kind) {
  return kind == ColumnType::kString || kind == ColumnType::kDecimal || kind == ColumnType::kJson;
}

// Visits every row in order of id, so that inserting them touches each page of an index once. If
// sorting them all would take more than `memory` bytes, they come in several sorted runs.
absl::Status VisitInIdOrder(const TableSpec& table, std::span<const Batch> batches, size_t memory,
                            absl::FunctionRef<absl::Status(const Batch&, size_t row)> visit);

}  // namespace partingest::internal
