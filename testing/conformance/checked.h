#pragma once

#include <utility>

#include "absl/status/statusor.h"
#include "conformance/test_macros.h"

namespace partingest::testing {

// The value, or a failed test and an empty value.
template <typename T>
T Checked(absl::StatusOr<T> result) {
  EXPECT_OK(result);
  return result.ok() ? *std::move(result) : T();
}

}  // namespace partingest::testing
