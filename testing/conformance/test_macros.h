#pragma once

// GoogleTest assertions on statuses, for the project's tests and conformance
// suites.

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "gtest/gtest.h"

namespace partingest::internal {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

inline ::testing::AssertionResult HasStatus(const absl::Status& status, absl::StatusCode code,
                                            std::string_view text = "") {
  if (status.code() == code && Message(status).find(text) != std::string_view::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "got " << status.ToString() << ", want "
                                       << absl::StatusCodeToString(code) << " " << text;
}

}  // namespace partingest::internal

#define PARTINGEST_HAS_STATUS(result, ...)                                    \
  ::partingest::internal::HasStatus(::partingest::internal::StatusOf(result), \
                                    absl::StatusCode::__VA_ARGS__)

#define ASSERT_OK(...) ASSERT_TRUE(PARTINGEST_HAS_STATUS((__VA_ARGS__), kOk))
#define EXPECT_OK(...) EXPECT_TRUE(PARTINGEST_HAS_STATUS((__VA_ARGS__), kOk))

// EXPECT_ERROR(Open(), kNotFound) or EXPECT_ERROR(Open(), kNotFound, "text in the message").
#define EXPECT_ERROR(result, ...) EXPECT_TRUE(PARTINGEST_HAS_STATUS(result, __VA_ARGS__))

#define ASSERT_OK_AND_ASSIGN(target, ...) \
  PARTINGEST_ASSERT_THROUGH(PARTINGEST_JOIN(macro_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` can be a declaration.
#define PARTINGEST_ASSERT_THROUGH(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  ASSERT_OK(result);                                   \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
