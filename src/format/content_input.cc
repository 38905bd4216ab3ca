#include "format/content_input.h"

#include "base/status.h"
#include "fmt/format.h"

namespace partingest {

absl::StatusOr<size_t> StoredStream::Read(std::span<char> out) {
  if (piece_.empty()) {
    const absl::StatusOr<std::string_view> next = bytes_.Next();
    failed_ = !next.ok();
    PARTINGEST_ASSIGN_OR_RETURN(piece_, next);
  }
  const size_t size = piece_.copy(out.data(), out.size());
  piece_.remove_prefix(size);
  bytes_read_ += size;
  return size;
}

absl::Status CheckExpansion(uint64_t inflated, uint64_t stored, int limit) {
  constexpr uint64_t kAlwaysAllowed = uint64_t{64} << 20;
  if (inflated <= kAlwaysAllowed || inflated / limit <= stored) return absl::OkStatus();
  return absl::DataLossError(fmt::format(
      "it inflates to over {} times its stored size, more than limits.expansion allows", limit));
}

absl::StatusOr<size_t> LimitedStream::Read(std::span<char> out) {
  PARTINGEST_ASSIGN_OR_RETURN(const size_t size, inflating_.Read(out));
  expansion_.inflated += size;
  PARTINGEST_RETURN_IF_ERROR(
      CheckExpansion(expansion_.inflated, expansion_.stored.bytes_read(), expansion_.limit));
  return size;
}

absl::StatusOr<size_t> ContentInput::Read(std::span<char> out) {
  if (out.empty()) return 0;
  return content_.Read(out);
}

absl::StatusOr<uint64_t> ContentInput::Size() {
  if (stored_ != nullptr) return stored_->size();
  if (!copy_) {
    PARTINGEST_ASSIGN_OR_RETURN(copy_, TempFile::Create(temp_dir_));
  }
  while (content_.Has(1)) {
    PARTINGEST_RETURN_IF_ERROR(copy_->Append(content_.view()).status());
    content_.Skip(content_.view().size());
  }
  PARTINGEST_RETURN_IF_ERROR(content_.status());
  return copy_->size();
}

absl::Status ContentInput::ReadAt(uint64_t offset, std::span<char> out) {
  PARTINGEST_ASSIGN_OR_RETURN(const uint64_t size, Size());
  if (offset > size || out.size() > size - offset) {
    return absl::DataLossError("the content is truncated: it refers to bytes beyond its end");
  }
  if (out.empty()) return absl::OkStatus();
  return stored_ != nullptr ? stored_->ReadAt(offset, out) : copy_->ReadAt(offset, out);
}

}  // namespace partingest
