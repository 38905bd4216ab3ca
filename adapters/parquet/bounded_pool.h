#pragma once

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>

#include "base/paged_memory.h"
#include "partingest/options.h"

namespace partingest::parquet_format {

// PagedMemory for Arrow. It refuses to hold more than its limit, whatever sizes a file claims, and
// remembers that it did, because Arrow rewords errors on their way out. Thread-safe.
class BoundedPool final : public arrow::MemoryPool {
 public:
  explicit BoundedPool(const Limits& limits) : memory_(limits.memory, limits.temp_dir) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    if (size < 0 || alignment > int64_t{PagedMemory::kAlignment}) {
      return arrow::Status::Invalid("a bad size or alignment");
    }
    if (size > limit_ - held_) {
      exhausted_ = true;
      return arrow::Status::OutOfMemory("over the limit");
    }
    *out = static_cast<uint8_t*>(memory_.Allocate(size));
    if (*out == nullptr) return arrow::Status::OutOfMemory("no room");
    held_ += size;
    total_ += size;
    ++allocations_;
    return arrow::Status::OK();
  }

  arrow::Status Reallocate(int64_t from, int64_t to, int64_t alignment, uint8_t** data) override {
    // For each batch of text, Arrow reserves room for the whole page and then gives most of it
    // back.
    if (to <= from && to >= from / 4) {
      held_ -= from - to;
      return arrow::Status::OK();
    }
    uint8_t* moved = nullptr;
    ARROW_RETURN_NOT_OK(Allocate(to, alignment, &moved));
    std::memcpy(moved, *data, std::min(from, to));
    Free(*data, from, alignment);
    *data = moved;
    return arrow::Status::OK();
  }

  void Free(uint8_t* data, int64_t size, int64_t /*alignment*/) override {
    memory_.Free(data);
    held_ -= size;
  }

  int64_t bytes_allocated() const override { return held_; }
  int64_t total_bytes_allocated() const override { return total_; }
  int64_t num_allocations() const override { return allocations_; }
  std::string backend_name() const override { return "paged"; }

  void set_limit(int64_t limit) { limit_ = limit; }
  bool exhausted() const { return exhausted_; }
  void ForgetExhaustion() { exhausted_ = false; }
  // The machine's fault, such as a full disk.
  absl::Status error() const { return memory_.error(); }

 private:
  PagedMemory memory_;
  std::atomic<int64_t> limit_ = 0;
  std::atomic<int64_t> held_ = 0;
  std::atomic<int64_t> total_ = 0;
  std::atomic<int64_t> allocations_ = 0;
  std::atomic<bool> exhausted_ = false;
};

}  // namespace partingest::parquet_format
