#include "format/compression/byte_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"

namespace partingest {

absl::StatusOr<size_t> Window::Read(std::span<char> out) {
  size_t size = view().copy(out.data(), out.size());
  Skip(size);
  if (size == 0) size = ReadSource(out);
  if (size == 0 && !status_.ok()) return status_;
  return size;
}

absl::Status Window::Damaged(std::string_view message) const {
  return status_.ok() ? absl::DataLossError(internal::ToAbsl(message)) : status_;
}

bool Window::Fill(size_t size) {
  while (end_ - begin_ < size && !ended_) {
    if (end_ == capacity_ || begin_ == end_) MakeRoom();
    end_ += ReadSource({buffer_.get() + end_, capacity_ - end_});
  }
  return end_ - begin_ >= size;
}

void Window::MakeRoom() {
  // Large enough that inflating is not slowed by its calls, small enough to stay in the cache.
  constexpr size_t kUsualCapacity = size_t{256} << 10;
  // Until it has been filled once. A tiny object would spend more on getting memory than on
  // reading.
  constexpr size_t kFirstCapacity = size_t{4} << 10;
  const size_t least = capacity_ > 0 && end_ == capacity_ ? kUsualCapacity : kFirstCapacity;
  const std::string_view held = view();
  const size_t needed = std::max(least, held.size() + (held.size() / 2));
  if (needed > capacity_) {
    auto larger = std::make_unique_for_overwrite<char[]>(needed);
    held.copy(larger.get(), held.size());
    buffer_ = std::move(larger);
    capacity_ = needed;
  } else {
    std::memmove(buffer_.get(), buffer_.get() + begin_, held.size());
  }
  begin_ = 0;
  end_ = held.size();
}

size_t Window::ReadSource(std::span<char> out) {
  if (ended_) return 0;
  const absl::StatusOr<size_t> size = source_.Read(out);
  status_ = size.status();
  ended_ = size.value_or(0) == 0;
  return size.value_or(0);
}

}  // namespace partingest
