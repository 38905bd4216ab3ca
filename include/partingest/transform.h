#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace partingest {

// Your own code for reshaping records, where the settings are not enough. It runs after
// RecordOptions::path is applied, and before filters, hashes and types. Its methods must be
// thread-safe, and must always give the same result for the same input.
class Transform {
 public:
  virtual ~Transform() = default;

  // Change it whenever Apply's results change. Failed objects are then read again.
  virtual std::string Version() const = 0;

  // Turns one record into any number, by passing each to `emit`. `record` and the results are JSON
  // objects; a row of CSV arrives as an object whose values are strings or null. If nothing is
  // emitted, the record counts as filtered. If this returns an error, the record is a reject, and
  // anything emitted for it is dropped.
  virtual absl::Status Apply(std::string_view record,
                             absl::FunctionRef<void(std::string_view)> emit) const = 0;
};

}  // namespace partingest
