#include <string>

#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/output_file.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/monitor.h"

namespace partingest::cli {
namespace {

absl::StatusOr<ExitCode> WriteReportPage(Context& context) {
  const absl::Time now = context.arguments().Time("--now").value_or(absl::Now());
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(const std::string page,
                              RenderReportPage(view.options, *view.ledger, now));
  const std::string path = context.arguments().Text("--output");
  if (path.empty()) {
    context.console().Print(context.json() ? fmt::format("{{\"html\":{}}}\n", JsonString(page))
                                           : page);
    return ExitCode::kDone;
  }
  PARTINGEST_RETURN_IF_ERROR(ReplaceFile(path, page));
  if (context.json()) {
    context.console().Print(
        fmt::format("{{\"output\":{},\"bytes\":{}}}\n", JsonString(path), page.size()));
  }
  return ExitCode::kDone;
}

}  // namespace

Command ReportCommand() {
  return {
      .name = "report",
      .summary = "Write one HTML page on completeness, lateness, volume, cost and failures",
      .details =
          "Reads only the ledger. The page has no script and loads nothing, so it can be mailed or "
          "put on any web server. It shows the keys and reasons of failures.",
      .options =
          {
              kPipelineOption,
              {"--output", Option::kText, "FILE", "Where the page goes (default: stdout)"},
          },
      .examples = {"report pipeline.json --output report.html"},
      .run = WriteReportPage,
  };
}

}  // namespace partingest::cli
