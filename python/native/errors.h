#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace partingest::python {

// Carries a status to the edge of the module, where it becomes a partingest.Error.
struct StatusError : std::runtime_error {
  explicit StatusError(absl::Status error)
      : std::runtime_error(std::string(error.message())), status(std::move(error)) {}

  absl::Status status;
};

inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) throw StatusError(status);
}

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

}  // namespace partingest::python
