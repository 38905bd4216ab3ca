#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace partingest {

// A file with no name, so that it goes with the object or with the process, however that ends.
// Thread-safe. Errors name `limits.temp_dir`.
class TempFile {
 public:
  // Creates `folder` if need be.
  static absl::StatusOr<std::unique_ptr<TempFile>> Create(const std::string& folder);

  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile();

  // Returns the offset at which `data` starts.
  absl::StatusOr<uint64_t> Append(std::string_view data);
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const;
  // Instead of Append: takes `size` bytes of the disk and maps them. They last until munmap.
  absl::StatusOr<void*> Map(size_t size);
  uint64_t size() const { return size_; }

 private:
  TempFile(int descriptor, std::string folder);

  int descriptor_;
  std::string folder_;
  std::atomic<uint64_t> size_ = 0;
};

}  // namespace partingest
