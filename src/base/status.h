#pragma once

// Helpers that the core and the bundled adapters share.

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#define PARTINGEST_RETURN_IF_ERROR(...) \
  PARTINGEST_RETURN_THROUGH(PARTINGEST_JOIN(macro_status_, __LINE__), __VA_ARGS__)

// PARTINGEST_ASSIGN_OR_RETURN(const int n, Count()) declares or assigns the value of a StatusOr.
#define PARTINGEST_ASSIGN_OR_RETURN(target, ...) \
  PARTINGEST_ASSIGN_THROUGH(PARTINGEST_JOIN(macro_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` can be a declaration.
#define PARTINGEST_RETURN_THROUGH(status, ...)                            \
  do {                                                                    \
    if (absl::Status status = (__VA_ARGS__); !status.ok()) return status; \
  } while (false)
#define PARTINGEST_ASSIGN_THROUGH(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define PARTINGEST_JOIN(a, b) PARTINGEST_JOIN_EXPANDED(a, b)
#define PARTINGEST_JOIN_EXPANDED(a, b) a##b

namespace partingest::internal {

// Some distributions build Abseil with a string_view of its own. These are the only conversions.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

inline std::string_view Message(const absl::Status& status) { return ToStd(status.message()); }

// The same code with the message "context: message". OK stays OK.
inline absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), std::string(context).append(": ").append(Message(status))};
}

}  // namespace partingest::internal
