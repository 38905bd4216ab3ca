#pragma once

// Reading a table's metadata.

#include <cstdint>
#include <string>
#include <string_view>

#include "nlohmann/json.hpp"

namespace partingest::lake {

using Json = nlohmann::json;

// Other engines write it too, so a member that is absent or of another type is no exception:
// it reads as null, as empty or as `otherwise`.
const Json& Member(const Json& object, std::string_view name);
std::string TextIn(const Json& object, std::string_view name);
int64_t IntegerIn(const Json& object, std::string_view name, int64_t otherwise = 0);

std::string Dump(const Json& json);

}  // namespace partingest::lake
