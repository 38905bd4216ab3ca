#include <string>

#include "cli/commands/commands.h"
#include "cli/commands/lake_table.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

#ifdef PARTINGEST_HAS_LAKE
absl::StatusOr<ExitCode> RunVacuum(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const LakeTable table, OpenLakeTable(context));
  const Arguments& arguments = context.arguments();
  const VacuumOptions options{.retain = arguments.Duration("--retain"),
                              .force = arguments.Has("--force"),
                              .dry_run = arguments.Has("--dry-run"),
                              .stop = context.stop()};
  PARTINGEST_ASSIGN_OR_RETURN(const VacuumResult result, table.sink->Vacuum(options));
  std::string keys;
  if (context.json()) {
    for (const std::string& key : result.keys) keys += (keys.empty() ? "" : ",") + JsonString(key);
    context.console().Print(
        fmt::format("{{\"dry_run\":{},\"files\":{},\"bytes\":{},\"log_files\":{},\"keys\":[{}]}}\n",
                    options.dry_run, result.files, result.bytes, result.log_files, keys));
    return ExitCode::kDone;
  }
  if (options.dry_run) {
    for (const std::string& key : result.keys) keys += Printable(key) + '\n';
  }
  context.console().Print(
      fmt::format("{}{} {} ({}) and {}.\n", keys, options.dry_run ? "Would delete" : "Deleted",
                  FormatCount(result.files, "data file"), FormatBytes(result.bytes),
                  FormatCount(result.log_files, "log file")));
  return ExitCode::kDone;
}
#else
absl::StatusOr<ExitCode> RunVacuum(Context& /*context*/) { return LakeIsMissing(); }
#endif

}  // namespace

Command VacuumCommand() {
  return {
      .name = "vacuum",
      .summary = "Delete the files that a Delta or Iceberg table no longer uses",
      .details =
          "Deletes data files that were replaced, or never committed, longer ago than the "
          "retention, Delta's log after 30 days, and Iceberg's old snapshots. Older versions of "
          "the table can then no longer "
          "be read. It is safe beside running loads, and goes by the real clock, not --now.",
      .options = {kPipelineOption,
                  {"--retain", Option::kDuration, "DURATION",
                   "Keep unused files this long (default: the table's setting, else 7d)"},
                  {"--dry-run", Option::kFlag, "", "List what would go, and delete nothing"},
                  {"--force", Option::kFlag, "", "Allow a retention shorter than the default"}},
      .examples = {"vacuum pipeline.json --dry-run", "vacuum pipeline.json --retain 30d"},
      .run = RunVacuum,
  };
}

}  // namespace partingest::cli
