#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/temp_file.h"
#include "format/compression/byte_stream.h"
#include "format/object_decoder.h"
#include "partingest/decoder.h"

namespace partingest {

class StoredStream final : public ByteStream {
 public:
  explicit StoredStream(StoredBytes& bytes) : bytes_(bytes) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override;

  uint64_t bytes_read() const { return bytes_read_; }
  bool failed() const { return failed_; }

 private:
  StoredBytes& bytes_;
  std::string_view piece_;
  uint64_t bytes_read_ = 0;
  bool failed_ = false;
};

// What one object has inflated to, over all its layers and files.
struct Expansion {
  const StoredStream& stored;
  int limit = 0;
  uint64_t inflated = 0;
};

// Applies `limits.expansion`, so that a small object cannot hold a thread for hours or fill the
// disk.
absl::Status CheckExpansion(uint64_t inflated, uint64_t stored, int limit);

// Passes inflated bytes on until CheckExpansion fails.
class LimitedStream final : public ByteStream {
 public:
  LimitedStream(ByteStream& inflating, Expansion& expansion)
      : inflating_(inflating), expansion_(expansion) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override;

 private:
  ByteStream& inflating_;
  Expansion& expansion_;
};

// What a Decoder reads.
class ContentInput final : public Input {
 public:
  // `stored` has the same bytes as `content`. It is null if they were compressed: Size and ReadAt
  // then copy them to a file in `temp_dir` first.
  ContentInput(Window& content, StoredBytes* stored, const std::string& temp_dir)
      : content_(content), stored_(stored), temp_dir_(temp_dir) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override;
  absl::StatusOr<uint64_t> Size() override;
  absl::Status ReadAt(uint64_t offset, std::span<char> out) override;

 private:
  Window& content_;
  StoredBytes* stored_;
  const std::string& temp_dir_;
  std::unique_ptr<TempFile> copy_;
};

}  // namespace partingest
