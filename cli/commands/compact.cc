#include "cli/commands/commands.h"
#include "cli/commands/lake_table.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

#ifdef PARTINGEST_HAS_LAKE
absl::StatusOr<ExitCode> RunCompact(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const LakeTable table, OpenLakeTable(context));
  PARTINGEST_ASSIGN_OR_RETURN(
      const CompactResult result,
      table.sink->Compact({.memory = table.options.limits.memory, .stop = context.stop()}));
  if (context.json()) {
    context.console().Print(fmt::format(
        "{{\"files_before\":{},\"files_after\":{},\"bytes_before\":{},\"bytes_after\":{}}}\n",
        result.files_before, result.files_after, result.bytes_before, result.bytes_after));
  } else {
    context.console().Print(
        fmt::format("Before: {}, {}\nAfter:  {}, {}\n", FormatCount(result.files_before, "file"),
                    FormatBytes(result.bytes_before), FormatCount(result.files_after, "file"),
                    FormatBytes(result.bytes_after)));
  }
  return ExitCode::kDone;
}
#else
absl::StatusOr<ExitCode> RunCompact(Context& /*context*/) { return LakeIsMissing(); }
#endif

}  // namespace

Command CompactCommand() {
  return {
      .name = "compact",
      .summary = "Merge a Delta or Iceberg table's small files",
      .details =
          "Rewrites each day's small files as large ones, and checks the rows before it commits. "
          "It changes no row and no revision, and is safe beside running loads. The old files stay "
          "until vacuum deletes them.",
      .options = {kPipelineOption},
      .examples = {"compact pipeline.json"},
      .run = RunCompact,
  };
}

}  // namespace partingest::cli
