#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/monitor.h"

namespace partingest::cli {
namespace {

std::string DescribeHistory(const RunHistory& history) {
  if (history.runs.empty()) return "No run is recorded yet.\n";
  Table table({{"RUN", Table::kRight},
               {"KIND"},
               {"STARTED"},
               {"TOOK", Table::kRight},
               {"LISTS", Table::kRight},
               {"OBJECTS", Table::kRight},
               {"RECORDS", Table::kRight},
               {"LATE", Table::kRight},
               {"FAILED", Table::kRight},
               {"OUTCOME"}});
  for (const RunRecord& run : history.runs) {
    const Report& report = run.report;
    table.AddRow(
        {std::to_string(run.number), run.kind, FormatInstant(run.started),
         FormatElapsed(report.elapsed), FormatCount(report.list_requests),
         FormatCount(report.objects_ingested), FormatCount(report.records_read),
         FormatCount(report.objects_late), FormatCount(report.objects_failed),
         fmt::format("{}{}{}", ToString(run.outcome), run.error.empty() ? "" : ": ", run.error)});
  }
  return table.ToString();
}

absl::StatusOr<ExitCode> ShowHistory(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(const RunHistory history, ReadHistory(view.options, *view.ledger));
  context.console().Print(context.json() ? ToJson(history) + '\n' : DescribeHistory(history));
  return ExitCode::kDone;
}

}  // namespace

Command HistoryCommand() {
  return {
      .name = "history",
      .summary = "Show the last 200 runs",
      .details =
          "Reads only the ledger, and exits 0 whatever it shows. A run that was killed, or could "
          "not reach the ledger, is missing.",
      .options = {kPipelineOption},
      .examples = {"history pipeline.json", "history pipeline.json --json"},
      .run = ShowHistory,
  };
}

}  // namespace partingest::cli
