#include "source/reading/content_digest.h"

#include <string_view>

#include "gtest/gtest.h"

namespace partingest {
namespace {

TEST(ContentDigestTest, IsTheSameInWhateverPiecesTheBytesCome) {
  constexpr std::string_view kText = "123456789";
  ContentDigest whole;
  whole.Add(0, kText);
  // The check value of CRC-64/XZ. Ledgers hold these.
  EXPECT_EQ(whole.value(), 0x995dc9bbdf1939fa);

  ContentDigest pieces;
  pieces.Add(7, kText.substr(7));
  pieces.Add(0, kText.substr(0, 2));
  EXPECT_EQ(pieces.FirstGap(kText.size()).begin, 2);
  EXPECT_EQ(pieces.FirstGap(kText.size()).end, 7);
  pieces.Add(4, kText.substr(4, 1));
  pieces.Add(1, kText.substr(1, 7));
  EXPECT_EQ(pieces.value(), whole.value());
}

}  // namespace
}  // namespace partingest
