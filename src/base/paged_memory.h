#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"

namespace partingest {

// Memory for buffers whose size a file dictates, such as Parquet's pages and zstd's window. Once
// all such buffers of the process fill their share of `limits.memory`, large ones lie in temporary
// files instead. A thread keeps giving their pages back to the system, which brings them in again
// when they are touched. Thread-safe.
class PagedMemory {
 public:
  static constexpr size_t kAlignment = 64;

  // The arguments are limits.memory and limits.temp_dir.
  PagedMemory(size_t memory, std::string temp_dir);
  PagedMemory(const PagedMemory&) = delete;
  PagedMemory& operator=(const PagedMemory&) = delete;
  // Every block has been freed by now.
  ~PagedMemory();

  // Null if there is no room; error() then says why.
  void* Allocate(size_t size);
  void Free(void* block);

  // Does that thread's work if it is late. For a caller that touches pages all over a block, which
  // can be faster than they are given back.
  void GiveBackIfDue();

  absl::Status error() const;

 private:
  class Mappings;

  // `size` grows if the block is larger.
  void* Map(size_t& size);
  void KeepIdle(void* start, size_t size);
  void* Fail(absl::Status error);

  const size_t share_;
  const std::string temp_dir_;
  mutable std::mutex mutex_;
  std::shared_ptr<Mappings> mappings_;
  // Mapped blocks that were freed, by size. A new file costs far more than a new block of the heap.
  std::multimap<size_t, void*> idle_;
  absl::Status error_;
};

}  // namespace partingest
