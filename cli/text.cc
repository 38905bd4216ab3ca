#include "cli/text.h"

#include <algorithm>
#include <array>
#include <bit>

#include "fmt/format.h"
#include "nlohmann/json.hpp"

namespace partingest::cli {
namespace {

struct Character {
  uint32_t code = 0;
  // In bytes; 0 if the text does not start with a valid character.
  size_t size = 0;
};

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  uint32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!IsContinuation(byte)) return {};
    code = code << 6 | (static_cast<uint8_t>(byte) & 0x3F);
  }
  constexpr std::array<uint32_t, 3> kSmallest = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kSmallest[size - 2] || code > 0x10FFFF || surrogate) return {};
  return {code, size};
}

bool IsControl(uint32_t code) {
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders;
}

std::string EscapeControl(uint32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    if (character.size == 0) {
      printable += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    } else if (IsControl(character.code)) {
      printable += EscapeControl(character.code);
    } else {
      printable += text.substr(0, character.size);
    }
    text.remove_prefix(std::max<size_t>(character.size, 1));
  }
  return printable;
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const size_t size = FirstCharacter(text).size;
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

size_t Width(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, IsContinuation));
}

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array<std::string_view, 5> kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

std::string FormatElapsed(absl::Duration elapsed) {
  if (elapsed < absl::Seconds(1)) return fmt::format("{} ms", absl::ToInt64Milliseconds(elapsed));
  if (elapsed < absl::Minutes(1)) return fmt::format("{:.1f} s", absl::ToDoubleSeconds(elapsed));
  return absl::FormatDuration(absl::Trunc(elapsed, absl::Seconds(1)));
}

std::string FormatInstant(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

}  // namespace partingest::cli
