#include "source/reading/ranged_bytes.h"

#include <algorithm>

#include "base/status.h"

namespace partingest {

absl::StatusOr<std::string_view> RangedBytes::Next() {
  PARTINGEST_RETURN_IF_ERROR(error_);
  if (position_ == object_.size()) return std::string_view();
  current_.resize(std::min<uint64_t>(range_, object_.size() - position_));
  error_ = position_ == 0 && !digest_ ? object_.ReadHead(current_, *limits_)
                                      : object_.Read(position_, current_);
  PARTINGEST_RETURN_IF_ERROR(error_);
  position_ += current_.size();
  if (digest_) digest_->Add(current_);
  return std::string_view(current_);
}

absl::Status RangedBytes::ReadAt(uint64_t offset, std::span<char> out) {
  if (out.empty() || !error_.ok()) return error_;
  const uint64_t held = position_ - current_.size();
  if (offset >= held && offset + out.size() <= position_) {
    current_.copy(out.data(), out.size(), offset - held);
  } else {
    error_ = object_.Read(offset, out);
  }
  return error_;
}

absl::StatusOr<std::string> RangedBytes::Checksum() {
  while (position_ < object_.size()) PARTINGEST_RETURN_IF_ERROR(Next().status());
  return digest_->Finish();
}

}  // namespace partingest
