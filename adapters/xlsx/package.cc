#include "package.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::xlsx {

absl::Status Unreadable(std::string_view reason) {
  return absl::DataLossError(fmt::format("cannot read the workbook: {}", reason));
}

Package::Package(Input& input, uint64_t size, const Limits& limits)
    : input_(input),
      size_(static_cast<int64_t>(size)),
      allowance_(std::max(size_ * limits.expansion, int64_t{64} << 20)),
      block_(size_t{64} << 10),
      archive_(nullptr, archive_read_free) {}

int64_t Package::Fetch(const void** block) {
  // The library holds the whole directory.
  constexpr int64_t kLargestDirectory = int64_t{8} << 20;
  const int64_t size = std::clamp<int64_t>(size_ - position_, 0, std::ssize(block_));
  if (directory_bytes_ >= 0) directory_bytes_ += size;
  if (directory_bytes_ > kLargestDirectory) error_ = Unreadable("it has too many parts");
  if (size > 0) error_.Update(input_.ReadAt(position_, std::span(block_).first(size)));
  position_ += size;
  *block = block_.data();
  return error_.ok() ? size : ARCHIVE_FATAL;
}

int64_t Package::Seek(int64_t offset, int whence) {
  const int64_t base = whence == SEEK_SET ? 0 : (whence == SEEK_CUR ? position_ : size_);
  position_ = base + std::clamp(offset, -base, size_ - base);
  return position_;
}

absl::Status Package::Failure() const {
  PARTINGEST_RETURN_IF_ERROR(error_);
  const char* const detail = archive_error_string(archive_.get());
  return Unreadable("its zip data is truncated or corrupt: " +
                    absl::CHexEscape(detail != nullptr ? detail : ""));
}

absl::Status Package::Open(const std::string& part) {
  archive_.reset(archive_read_new());
  archive* const zip = archive_.get();
  position_ = directory_bytes_ = 0;
  archive_read_support_format_zip_seekable(zip);
  archive_read_set_seek_callback(zip, [](archive*, void* self, la_int64_t offset, int whence) {
    return la_int64_t{static_cast<Package*>(self)->Seek(offset, whence)};
  });
  const auto fetch = [](archive*, void* self, const void** block) {
    return la_ssize_t{static_cast<Package*>(self)->Fetch(block)};
  };
  if (archive_read_open(zip, this, nullptr, fetch, nullptr) != ARCHIVE_OK) return Failure();
  for (archive_entry* entry = nullptr;; directory_bytes_ = -1) {
    const int result = archive_read_next_header(zip, &entry);
    if (result == ARCHIVE_EOF) return Unreadable("it lacks " + absl::CHexEscape(part));
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return Failure();
    const char* const name = archive_entry_pathname(entry);
    if (name != nullptr && absl::EqualsIgnoreCase(absl::StrReplaceAll(name, {{"\\", "/"}}), part)) {
      break;
    }
  }
  directory_bytes_ = -1;
  const std::string_view method = archive_format_name(zip);
  if (method.ends_with("(deflation)") || method.ends_with("(uncompressed)"))
    return absl::OkStatus();
  return Unreadable("a part is compressed by another method than deflate");
}

absl::StatusOr<size_t> Package::Read(std::span<char> out) {
  const la_ssize_t size = archive_read_data(archive_.get(), out.data(), out.size());
  if (size < 0) return Failure();
  allowance_ -= size;
  if (allowance_ < 0) return Unreadable("it inflates to more than limits.expansion allows");
  return static_cast<size_t>(size);
}

}  // namespace partingest::xlsx
