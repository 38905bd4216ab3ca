#pragma once

// Takes apart JSON text that is known to be valid.

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "format/typing/field_map.h"

namespace partingest {

// Stops at the first error.
absl::Status ForEachElement(std::string_view array,
                            absl::FunctionRef<absl::Status(std::string_view)> visit);

// Appends the value of `slot` without what is omitted below it, in every element of its arrays.
void AppendWithoutOmitted(std::string_view json, const Slot& slot, std::string& out);

}  // namespace partingest
