#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "cells.h"
#include "parquet_io.h"
#include "workspace.h"

namespace partingest::lake {

// A data file, whichever engine wrote it. Columns are indexes into FileSchema::columns; one that
// the file lacks, or that was not asked for, reads as null.
class FileReader {
 public:
  // `first` numbers the chunk's first row in the file, from 0.
  using Visitor = absl::FunctionRef<absl::Status(size_t first, size_t size, Chunk chunk)>;

  // The schema of `space` outlives it. Reading ends with kCancelled at TableSpec::stop.
  static absl::StatusOr<FileReader> Open(const Workspace& space, const StoredFile& file,
                                         size_t memory);

  const FileSchema& schema() const { return *schema_; }
  // With the marked ones.
  size_t rows() const { return rows_; }
  // For each row, or empty if none is marked.
  const std::vector<bool>& marks() const { return marks_; }

  // Every column of the rows that are neither marked nor set in `dropped`, which may be empty.
  // `size` is that of the piece's whole chunk.
  absl::Status ScanKept(const std::vector<bool>& dropped,
                        absl::FunctionRef<absl::Status(size_t size, const Piece&)> visit);

  // Marked rows too. With `wanted`, it passes over the row groups in which none of those rows is.
  absl::Status Scan(std::span<const size_t> columns, Visitor visit,
                    const std::vector<bool>* wanted = nullptr);

  // The unmarked rows that `test` is true of; empty if there is none.
  template <typename Test>
  absl::StatusOr<std::vector<bool>> Select(std::span<const size_t> columns, Test test) {
    std::vector<bool> selected;
    absl::Status status = Scan(columns, [&](size_t first, size_t size, Chunk chunk) {
      for (size_t row = 0; row < size; ++row) {
        if (IsMarked(first + row) || !test(chunk, row)) continue;
        if (selected.empty()) selected.resize(rows_);
        selected[first + row] = true;
      }
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return selected;
  }

 private:
  bool IsMarked(size_t row) const { return !marks_.empty() && marks_[row]; }

  std::stop_token stop_;
  const FileSchema* schema_ = nullptr;
  std::unique_ptr<ParquetInput> input_;
  // For each column, or -1.
  std::vector<int> leaves_;
  size_t rows_ = 0;
  std::vector<bool> marks_;
};

}  // namespace partingest::lake
