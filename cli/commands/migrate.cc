#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/upkeep.h"

namespace partingest::cli {
namespace {

std::string DescribeMigration(const MigrateResult& result) {
  if (result.widened.empty()) return "The table's columns have the declared types already.\n";
  std::string text;
  for (const auto& [column, from, to] : result.widened) {
    text += fmt::format("{}: {} is now {}.\n", Printable(column), ToString(from), ToString(to));
  }
  return text +
         "The next run reads failed files again. For single rejects, use `rejects --replay`.\n"
         "For values that were kept in _rest, use `backfill --reprocess`.\n";
}

absl::StatusOr<ExitCode> MigrateTable(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  PARTINGEST_ASSIGN_OR_RETURN(const MigrateResult result, Migrate(pipeline, context.run_options()));
  context.console().Print(context.json() ? ToJson(result) + '\n' : DescribeMigration(result));
  return ExitCode::kDone;
}

}  // namespace

Command MigrateCommand() {
  return {
      .name = "migrate",
      .summary = "Widen the table's columns to the declared types",
      .details =
          "Changes int64 to decimal, double or string, a decimal to a larger one, and date to "
          "timestamp. It changes every such column or none, and refuses to lose a digit.",
      .options = {kPipelineOption,
                  {"--force", Option::kFlag, "", "Let an integer become the nearest double"}},
      .examples = {"migrate pipeline.json"},
      .run = MigrateTable,
  };
}

}  // namespace partingest::cli
