#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace partingest {

// Bytes that are read once, in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // The next bytes, at most `out.size()`, which is not zero. Zero means the end.
  virtual absl::StatusOr<size_t> Read(std::span<char> out) = 0;
};

// Looks ahead in a stream. It grows to hold what is asked of it, so its users bound what they ask.
//
// A stream that fails seems to end, and status() keeps the error. Parsers thus have one case to
// handle, and check status() before they believe an end.
class Window final : public ByteStream {
 public:
  explicit Window(ByteStream& source) : source_(source) {}

  // What is buffered. It lasts until the next Has or Read.
  std::string_view view() const { return {buffer_.get() + begin_, end_ - begin_}; }
  void Skip(size_t size) { begin_ += size; }

  // Reads until view() holds `size` bytes. False if the stream ends first.
  bool Has(size_t size) { return end_ - begin_ >= size || Fill(size); }
  // The next `size` bytes, or all that are left.
  std::string_view Peek(size_t size) {
    Has(size);
    return view().substr(0, size);
  }

  absl::StatusOr<size_t> Read(std::span<char> out) override;

  const absl::Status& status() const { return status_; }
  // The stream's own error if it has one, since that is the cause, or else kDataLoss.
  absl::Status Damaged(std::string_view message) const;

 private:
  bool Fill(size_t size);
  void MakeRoom();
  size_t ReadSource(std::span<char> out);

  ByteStream& source_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

}  // namespace partingest
