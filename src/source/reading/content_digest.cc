#include "source/reading/content_digest.h"

#include <isa-l/crc64.h>

#include <algorithm>
#include <iterator>

namespace partingest {
namespace {

// Polynomials are written as the CRC writes them, with the constant term in the top bit.
constexpr uint64_t kPolynomialOne = uint64_t{1} << 63;
constexpr uint64_t kEcmaPolynomial = 0xc96c5795d7870f42;

uint64_t MultiplyModulo(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  for (; a != 0; a <<= 1) {
    if ((a & kPolynomialOne) != 0) product ^= b;
    b = (b >> 1) ^ ((b & 1) * kEcmaPolynomial);
  }
  return product;
}

// The CRC of two texts in a row.
uint64_t JoinCrcs(uint64_t first, uint64_t second, uint64_t second_size) {
  for (uint64_t shift = kPolynomialOne >> 8; second_size != 0 && first != 0; second_size >>= 1) {
    if ((second_size & 1) != 0) first = MultiplyModulo(first, shift);
    shift = MultiplyModulo(shift, shift);
  }
  return first ^ second;
}

}  // namespace

void ContentDigest::Add(uint64_t offset, std::string_view bytes) {
  const uint64_t end = offset + bytes.size();
  for (uint64_t at = offset; at < end;) {
    const auto next = pieces_.upper_bound(at);
    const bool joins = next != pieces_.begin() && std::prev(next)->second.end >= at;
    Piece& piece = joins ? std::prev(next)->second : pieces_[at] = {.end = at};
    const uint64_t until = next == pieces_.end() ? end : std::min(end, next->first);
    if (piece.end < until) {
      const auto* fresh = reinterpret_cast<const unsigned char*>(&bytes[piece.end - offset]);
      piece = {.end = until, .crc = crc64_ecma_refl(piece.crc, fresh, until - piece.end)};
    }
    at = until;
  }
}

ContentDigest::Gap ContentDigest::FirstGap(uint64_t size) const {
  uint64_t reached = 0;
  for (const auto& [begin, piece] : pieces_) {
    if (begin > reached) return {.begin = reached, .end = begin};
    reached = piece.end;
  }
  return {.begin = reached, .end = size};
}

uint64_t ContentDigest::value() const {
  uint64_t crc = 0;
  for (const auto& [begin, piece] : pieces_) crc = JoinCrcs(crc, piece.crc, piece.end - begin);
  return std::max<uint64_t>(crc, 1);
}

}  // namespace partingest
