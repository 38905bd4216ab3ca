#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/upkeep.h"

namespace partingest::cli {
namespace {

std::string DescribeRetraction(const RetractResult& result) {
  std::string text =
      fmt::format("Removed {} from partition {}. This version stays out; a new one will load.\n",
                  FormatCount(result.rows_removed, "row"), result.partition);
  if (!result.others_may_hold_duplicates) return text;
  return text +
         "Duplicates that those rows had outranked are back if they lie in this partition. For "
         "those in "
         "others, run `partingest backfill --reprocess` over the dates that may hold them.\n";
}

absl::StatusOr<ExitCode> RetractObject(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  PARTINGEST_ASSIGN_OR_RETURN(
      const RetractResult result,
      Retract(pipeline, context.arguments().Text("KEY"), context.run_options()));
  context.console().Print(context.json() ? ToJson(result) + '\n' : DescribeRetraction(result));
  return PrintFailures(context, result.report);
}

}  // namespace

Command RetractCommand() {
  return {
      .name = "retract",
      .summary = "Take a withdrawn file's rows out of the table",
      .details =
          "Removes the rows of the key, and keeps its present version out of later runs and "
          "backfills. "
          "A new version loads as usual. If it is interrupted, repeat it.",
      .options = {kPipelineOption,
                  {"KEY", Option::kText, "", "The file's key below source.url, as _key has it",
                   /*required=*/true},
                  kForceOption},
      .examples = {"retract pipeline.json dt=2026-08-03/part-7.json.gz"},
      .run = RetractObject,
  };
}

}  // namespace partingest::cli
