#pragma once

// What follows from the settings that say how a producer writes text and times.

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/record_options.h"

namespace partingest {

inline constexpr std::string_view kSpreadsheetTime = "spreadsheet";

// The power of ten that makes microseconds of a number, if `time_format` names an epoch unit.
std::optional<int> EpochScale(std::string_view time_format);

// The part of ResolveOptions for `records.csv`.
absl::Status ResolveCsv(CsvOptions& csv);

}  // namespace partingest
