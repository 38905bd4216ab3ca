#pragma once

// Parquet files in a store and in a string.

#include <arrow/io/interfaces.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/ranged_file.h"
#include "partingest/object_store.h"

namespace partingest::lake {

class StringOutput final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, int64_t size) override {
    bytes.append(static_cast<const char*>(data), size);
    return arrow::Status::OK();
  }
  using OutputStream::Write;
  arrow::Result<int64_t> Tell() const override { return std::ssize(bytes); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string bytes;
};

// One version of an object, read by ranges. For one thread.
class ParquetInput {
 public:
  // Reads the footer. `memory` is roughly what it may hold of the stored bytes.
  static absl::StatusOr<std::unique_ptr<ParquetInput>> Open(ObjectStore& store, ObjectInfo object,
                                                            size_t memory);
  // The same for a key that the table names.
  static absl::StatusOr<std::unique_ptr<ParquetInput>> Open(ObjectStore& store,
                                                            const std::string& key, size_t memory);

  const parquet::FileMetaData& metadata() const { return *metadata_; }

  // Gives `read` a row group, in which it will read the leaf columns `leaves`. What the Parquet
  // library throws becomes the store's error if there was one, and else kDataLoss.
  absl::Status ReadGroup(int group, std::span<const int> leaves,
                         absl::FunctionRef<absl::Status(parquet::RowGroupReader&)> read);

 private:
  absl::Status Guard(absl::FunctionRef<absl::Status()> work);

  size_t memory_ = 0;
  std::string key_;
  std::shared_ptr<internal::RangedFile> file_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
};

}  // namespace partingest::lake
