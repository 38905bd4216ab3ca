#pragma once

// Reading a file whose schema numbers its fields, as Iceberg's do.

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace partingest::avro {

// A boolean, an integer, a string or bytes, with the id of the nearest field around it.
struct Leaf {
  int64_t id = -1;
  int64_t integer = 0;
  std::string_view bytes;
};

// Calls `start` before each record of a container file, and `visit` for each of its leaves, in
// order. Nulls and other types are passed over.
absl::Status ReadFieldsById(std::string_view file, absl::FunctionRef<void()> start,
                            absl::FunctionRef<void(const Leaf&)> visit);

}  // namespace partingest::avro
