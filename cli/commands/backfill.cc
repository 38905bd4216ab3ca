#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/options.h"
#include "cli/report_view.h"

namespace partingest::cli {
namespace {

absl::StatusOr<ExitCode> Backfill(Context& context) {
  const Arguments& arguments = context.arguments();
  RunOptions run = context.run_options();
  run.reprocess = arguments.Has("--reprocess");
  run.newest_first = arguments.Has("--newest-first");
  run.max_objects = arguments.Integer("--max-objects").value_or(0);
  run.max_bytes = arguments.Integer("--max-bytes").value_or(0);
  run.wait = arguments.Duration("--wait").value_or(run.wait);

  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  PARTINGEST_ASSIGN_OR_RETURN(const DateRange range, RequiredRange(arguments));
  PARTINGEST_ASSIGN_OR_RETURN(const Report report, pipeline.Backfill(range, run));
  return PrintRangeReport(context, report);
}

}  // namespace

Command BackfillCommand() {
  return {
      .name = "backfill",
      .summary = "Load a range of dates",
      .details =
          "Lists every partition of the range, complete or not, and loads what the ledger does "
          "not have. What a cap leaves unread stays open for the next run. Any number of "
          "processes can share a range: each ends once all of it is done, and takes over from "
          "any that dies.",
      .options =
          {
              kPipelineOption,
              {"--from", Option::kText, "D", "The first date or partition"},
              {"--to", Option::kText, "D", "The last, included"},
              kDateOption,
              {"--reprocess", Option::kFlag, "", "Read objects that are already loaded again"},
              kForceOption,
              {"--newest-first", Option::kFlag, "", "Begin at the end (default: oldest first)"},
              {"--max-objects", Option::kCount, "N", "Stop after N objects (default: 0, no cap)"},
              {"--max-bytes", Option::kSize, "SIZE",
               "Stop after reading this much, such as 2GiB (default: 0, no cap)"},
              {"--wait", Option::kDuration, "DURATION",
               "Wait only this long for other workers, then exit 1 (default: no limit)"},
              kRequestRateOption,
              kByteRateOption,
          },
      .examples = {"backfill pipeline.json --from 2026-07-01 --to 2026-07-31",
                   "backfill pipeline.json --date 2026-08-03 --reprocess",
                   "backfill pipeline.json --from 2026-01 --to 2026-06 --max-bytes 5GiB"},
      .run = Backfill,
  };
}

}  // namespace partingest::cli
