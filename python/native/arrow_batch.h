#pragma once

// A change's rows in Arrow's layout: the declared columns, and then kSystemColumns.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "partingest/sink.h"
#include "python/native/arrow_abi.h"

namespace partingest::python {

void ExportSchema(std::span<const Column> declared, ArrowSchema* out);

class ArrowColumn;

// Copies batches, because a consumer may keep an array for as long as it likes.
class ArrowBatchBuilder {
 public:
  explicit ArrowBatchBuilder(const Change& change);
  ~ArrowBatchBuilder();

  absl::Status Add(const Batch& batch);
  bool empty() const { return rows_ == 0; }
  size_t bytes() const;

  // Hands over the rows that were added, and starts afresh.
  void Export(ArrowArray* out);

 private:
  const Change& change_;
  std::vector<std::unique_ptr<ArrowColumn>> columns_;
  size_t rows_ = 0;
};

}  // namespace partingest::python
