#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace partingest::lake {

// The hashes of a change's ids. Most rows have no rival, and it keeps those out of the Contest. It
// seldom suspects another row, until it has more than fit its memory; then it suspects all.
class IdSieve {
 public:
  explicit IdSieve(size_t memory) : most_(memory / 32) {}

  // For each incoming row, in order.
  void Add(uint64_t hash) {
    if (overflowed_) return;
    hashes_.push_back(hash);
    overflowed_ = hashes_.size() > most_;
    if (overflowed_) hashes_ = std::vector<uint64_t>();
  }

  // Call it once, between Add and the rest.
  void Seal() {
    slots_ = std::vector<std::atomic<uint32_t>>(std::bit_ceil((2 * hashes_.size()) + 4096));
    screen_.resize(slots_.size() / 8);
    for (size_t i = 0; i < hashes_.size(); ++i) {
      Prefetch(i);
      const uint64_t hash = hashes_[i];
      std::atomic<uint32_t>& slot = slots_[Find(hash)];
      if (slot.load(kRelaxed) == 0) {
        slot.store(Print(hash), kRelaxed);
        ScreenWord(hash) |= ScreenBits(hash);
      } else {
        SetChallenged(slot, hash);
      }
    }
  }

  // Whether an incoming row may have this id, and so a rival. Several threads may call it.
  bool Challenge(uint64_t hash) {
    if (overflowed_) return true;
    if ((~ScreenWord(hash) & ScreenBits(hash)) != 0) return false;
    std::atomic<uint32_t>& slot = slots_[Find(hash)];
    if (slot.load(kRelaxed) == 0) return false;
    SetChallenged(slot, hash);
    return true;
  }

  bool AnyHasRival() const { return overflowed_ || any_challenged_; }
  bool HasRival(size_t position) const {
    if (overflowed_) return true;
    Prefetch(position);
    return (slots_[Find(hashes_[position])].load(kRelaxed) & kChallenged) != 0;
  }

 private:
  static constexpr uint32_t kChallenged = 1;
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  static uint32_t Print(uint64_t hash) {
    return (static_cast<uint32_t>(hash >> 32) | 2) & ~kChallenged;
  }

  void SetChallenged(std::atomic<uint32_t>& slot, uint64_t hash) {
    slot.store(Print(hash) | kChallenged, kRelaxed);
    any_challenged_.store(true, kRelaxed);
  }

  // Fetches the slot of a row that comes soon after this one.
  void Prefetch(size_t position) const {
    if (position + 16 >= hashes_.size()) return;
    __builtin_prefetch(&slots_[hashes_[position + 16] & (slots_.size() - 1)]);
  }

  uint64_t& ScreenWord(uint64_t hash) { return screen_[hash & (screen_.size() - 1)]; }
  static uint64_t ScreenBits(uint64_t hash) {
    return (uint64_t{1} << (hash >> 58)) | (uint64_t{1} << ((hash >> 52) & 63));
  }

  // Its slot, or the empty one that it would take.
  size_t Find(uint64_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
      const uint32_t held = slots_[slot].load(kRelaxed);
      if (held == 0 || (held & ~kChallenged) == Print(hash)) return slot;
    }
  }

  size_t most_;
  bool overflowed_ = false;
  std::atomic<bool> any_challenged_ = false;
  std::vector<uint64_t> hashes_;
  std::vector<std::atomic<uint32_t>> slots_;
  // A Bloom filter before the slots, small enough for the processor's cache.
  std::vector<uint64_t> screen_;
};

}  // namespace partingest::lake
