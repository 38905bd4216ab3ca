#pragma once

// A hash that is the same in every build and on every machine, so it can be stored.

#include <cstdint>
#include <string>
#include <string_view>

namespace partingest::internal {

// 64-bit FNV-1a, as 16 hexadecimal digits.
inline std::string StableHashText(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  std::string text(16, '0');
  for (size_t i = text.size(); i > 0; --i, hash >>= 4) text[i - 1] = "0123456789abcdef"[hash & 15];
  return text;
}

}  // namespace partingest::internal
