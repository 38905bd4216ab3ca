#pragma once

// The entries of the log. An action is a JSON object with one member, which names its kind.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lake/json.h"
#include "lake/store_io.h"
#include "lake/stored_file.h"

namespace partingest::delta {

using lake::Json;
using Actions = std::vector<Json>;

using lake::Day;
using lake::Dump;
using lake::FileFilter;
using lake::IntegerIn;
using lake::IsVanished;
using lake::kNoDay;
using lake::ListPages;
using lake::Member;
using lake::RandomUuid;
using lake::ReadWhole;
using lake::StatIfThere;
using lake::TextIn;
using lake::TextRange;
using lake::Vanished;

Json NewAction(const char* kind, Json body);
Json TxnAction(const std::string& app_id, int64_t version, absl::Time now);

}  // namespace partingest::delta
