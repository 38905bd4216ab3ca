#pragma once

// What every LayoutPolicy must do, as a GoogleTest suite. Link partingest::conformance, and write:
//
//   namespace partingest::testing {
//   INSTANTIATE_TEST_SUITE_P(Mine, LayoutConformance,
//                            ::testing::Values(LayoutUnderTest{MyLayout(), KeysOfMine}));
//   }

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "absl/time/civil_time.h"
#include "gtest/gtest.h"
#include "partingest/layout_policy.h"

namespace partingest::testing {

struct LayoutUnderTest {
  // The policy to test. Its keys must have a date.
  std::shared_ptr<const LayoutPolicy> policy;
  // Keys that the producer would write in the period that starts at this hour, in UTC: at least one
  // for each account, tenant or the like. A key with more text at its end is still such a key.
  std::function<std::vector<std::string>(absl::CivilHour)> keys;

  friend std::ostream& operator<<(std::ostream& out, const LayoutUnderTest& subject) {
    return out << subject.policy->Identity();
  }
};

class LayoutConformance : public ::testing::TestWithParam<LayoutUnderTest> {};

namespace conformance_internal {

// Does nothing. An instantiation alone would not pull the tests out of a static library.
int LinkLayoutConformance();
inline const int kLayoutConformanceLinked = LinkLayoutConformance();

}  // namespace conformance_internal
}  // namespace partingest::testing
