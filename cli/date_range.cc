#include "cli/date_range.h"

#include "base/status.h"

namespace partingest::cli {

absl::StatusOr<DateRange> OpenEndedRange(const Arguments& arguments) {
  if (!arguments.Has("--date")) return DateRange{arguments.Text("--from"), arguments.Text("--to")};
  if (arguments.Has("--from") || arguments.Has("--to")) {
    return absl::InvalidArgumentError("give --date, or --from and --to, not both");
  }
  return DateRange{arguments.Text("--date"), arguments.Text("--date")};
}

absl::StatusOr<std::optional<DateRange>> OptionalRange(const Arguments& arguments) {
  PARTINGEST_ASSIGN_OR_RETURN(const DateRange range, OpenEndedRange(arguments));
  if (range.from.empty() != range.to.empty()) {
    return absl::InvalidArgumentError("give --from and --to together");
  }
  return range.from.empty() ? std::nullopt : std::optional(range);
}

absl::StatusOr<DateRange> RequiredRange(const Arguments& arguments) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::optional<DateRange> range, OptionalRange(arguments));
  if (!range) return absl::InvalidArgumentError("give --from and --to, or --date");
  return *range;
}

}  // namespace partingest::cli
