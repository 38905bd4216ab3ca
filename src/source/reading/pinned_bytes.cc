#include "source/reading/pinned_bytes.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "base/status.h"

namespace partingest {

PinnedBytes::PinnedBytes(const VersionReader& object, std::string head, size_t range,
                         ThreadPool& io)
    : object_(object),
      range_(range),
      io_(io),
      current_(std::move(head)),
      position_(current_.size()) {
  digest_.Add(0, current_);
}

PinnedBytes::~PinnedBytes() {
  if (ahead_read_.valid()) ahead_read_.wait();
}

void PinnedBytes::ReadAhead() {
  ahead_.resize(std::min<uint64_t>(range_, object_.size() - position_));
  auto done = std::make_shared<std::promise<absl::Status>>();
  ahead_read_ = done->get_future();
  // A decoder will wait for this, so it goes before any object's head.
  io_.Post(std::numeric_limits<int64_t>::min(),
           [this, done, offset = position_] { done->set_value(object_.Read(offset, ahead_)); });
}

absl::StatusOr<std::string_view> PinnedBytes::Next() {
  if (!error_.ok()) return error_;
  if (!std::exchange(head_taken_, true)) return std::string_view(current_);
  if (position_ == object_.size()) return std::string_view();
  // Not before now: a format that is read by range takes the head only to be recognised.
  if (!ahead_read_.valid()) ReadAhead();
  error_ = ahead_read_.get();
  if (!error_.ok()) return error_;
  current_.swap(ahead_);
  digest_.Add(position_, current_);
  position_ += current_.size();
  if (position_ < object_.size()) ReadAhead();
  return std::string_view(current_);
}

absl::Status PinnedBytes::ReadAt(uint64_t offset, std::span<char> out) {
  if (out.empty()) return absl::OkStatus();
  const uint64_t held = position_ - current_.size();
  if (offset >= held && offset + out.size() <= position_) {
    current_.copy(out.data(), out.size(), offset - held);
    return absl::OkStatus();
  }
  error_.Update(object_.Read(offset, out));
  if (error_.ok()) digest_.Add(offset, {out.data(), out.size()});
  return error_;
}

absl::StatusOr<uint64_t> PinnedBytes::FinishDigest() {
  // Small gaps tend to come in numbers, so one request takes in several.
  constexpr uint64_t kLeastRequest = uint64_t{64} << 10;
  std::string rest;
  while (true) {
    const auto [begin, end] = digest_.FirstGap(object_.size());
    if (begin == end) return digest_.value();
    rest.resize(
        std::min({std::max(end - begin, kLeastRequest), uint64_t{range_}, object_.size() - begin}));
    PARTINGEST_RETURN_IF_ERROR(ReadAt(begin, rest));
  }
}

}  // namespace partingest
