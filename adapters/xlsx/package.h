#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/decoder.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's name.

namespace partingest::xlsx {

absl::Status Unreadable(std::string_view reason);

// The zip that a workbook is. One of its parts is open at a time.
class Package {
 public:
  // `input` outlives it.
  Package(Input& input, uint64_t size, const Limits& limits);

  // kDataLoss if there is no such part.
  absl::Status Open(const std::string& part);
  // Zero means the end of the part, and that its checksum held.
  absl::StatusOr<size_t> Read(std::span<char> out);

 private:
  int64_t Fetch(const void** block);
  int64_t Seek(int64_t offset, int whence);
  absl::Status Failure() const;

  Input& input_;
  const int64_t size_;
  // What limits.expansion leaves, for all parts together.
  int64_t allowance_;
  int64_t position_ = 0;
  // Since Open, while the directory is read; after that it is negative.
  int64_t directory_bytes_ = 0;
  std::vector<char> block_;
  absl::Status error_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace partingest::xlsx
