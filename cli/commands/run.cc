#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/each_pipeline.h"
#include "cli/options.h"
#include "cli/report_view.h"

namespace partingest::cli {
namespace {

absl::StatusOr<ExitCode> Run(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  const std::string date = context.arguments().Text("--date");
  const RunOptions run = context.run_options();
  PARTINGEST_ASSIGN_OR_RETURN(
      const Report report, date.empty() ? pipeline.Run(run) : pipeline.Backfill({date, date}, run));
  return date.empty() ? PrintReport(context, report) : PrintRangeReport(context, report);
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .summary = "Load what is new",
      .details =
          "Lists the partitions that can still receive data, or hold a failure, and loads each "
          "object version that the ledger does not have. The first run loads everything. It is "
          "safe to repeat, to interrupt, and to run from several processes at once.",
      .options = {kPipelinesOption,
                  {"--date", Option::kText, "D",
                   "Only this date or partition, whatever the clock says (default: all that are "
                   "not yet complete)"},
                  kForceOption},
      .examples = {"run pipeline.json", "run pipeline.json --date 2026-08-03 --json",
                   "run email.json sms.json"},
      .run = [](Context& context) { return ForEachPipeline(context, Run); },
  };
}

}  // namespace partingest::cli
