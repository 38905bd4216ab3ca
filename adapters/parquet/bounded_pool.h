#pragma once

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <cstdint>

namespace partingest::parquet_format {

// Refuses to hold more than `limit` bytes, whatever sizes a file claims, and remembers that it did,
// because Arrow rewords errors on their way out. For one thread.
class BoundedPool final : public arrow::ProxyMemoryPool {
 public:
  explicit BoundedPool(int64_t limit)
      : arrow::ProxyMemoryPool(arrow::system_memory_pool()), limit_(limit) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    ARROW_RETURN_NOT_OK(Admit(size));
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

  arrow::Status Reallocate(int64_t from, int64_t to, int64_t alignment, uint8_t** data) override {
    ARROW_RETURN_NOT_OK(Admit(to - from));
    return ProxyMemoryPool::Reallocate(from, to, alignment, data);
  }

  int64_t limit() const { return limit_; }
  bool exhausted() const { return exhausted_; }
  void ForgetExhaustion() { exhausted_ = false; }

 private:
  arrow::Status Admit(int64_t size) {
    if (size <= limit_ - bytes_allocated()) return arrow::Status::OK();
    exhausted_ = true;
    return arrow::Status::OutOfMemory("over the limit");
  }

  int64_t limit_;
  bool exhausted_ = false;
};

}  // namespace partingest::parquet_format
