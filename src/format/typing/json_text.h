#pragma once

// Takes apart JSON text that is known to be valid.

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "format/typing/field_map.h"
#include "format/typing/json_parser.h"

namespace partingest {

// Stops at the first error.
absl::Status ForEachElement(std::string_view array,
                            absl::FunctionRef<absl::Status(std::string_view)> visit);

// Visits the members of an object or the elements of an array that `slot` has a slot for.
void ForEachSlot(std::string_view json, const Slot& slot,
                 absl::FunctionRef<void(Slot& below, std::string_view value)> visit);

// The text of a string that is written with its quotes and escapes.
std::string UnquoteJson(std::string_view string);

// Finds the object or array that a string or a cell of CSV holds.
class HeldJson {
 public:
  explicit HeldJson(const PipelineOptions& options)
      : lenient_(options.records.json.lenient), parser_(options.limits) {}

  // False if `text` is none.
  bool Read(std::string_view text, std::string& json);

 private:
  bool lenient_;
  JsonParser parser_;
};

// Appends the value of `slot` without what is omitted below it, in every element of its arrays and
// within its strings. An omitted element becomes null, so that the others keep their places.
void AppendWithoutOmitted(std::string_view json, const Slot& slot, HeldJson& held,
                          std::string& out);

}  // namespace partingest
