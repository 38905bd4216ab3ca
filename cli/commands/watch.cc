#include "partingest/watch.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <string>

#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/each_pipeline.h"
#include "cli/host.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/pipeline_file.h"

namespace partingest::cli {
namespace {

// Null without --queue.
absl::StatusOr<std::shared_ptr<Queue>> OpenQueue(Context& context, const SourceOptions& source) {
  const Arguments& arguments = context.arguments();
  if (!arguments.Has("--queue")) {
    for (const char* const name : {"--queue-endpoint", "--max-messages", "--visibility"}) {
      if (!arguments.Has(name)) continue;
      return absl::InvalidArgumentError(fmt::format("{} needs --queue", name));
    }
    return std::shared_ptr<Queue>();
  }
  return context.registry().OpenQueue(
      {.url = arguments.Text("--queue"), .endpoint = arguments.Text("--queue-endpoint")}, source);
}

// An error has been logged already.
void TellOfRun(Console& console, const WatchedRun& run) {
  if (!run.report.ok()) return;
  const Report& report = *run.report;
  std::string line =
      fmt::format("{} {}: {}, {} in {}", FormatInstant(absl::Now()),
                  run.messages == 0 ? "routine run" : FormatCount(run.messages, "message"),
                  FormatCount(report.objects_ingested, "object"),
                  FormatCount(report.records_read, "record"), FormatElapsed(report.elapsed));
  if (report.records_rejected > 0) line += fmt::format("; {} rejected", report.records_rejected);
  if (!report.failures.empty()) line += fmt::format("; {} failed", report.failures.size());
  if (!report.partitions_busy.empty()) {
    line += fmt::format("; {} busy", FormatCount(std::ssize(report.partitions_busy), "partition"));
  }
  console.Tell(report.stopped ? line + "; stopped" : line);
}

std::string DescribeWatch(const WatchTotals& totals, bool has_queue) {
  std::string text = fmt::format("{}\nRuns: {} routine, {} for events, {} ended in an error.\n",
                                 DescribeReport(totals.report), FormatCount(totals.routine_runs),
                                 FormatCount(totals.event_runs), FormatCount(totals.run_errors));
  if (!has_queue) return text;
  return text +
         fmt::format("Messages: {} received, {} deleted, {} ignored, {} poison; {}.\n",
                     FormatCount(totals.messages_received), FormatCount(totals.messages_deleted),
                     FormatCount(totals.messages_ignored), FormatCount(totals.messages_poison),
                     FormatCount(totals.queue_errors, "queue error"));
}

WatchOptions WatchOptionsOf(const Context& context) {
  const Arguments& arguments = context.arguments();
  WatchOptions watch{.run = context.run_options()};
  watch.interval = arguments.Duration("--interval").value_or(watch.interval);
  watch.visibility = arguments.Duration("--visibility").value_or(watch.visibility);
  watch.max_messages = static_cast<int>(
      std::min<int64_t>(arguments.Integer("--max-messages").value_or(watch.max_messages),
                        std::numeric_limits<int>::max()));
  return watch;
}

absl::StatusOr<ExitCode> WatchPipeline(Context& context) {
  Arguments arguments = context.arguments();
  Console& console = context.console();
  WatchOptions watch = WatchOptionsOf(context);
  // A service is never silent. A log that was asked for has an event for each run.
  if (!arguments.Has("--log") && !arguments.Has("--log-level") && !arguments.Has("--verbose")) {
    PARTINGEST_RETURN_IF_ERROR(arguments.Set({"--log-level", Option::kText}, "warning"));
    watch.on_run = [&console](const WatchedRun& run) { TellOfRun(console, run); };
  }
  PARTINGEST_ASSIGN_OR_RETURN(
      const PipelineOptions options,
      context.registry().LoadPipelineFile(arguments.Text(kPipelineOption.name)));
  PARTINGEST_ASSIGN_OR_RETURN(watch.queue, OpenQueue(context, options.source));
  watch.parse_event = context.registry().FindEventParser(options.source);
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.registry().OpenPipeline(
                                                           options, MakeHost(arguments, console)));
  PARTINGEST_ASSIGN_OR_RETURN(const WatchTotals totals, Watch(pipeline, watch));
  console.Print(context.json() ? ToJson(totals) + '\n'
                               : DescribeWatch(totals, watch.queue != nullptr));
  return PrintFailures(context, totals.report);
}

absl::StatusOr<ExitCode> WatchPipelines(Context& context) {
  if (context.arguments().Has("--queue") &&
      context.arguments().Texts(kPipelinesOption.name).size() > 1) {
    return absl::InvalidArgumentError(
        "--queue serves one pipeline, as each message is received only once");
  }
  return ForEachPipeline(context, WatchPipeline, Turns::kAllAtOnce);
}

}  // namespace

Command WatchCommand() {
  return {
      .name = "watch",
      .summary = "Keep loading, on an interval and from the store's events",
      .details =
          "Makes a routine run on an interval and, with --queue, loads the objects that events "
          "name in between. Events are only hints: routine runs find what a lost one named. It "
          "logs each run on stderr, waits outages out, and prints the totals when SIGINT or "
          "SIGTERM ends it.",
      .options =
          {
              kPipelinesOption,
              {"--interval", Option::kDuration, "DURATION",
               "The pause between routine runs (default: 1m)"},
              {"--queue", Option::kText, "URL",
               "An SQS queue, Pub/Sub subscription or Azure Storage queue of the source's events "
               "(default: none)"},
              {"--queue-endpoint", Option::kText, "URL",
               "Where requests for the queue go (default: its service's address)"},
              {"--max-messages", Option::kCount, "N",
               "Hold at most this many messages at once (default: 500)"},
              {"--visibility", Option::kDuration, "DURATION",
               "How long held messages stay hidden after a crash (default: 2m)"},
              kRequestRateOption,
              kByteRateOption,
          },
      .examples = {"watch pipeline.json --interval 5m",
                   "watch pipeline.json --queue "
                   "https://sqs.eu-west-1.amazonaws.com/123456789012/events",
                   "watch pipeline.json --queue projects/my-project/subscriptions/events",
                   "watch pipeline.json --queue https://contoso.queue.core.windows.net/events"},
      .run = WatchPipelines,
  };
}

}  // namespace partingest::cli
