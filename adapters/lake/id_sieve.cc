#include "id_sieve.h"

#include <algorithm>
#include <bit>

namespace partingest::lake {

void IdSieve::MoveToFilters() {
  if (!overflowed()) {
    seen_.resize(std::bit_floor(std::max<size_t>(memory_ / 32, 1)));
    challenged_ = std::vector<std::atomic<uint64_t>>(seen_.size());
  }
  const size_t mask = seen_.size() - 1;
  for (size_t i = 0; i < hashes_.size(); ++i) {
    __builtin_prefetch(&seen_[HashAhead(i) & mask]);
    if (!Challenge(hashes_[i])) seen_[hashes_[i] & mask] |= BitsOf(hashes_[i]);
  }
  hashes_.clear();
}

void IdSieve::Seal() {
  if (overflowed()) {
    MoveToFilters();
    hashes_.shrink_to_fit();
    return;
  }
  slots_ = std::vector<std::atomic<uint32_t>>(std::bit_ceil((2 * hashes_.size()) + 4096));
  seen_.resize(slots_.size() / 8);
  for (size_t i = 0; i < hashes_.size(); ++i) {
    __builtin_prefetch(&slots_[HashAhead(i) & (slots_.size() - 1)]);
    const uint64_t hash = hashes_[i];
    // Two hashes can share a slot, and each must pass the filter.
    seen_[hash & (seen_.size() - 1)] |= BitsOf(hash);
    if (std::atomic<uint32_t>& slot = slots_[Find(hash)]; slot.load(kRelaxed) == 0) {
      slot.store(Print(hash), kRelaxed);
    } else {
      Challenge(hash);
    }
  }
}

}  // namespace partingest::lake
