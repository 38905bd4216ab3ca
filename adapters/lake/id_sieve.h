#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace partingest::lake {

// The hashes of the incoming ids. Most rows have no rival, and it keeps those out of the Contest.
// While the hashes fit its memory it hardly ever suspects another row. Beyond that it keeps only
// Bloom filters, and suspects more and more.
class IdSieve {
 public:
  explicit IdSieve(size_t memory) : memory_(memory) {}

  // For each incoming row, in order.
  void Add(uint64_t hash) {
    hashes_.push_back(hash);
    if (hashes_.size() > memory_ / 32) MoveToFilters();
  }

  // Call it once, between Add and the rest.
  void Seal();

  // Whether an incoming row may have this id, and so a rival. Several threads may call it.
  bool Challenge(uint64_t hash) {
    const size_t word = hash & (seen_.size() - 1);
    if ((~seen_[word] & BitsOf(hash)) != 0) return false;
    if (overflowed()) {
      challenged_[word].fetch_or(BitsOf(hash), kRelaxed);
    } else if (std::atomic<uint32_t>& slot = slots_[Find(hash)]; slot.load(kRelaxed) != 0) {
      slot.store(Print(hash) | kChallenged, kRelaxed);
    } else {
      return false;
    }
    any_challenged_.store(true, kRelaxed);
    return true;
  }

  bool AnyHasRival() const { return any_challenged_; }

  // `hash()` gives that of the row at `position`, if it is needed again.
  template <typename Hash>
  bool HasRival(size_t position, Hash hash) const {
    if (overflowed()) {
      const uint64_t again = hash();
      return (~challenged_[again & (seen_.size() - 1)].load(kRelaxed) & BitsOf(again)) == 0;
    }
    __builtin_prefetch(&slots_[HashAhead(position) & (slots_.size() - 1)]);
    return (slots_[Find(hashes_[position])].load(kRelaxed) & kChallenged) != 0;
  }

 private:
  static constexpr uint32_t kChallenged = 1;
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  static uint32_t Print(uint64_t hash) {
    return (static_cast<uint32_t>(hash >> 32) | 2) & ~kChallenged;
  }

  // In one word of a filter.
  static uint64_t BitsOf(uint64_t hash) {
    return (uint64_t{1} << (hash >> 58)) | (uint64_t{1} << ((hash >> 52) & 63)) |
           (uint64_t{1} << ((hash >> 46) & 63));
  }

  bool overflowed() const { return !challenged_.empty(); }
  void MoveToFilters();

  // That of a row which comes soon after this one, to fetch its memory early.
  uint64_t HashAhead(size_t position) const {
    return position + 16 < hashes_.size() ? hashes_[position + 16] : 0;
  }

  // Its slot, or the empty one that it would take.
  size_t Find(uint64_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
      const uint32_t held = slots_[slot].load(kRelaxed);
      if (held == 0 || (held & ~kChallenged) == Print(hash)) return slot;
    }
  }

  size_t memory_;
  std::atomic<bool> any_challenged_ = false;
  std::vector<uint64_t> hashes_;
  // A Bloom filter of the incoming ids. Before the slots, it is small enough for the processor's
  // cache.
  std::vector<uint64_t> seen_;
  // Either a hash table of them, or a second filter of those that have a rival.
  std::vector<std::atomic<uint32_t>> slots_;
  std::vector<std::atomic<uint64_t>> challenged_;
};

}  // namespace partingest::lake
