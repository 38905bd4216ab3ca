#include "cells.h"

#include <arrow/util/utf8.h>

#include <algorithm>
#include <charconv>

#include "fmt/format.h"

namespace partingest::lake {
namespace {

constexpr std::string_view kByteEscape = "\xef\xbf\xbd";

}  // namespace

absl::int128 Unscaled(std::string_view decimal) {
  absl::int128 value = 0;
  for (const char c : decimal) {
    if (c >= '0') value = (value * 10) + (c - '0');
  }
  return decimal.starts_with('-') ? -value : value;
}

void AppendDecimal(absl::int128 unscaled, int scale, std::string& out) {
  const auto start = std::ssize(out);
  auto left = static_cast<absl::uint128>(unscaled);
  if (unscaled < 0) left = -left;
  for (int digits = 0; left != 0 || digits <= scale; ++digits, left /= 10) {
    if (digits == scale && scale > 0) out.push_back('.');
    out.push_back(static_cast<char>('0' + absl::Uint128Low64(left % 10)));
  }
  if (unscaled < 0) out.push_back('-');
  std::reverse(out.begin() + start, out.end());
}

void AppendBigEndian(absl::uint128 value, int size, std::string& out) {
  while (size-- > 0) out.push_back(static_cast<char>(absl::Uint128Low64(value >> (8 * size))));
}

std::string ToStoredText(std::string_view bytes) {
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(bytes) && bytes.find(kByteEscape) == bytes.npos &&
      bytes.find('\0') == bytes.npos) {
    return std::string(bytes);
  }
  std::string stored;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    stored +=
        byte == 0 || byte >= 0x80 ? fmt::format("{}{:02X}", kByteEscape, byte) : std::string(1, c);
  }
  return stored;
}

std::string_view FromStoredText(std::string_view stored, std::string& scratch) {
  constexpr size_t kEscaped = kByteEscape.size() + 2;
  if (stored.find(kByteEscape) == stored.npos) return stored;
  scratch.clear();
  while (!stored.empty()) {
    auto byte = static_cast<unsigned char>(stored.front());
    size_t size = 1;
    if (stored.size() >= kEscaped && stored.starts_with(kByteEscape)) {
      std::from_chars(&stored[kByteEscape.size()], stored.data() + kEscaped, byte, 16);
      size = kEscaped;
    }
    scratch.push_back(static_cast<char>(byte));
    stored.remove_prefix(size);
  }
  return scratch;
}

}  // namespace partingest::lake
