#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "fmt/format.h"
#include "partingest/monitor.h"

namespace partingest::cli {
namespace {

absl::StatusOr<ExitCode> WaitForDate(Context& context) {
  const Arguments& arguments = context.arguments();
  const std::string date = arguments.Text("--date");
  WaitOptions wait = {.allow_empty = arguments.Has("--allow-empty"), .stop = context.stop()};
  wait.timeout = arguments.Duration("--timeout").value_or(wait.timeout);
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(
      const WaitResult result,
      WaitUntilComplete(view.options, *view.ledger, *NewSystemClock(), date, wait));
  if (context.json()) {
    context.console().Print(ToJson(result) + '\n');
  } else if (result.complete) {
    context.console().Print(
        fmt::format("{} is complete.\n{}", date, DescribeWarnings(result.warnings)));
  }
  if (result.complete) return ExitCode::kDone;
  context.console().Tell(fmt::format("partingest: {} is not complete: {}", date, result.reason));
  return ExitCode::kNeedsPerson;
}

}  // namespace

Command WaitCommand() {
  return {
      .name = "wait",
      .summary = "Wait until a date is complete",
      .details =
          "Watches the ledger, and loads nothing itself. Exits 0 once each of the date's "
          "partitions is complete or empty and at least one is complete, and 1 at the timeout.",
      .options =
          {
              kPipelineOption,
              {"--date", Option::kText, "D", "The month, date or hour", /*required=*/true},
              {"--timeout", Option::kDuration, "DURATION",
               "Give up after this long; 0s looks once (default: 10m)"},
              {"--allow-empty", Option::kFlag, "", "Accept a date that closed with no object"},
          },
      .examples = {"wait pipeline.json --date 2026-08-03 --timeout 2h",
                   "wait pipeline.json --date 2026-08-03 --timeout 0s --allow-empty"},
      .run = WaitForDate,
  };
}

}  // namespace partingest::cli
