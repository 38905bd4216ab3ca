#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace partingest {

// The CRC-64 of an object's bytes, which may come in any order and more than once, as they do when
// a format is read by ranges. It is stored in ledgers, so it must never change.
class ContentDigest {
 public:
  void Add(uint64_t offset, std::string_view bytes);

  // Where the first byte that has not come lies, and the next one after it that has.
  struct Gap {
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  Gap FirstGap(uint64_t size) const;

  // Once there is no gap. Never zero.
  uint64_t value() const;

 private:
  struct Piece {
    uint64_t end = 0;
    uint64_t crc = 0;
  };

  // By where they begin. They do not overlap.
  std::map<uint64_t, Piece> pieces_;
};

}  // namespace partingest
