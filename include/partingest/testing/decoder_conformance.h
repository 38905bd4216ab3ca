#pragma once

// What every format must do, as a GoogleTest suite. Link partingest::conformance, and write:
//
//   namespace partingest::testing {
//   INSTANTIATE_TEST_SUITE_P(Mine, DecoderConformance,
//                            ::testing::Values(FormatUnderTest{MyFormat(), EncodeMine}));
//   }

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "partingest/decoder.h"

namespace partingest::testing {

// Records whose fields are all text or null. Names are plain identifiers.
struct FlatRecords {
  std::vector<std::string> names;
  std::vector<std::vector<std::optional<std::string>>> rows;
};

struct FormatUnderTest {
  // A built-in format has a name alone.
  Format format;
  // The bytes of one file that holds the records, in order.
  std::function<std::string(const FlatRecords&)> encode;
  // False for a format, such as CSV, in which a file that was cut short can look whole.
  bool detects_truncation = true;

  friend std::ostream& operator<<(std::ostream& out, const FormatUnderTest& subject) {
    return out << subject.format.name;
  }
};

class DecoderConformance : public ::testing::TestWithParam<FormatUnderTest> {};

namespace conformance_internal {

// Does nothing. An instantiation alone would not pull the tests out of a static library.
int LinkDecoderConformance();
inline const int kDecoderConformanceLinked = LinkDecoderConformance();

}  // namespace conformance_internal
}  // namespace partingest::testing
