#include "format/compression/inflater.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstdint>

namespace partingest {

Inflater::Inflater(Window& in) : in_(in), state_(std::make_unique_for_overwrite<inflate_state>()) {}

Inflater::~Inflater() = default;

void Inflater::Start() {
  isal_inflate_init(state_.get());
  held_ = 0;
}

absl::StatusOr<size_t> Inflater::Read(std::span<char> out) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  const auto room = static_cast<uint32_t>(std::min(out.size(), kMostAtOnce));
  state_->next_out = reinterpret_cast<uint8_t*>(out.data());
  state_->avail_out = room;
  while (state_->avail_out == room && state_->block_state != ISAL_BLOCK_FINISH) {
    const bool more = in_.Has(held_ + 1);
    const std::string_view input = in_.view().substr(0, kMostAtOnce);
    state_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data())) + held_;
    state_->avail_in = static_cast<uint32_t>(input.size() - held_);
    if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) {
      return in_.Damaged("the gzip data is corrupt");
    }
    const size_t taken = input.size() - state_->avail_in;
    held_ = std::min(taken, static_cast<size_t>(std::max(state_->read_in_length, 0) / 8));
    in_.Skip(taken - held_);
    if (!more && state_->avail_out == room && state_->block_state != ISAL_BLOCK_FINISH) {
      return in_.Damaged("the gzip data is truncated");
    }
  }
  return room - state_->avail_out;
}

}  // namespace partingest
