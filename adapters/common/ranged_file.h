#pragma once

// Shared by the adapters that read Parquet.

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"

namespace partingest::internal {

// Bytes that are read by ranges, as an Arrow file. It remembers why a read failed, because Arrow
// rewords errors on their way out, and fails every later one until that is forgotten. Several
// threads may call ReadAt, and take turns; all else is for one thread while none does.
class RangedFile final : public arrow::io::RandomAccessFile {
 public:
  using ReadRange = std::function<absl::Status(uint64_t offset, std::span<char> out)>;

  RangedFile(ReadRange read, int64_t size, arrow::MemoryPool& pool)
      : read_(std::move(read)), size_(size), pool_(pool) {}

  // Fetches a range in one request, for the many small reads that will fall within it.
  absl::Status Prefetch(int64_t offset, int64_t size) {
    if (!error_.ok() || offset < 0 || size <= 0 || size > size_ - offset || Holds(offset, size))
      return error_;
    window_offset_ = offset;
    window_.resize(size);
    error_ = read_(offset, window_);
    if (!error_.ok()) window_.clear();
    return error_;
  }

  int64_t size() const { return size_; }
  const absl::Status& error() const { return error_; }
  void ForgetError() { error_ = absl::OkStatus(); }

  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, void* out) override {
    if (offset < 0 || size < 0 || offset > size_) return arrow::Status::IOError("bad offset");
    size = std::min(size, size_ - offset);
    const std::scoped_lock lock(mutex_);
    const std::span<char> bytes(static_cast<char*>(out), size);
    if (Holds(offset, size)) {
      window_.copy(bytes.data(), bytes.size(), offset - window_offset_);
    } else if (error_.ok() && size > 0) {
      error_ = read_(offset, bytes);
    }
    if (!error_.ok()) return arrow::Status::IOError("the input failed");
    return size;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer,
                          arrow::AllocateResizableBuffer(std::min(size, size_), &pool_));
    ARROW_ASSIGN_OR_RAISE(size, ReadAt(offset, buffer->size(), buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(size));
    return buffer;
  }

  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  // The Parquet reader keeps no position in its file.
  arrow::Status Seek(int64_t /*offset*/) override { return NoPosition(); }
  arrow::Result<int64_t> Tell() const override { return NoPosition(); }
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return NoPosition(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*size*/) override {
    return NoPosition();
  }

 private:
  static arrow::Status NoPosition() { return arrow::Status::NotImplemented("sequential reads"); }

  bool Holds(int64_t offset, int64_t size) const {
    return offset >= window_offset_ && offset + size <= window_offset_ + std::ssize(window_);
  }

  ReadRange read_;
  int64_t size_;
  arrow::MemoryPool& pool_;
  std::mutex mutex_;
  int64_t window_offset_ = 0;
  std::string window_;
  absl::Status error_;
};

}  // namespace partingest::internal
