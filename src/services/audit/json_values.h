#pragma once

// JSON by what it means rather than how it is spelled.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace partingest {

// Equal for texts that differ only in spacing, escapes, the order of fields and the notation of
// numbers, whose digits never pass through a double. None if `json` is not valid.
std::optional<std::string> CanonicalJson(std::string_view json);

// An object's fields, with canonical values. None if `json` is no valid object.
std::optional<std::map<std::string, std::string>> CanonicalFields(std::string_view json);

// The elements of an array as text, strings without their quotes. None unless it is a flat array.
std::optional<std::vector<std::string>> ArrayElements(std::string_view json);

}  // namespace partingest
