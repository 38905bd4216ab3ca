#pragma once

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

namespace partingest::internal {

// Replaces each %XX by its byte. Any other '%' stands for itself.
inline std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%' && i + 2 < text.size()) {
      const char* const digits = &text[i + 1];
      unsigned char value = 0;
      if (std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2) {
        byte = value;
        i += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace partingest::internal
