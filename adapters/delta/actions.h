#pragma once

// The entries of the log. An action is a JSON object with one member, which names its kind.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lake/store_io.h"
#include "lake/stored_file.h"
#include "nlohmann/json.hpp"

namespace partingest::delta {

using Json = nlohmann::json;
using Actions = std::vector<Json>;

using lake::Day;
using lake::FileFilter;
using lake::IsVanished;
using lake::kNoDay;
using lake::ListPages;
using lake::RandomUuid;
using lake::ReadWhole;
using lake::StatIfThere;
using lake::TextRange;
using lake::Vanished;

// Other engines write these too, so a member that is absent or of another type is no exception:
// it reads as null, as empty or as `otherwise`.
const Json& Member(const Json& object, std::string_view name);
std::string TextIn(const Json& object, std::string_view name);
int64_t IntegerIn(const Json& object, std::string_view name, int64_t otherwise = 0);

std::string Dump(const Json& json);
Json NewAction(const char* kind, Json body);
Json TxnAction(const std::string& app_id, int64_t version, absl::Time now);

}  // namespace partingest::delta
