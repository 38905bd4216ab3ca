#include "base/distinct_counter.h"

#include <string>

#include "gtest/gtest.h"

namespace partingest {
namespace {

TEST(DistinctCounter, IsExactWhenSmallAndCloseWhenLarge) {
  DistinctCounter counter;
  for (int i = 0; i < 1000; ++i) counter.Add(std::to_string(i % 400));
  EXPECT_EQ(counter.count(), 400);
  for (int i = 0; i < 450'000; ++i) counter.Add(std::to_string(i));
  EXPECT_NEAR(static_cast<double>(counter.count()), 450'000, 4500);
}

}  // namespace
}  // namespace partingest
