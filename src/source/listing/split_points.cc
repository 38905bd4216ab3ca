#include "source/listing/split_points.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"

namespace partingest {
namespace {

// Finding a piece's end wastes up to a page.
constexpr size_t kPagesInAPiece = 5;

size_t SharedLength(std::string_view a, std::string_view b) {
  return static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

// In order, the letters and digits at which neighbouring keys first differ. Only ASCII, so that a
// cut never falls inside a UTF-8 character.
std::string VaryingCharacters(std::span<const ObjectInfo> page) {
  std::array<bool, 256> varies{};
  for (size_t i = 1; i < page.size(); ++i) {
    const size_t shared = SharedLength(page[i - 1].key, page[i].key);
    varies[static_cast<unsigned char>(page[i - 1].key[shared])] = true;
    varies[static_cast<unsigned char>(page[i].key[shared])] = true;
  }
  std::string characters;
  for (size_t c = 0; c < varies.size(); ++c) {
    if (varies[c] && absl::ascii_isalnum(static_cast<unsigned char>(c)))
      characters += static_cast<char>(c);
  }
  return characters;
}

}  // namespace

std::vector<std::string> SplitPoints(std::span<const ObjectInfo> page, std::string_view prefix,
                                     std::string_view until, size_t most) {
  std::vector<std::string> points;
  if (page.size() < 2) return points;
  const std::string& first = page.front().key;
  const std::string& last = page.back().key;
  const std::string digits = VaryingCharacters(page);
  const size_t shared = SharedLength(first, last);
  // How many digits the page runs over at its first varying place, times the pages wanted in a
  // piece.
  const size_t from = digits.find(first[shared]);
  const size_t to = digits.find(last[shared]);
  size_t step =
      kPagesInAPiece * (from <= to && to != std::string::npos ? to - from + 1 : digits.size());
  for (size_t end = shared + 1; end > prefix.size(); --end) {
    const size_t place = end - 1;
    const size_t digit = digits.find(last[place]);
    if (digit == std::string::npos) continue;

    for (size_t next = digit + step; next < digits.size(); next += step) {
      std::string point = last.substr(0, place) + digits[next];
      if (points.size() == most || (!until.empty() && point >= until)) return points;
      points.push_back(std::move(point));
    }
    step = (step + digits.size() - 1) / digits.size();
  }
  return points;
}

}  // namespace partingest
