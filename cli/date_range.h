#pragma once

// The dates that a command works on: --from and --to, or --date for both.

#include <optional>

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "partingest/pipeline.h"

namespace partingest::cli {

inline constexpr Option kDateOption = {"--date", Option::kText, "D", "Short for --from D --to D"};

// An end that was not given is empty.
absl::StatusOr<DateRange> OpenEndedRange(const Arguments& arguments);

// Both ends or neither.
absl::StatusOr<std::optional<DateRange>> OptionalRange(const Arguments& arguments);

absl::StatusOr<DateRange> RequiredRange(const Arguments& arguments);

}  // namespace partingest::cli
