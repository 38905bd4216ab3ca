#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "format/compression/compression.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's name.

namespace partingest {

// Streams zip, tar, bzip2 or lz4 front to back with libarchive. That library passes over some
// damage, so this also proves that the data ended where it should.
class ArchiveReader final : public ByteStream {
 public:
  ArchiveReader(Window& in, Compression kind);

  // Zip and tar: moves to the next entry, once the current one has been read. False at the end.
  absl::StatusOr<bool> NextEntry();
  // The current entry's content, or all that bzip2 or lz4 holds. It ends only if its checksum held.
  absl::StatusOr<size_t> Read(std::span<char> out) override;

  // Of the current entry. The name is valid UTF-8.
  const std::string& name() const { return name_; }
  // Not a folder, a link, or one of the hidden files that archivers add.
  bool is_data() const { return is_data_; }
  std::string_view kind_name() const;

 private:
  absl::Status Open();
  // False at the end of one archive, which another may follow.
  absl::StatusOr<bool> ReadHeader();
  absl::Status Close();
  absl::Status SkipZipDirectory();
  // Moves the window past what the library has taken.
  void CatchUp();
  absl::Status Failure() const;

  Window& in_;
  const Compression kind_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  // Counted from the start of the open archive: the bytes that the library has been shown, and
  // those that the window has passed.
  int64_t shown_ = 0;
  int64_t passed_ = 0;
  bool ran_out_ = false;
  int64_t entries_ = 0;
  std::string name_;
  bool is_data_ = false;
};

}  // namespace partingest
