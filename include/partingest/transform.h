#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace partingest {

// Reshapes records in ways that the settings cannot. It comes after RecordOptions::path, and before
// filters, hashes and types. Its methods are pure and thread-safe.
class Transform {
 public:
  virtual ~Transform() = default;

  // Change it whenever Apply's results change. Failed objects are then read again.
  virtual std::string Version() const = 0;

  // Passes any number of records to `emit`. Each is a JSON object, like `record`; a row of CSV
  // comes as one whose values are strings or null. With none, the record counts as filtered. After
  // an error it is a reject, and what was emitted for it is dropped.
  virtual absl::Status Apply(std::string_view record,
                             absl::FunctionRef<void(std::string_view)> emit) const = 0;
};

}  // namespace partingest
