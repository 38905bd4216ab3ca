#pragma once

// Most names and values are a few bytes, for which calling memcmp or memcpy costs more than the
// work. These read a short text as its first and its last word, which may overlap.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace partingest {

template <typename Word>
Word LoadWord(std::string_view text, size_t at) {
  Word word = 0;
  std::memcpy(&word, text.data() + at, sizeof word);
  return word;
}

inline bool SameText(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&]<typename Word>(Word) {
    const size_t last = size - sizeof(Word);
    return LoadWord<Word>(a, 0) == LoadWord<Word>(b, 0) &&
           LoadWord<Word>(a, last) == LoadWord<Word>(b, last);
  };
  if (size < 2 || size > 16) return a == b;
  if (size >= 8) return same_ends(uint64_t{});
  return size >= 4 ? same_ends(uint32_t{}) : same_ends(uint16_t{});
}

inline void CopyText(std::string_view text, char* out) {
  const size_t size = text.size();
  const auto copy_ends = [&](size_t width) {
    std::memcpy(out, text.data(), width);
    std::memcpy(out + size - width, text.data() + size - width, width);
  };
  if (size < 2 || size > 16) return void(text.copy(out, size));
  if (size >= 8) return copy_ends(8);
  size >= 4 ? copy_ends(4) : copy_ends(2);
}

}  // namespace partingest
