#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/output_file.h"
#include "partingest/monitor.h"

namespace partingest::cli {
namespace {

absl::StatusOr<ExitCode> WriteMetrics(Context& context) {
  const Arguments& arguments = context.arguments();
  const absl::Time now = arguments.Time("--now").value_or(absl::Now());
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(const MetricsSnapshot snapshot,
                              ReadMetrics(view.options, *view.ledger, now));
  if (arguments.Has("--output")) {
    PARTINGEST_RETURN_IF_ERROR(ReplaceFile(arguments.Text("--output"), ToPrometheusText(snapshot)));
  }
  if (context.json()) {
    context.console().Print(ToJson(snapshot) + '\n');
  } else if (!arguments.Has("--output")) {
    context.console().Print(ToPrometheusText(snapshot));
  }
  return ExitCode::kDone;
}

}  // namespace

Command MetricsCommand() {
  return {
      .name = "metrics",
      .summary = "Write Prometheus metrics",
      .details =
          "Reads only the ledger. With --output it replaces the file in one step and prints "
          "nothing, for cron and the node exporter's textfile collector.",
      .options =
          {
              kPipelineOption,
              {"--output", Option::kText, "FILE", "Where the metrics go (default: stdout)"},
          },
      .examples = {"metrics pipeline.json",
                   "metrics pipeline.json --output /var/lib/node_exporter/deliveries.prom"},
      .run = WriteMetrics,
  };
}

}  // namespace partingest::cli
