#include "base/digest.h"

#include <string>

#include "gtest/gtest.h"

namespace partingest {
namespace {

// The values are those of FIPS 180 and RFC 4231.
TEST(TextHasher, GivesThePublishedHashes) {
  EXPECT_EQ(TextHasher().HexOf("abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  TextHasher keyed("Jefe");
  keyed.HexOf("an earlier text");
  EXPECT_EQ(keyed.HexOf("what do ya want for nothing?"),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_EQ(TextHasher(std::string(131, '\xAA'))
                .HexOf("Test Using Larger Than Block-Size Key - Hash Key First"),
            "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
}

}  // namespace
}  // namespace partingest
