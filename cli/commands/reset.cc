#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

absl::StatusOr<ExitCode> Reset(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipelineThatWarns());
  const std::string& name = pipeline.options().name;
  if (!context.arguments().Has("--force")) {
    return absl::InvalidArgumentError(fmt::format(
        "reset makes the ledger forget all that \"{}\" has loaded, and its rejects; stop other "
        "workers, then confirm with --force",
        name));
  }
  PARTINGEST_RETURN_IF_ERROR(pipeline.Reset());
  context.console().Print(
      context.json()
          ? fmt::format("{{\"reset\":{}}}\n", JsonString(name))
          : fmt::format("The ledger has forgotten \"{}\". The next run reads everything again.\n",
                        Printable(name)));
  return ExitCode::kDone;
}

}  // namespace

Command ResetCommand() {
  return {
      .name = "reset",
      .summary = "Make the ledger forget a pipeline",
      .details =
          "The way out when the table was dropped or restored from a backup. It removes no row. "
          "The next run reads everything again and adds no duplicates. Stop other workers first.",
      .options = {kPipelineOption,
                  {"--force", Option::kFlag, "", "Confirm; nothing is done without it"}},
      .examples = {"reset pipeline.json --force"},
      .run = Reset,
  };
}

}  // namespace partingest::cli
