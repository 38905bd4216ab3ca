#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/table.h"
#include "cli/text.h"
#include "partingest/audit.h"

namespace partingest::cli {
namespace {

std::string DescribeOrigin(const RowOrigin& origin) {
  Table table({{""}, {""}});
  table.AddRow({"Key", origin.key});
  if (!origin.url.empty()) {
    table.AddRow({"URL", origin.url + (origin.vanished.value_or(false) ? " (vanished)" : "")});
  }
  table.AddRow({"Version", origin.version});
  table.AddRow({"Row", std::to_string(origin.row)});
  table.AddRow({"Partition", origin.partition});
  table.AddRow({"Pipeline", origin.source});
  if (origin.time) table.AddRow({"Event time", FormatInstant(*origin.time)});
  if (!origin.object) {
    table.AddRow({"Object", "not in this ledger"});
    return table.ToString();
  }
  const RowOrigin::Object& object = *origin.object;
  const std::string state = origin.current() ? "current" : "superseded by " + object.version;
  table.AddRow({"Object", state + ", modified " + FormatInstant(object.modified) +
                              (object.late ? ", found late" : "")});
  if (origin.current() && object.loaded_at)
    table.AddRow({"Loaded", FormatInstant(*object.loaded_at)});
  return table.ToString();
}

absl::StatusOr<ExitCode> TraceEvent(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  PARTINGEST_ASSIGN_OR_RETURN(const TraceResult result,
                              Trace(pipeline, context.arguments().Text("ID")));
  Console& console = context.console();
  if (context.json()) {
    console.Print(ToJson(result) + '\n');
  } else {
    for (size_t i = 0; i < result.rows.size(); ++i) {
      console.Print((i == 0 ? "" : "\n") + DescribeOrigin(result.rows[i]));
    }
  }
  if (!result.rows.empty()) return ExitCode::kDone;
  console.Tell("partingest: the table " + pipeline.options().sink.table +
               " has no row with the id " + result.id + "; `rejects` lists what was kept out");
  return ExitCode::kNeedsPerson;
}

}  // namespace

Command TraceCommand() {
  return {
      .name = "trace",
      .summary = "Show where an event's row came from",
      .details =
          "Names the object, version and row behind each row with this id, the highest-ranking "
          "first. Says whether the store still has it, and exits 1 if there is no such row.",
      .options =
          {
              kPipelineOption,
              {"ID", Option::kText, "",
               "The event's id; if composite, a JSON array or the parts joined by commas",
               /*required=*/true},
          },
      .examples = {"trace pipeline.json evt-1042", "trace pipeline.json acme,1042 --json"},
      .run = TraceEvent,
  };
}

}  // namespace partingest::cli
