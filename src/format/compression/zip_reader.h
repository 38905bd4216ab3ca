#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "format/compression/inflater.h"

namespace partingest {

// Streams a zip archive front to back. Its directory, which comes last, only proves it whole.
class ZipReader final : public ByteStream {
 public:
  explicit ZipReader(Window& in) : in_(in), inflater_(in, "zip") {}

  // Moves to the next file, past folders and the hidden files that archivers add. False at the end.
  absl::StatusOr<bool> NextFile();
  // The current file's content. It ends only if its checksum held.
  absl::StatusOr<size_t> Read(std::span<char> out) override;
  // Names the current file, for a message.
  const std::string& label() const { return label_; }

 private:
  struct Entry {
    bool deflated = false;
    // The checksum and sizes follow the data.
    bool has_descriptor = false;
    bool zip64 = false;
    bool hidden = false;
    uint64_t crc = 0;
    uint64_t size = 0;
  };

  absl::StatusOr<std::string_view> Take(size_t size);
  absl::Status StartEntry();
  absl::Status EndEntry();
  absl::Status SkipEntry();
  absl::Status SkipDirectoryRecord(std::string_view signature);
  absl::StatusOr<size_t> ReadStored(std::span<char> out);

  Window& in_;
  Inflater inflater_;
  std::optional<Entry> entry_;
  std::string label_;
  // Of the current entry, so far.
  uint32_t crc_ = 0;
  uint64_t size_ = 0;
  // Entries that the directory has yet to list.
  int64_t unlisted_ = 0;
  bool closed_ = false;
};

}  // namespace partingest
