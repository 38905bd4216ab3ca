#pragma once

// A batch as one block of bytes, which is read in place.

#include <string>
#include <string_view>
#include <vector>

#include "partingest/batch.h"
#include "partingest/sink.h"

namespace partingest {

// Its size is a whole number of words. The batch is not empty. `new_buffer` is told the size.
std::string PackBatch(const Batch& batch, const TableSpec& table,
                      absl::FunctionRef<std::string(size_t)> new_buffer);

// The result borrows from `packed`, which begins on a word, and from `columns`.
Batch UnpackBatch(std::string_view packed, const TableSpec& table,
                  std::vector<ColumnView>& columns);

}  // namespace partingest
