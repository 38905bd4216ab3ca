#include "base/status.h"

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "base/iso_week.h"
#include "base/span_text.h"
#include "cli/calendar_view.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/each_pipeline.h"
#include "cli/options.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/inspect.h"

namespace partingest::cli {
namespace {

// "4 open, 26 complete".
std::string CountStates(const PipelineStatus& status) {
  std::map<PartitionState, int64_t> counts;
  for (const PartitionStatus& partition : status.partitions) ++counts[partition.state];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts) {
    parts.push_back(fmt::format("{} {}", FormatCount(count), ToString(state)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string PartitionTable(const PipelineStatus& status) {
  Table table({{"PARTITION"},
               {"STATE"},
               {"OBJECTS", Table::kRight},
               {"BYTES", Table::kRight},
               {"RECORDS", Table::kRight},
               {"REJECTS", Table::kRight},
               {"FAILED", Table::kRight},
               {"LATE", Table::kRight},
               {"REVISION", Table::kRight},
               {"CHANGED"}});
  for (const PartitionStatus& row : status.partitions) {
    table.AddRow({row.partition, std::string(ToString(row.state)), FormatCount(row.objects),
                  FormatBytes(row.bytes), FormatCount(row.records),
                  FormatCount(row.records_rejected), FormatCount(row.objects_failed),
                  FormatCount(row.objects_late), std::to_string(row.revision),
                  row.changed_at ? FormatInstant(*row.changed_at) : "-"});
  }
  return table.ToString();
}

std::string DescribeFlags(const PipelineStatus& status) {
  std::string text;
  for (const std::string& sentence : ExplainFlags(status.days)) text += sentence + ".\n";
  for (const PartitionStatus& partition : status.partitions) {
    if (partition.objects_vanished == 0) continue;
    text += fmt::format("{} has rows from {} that the store no longer lists.\n",
                        partition.partition, FormatCount(partition.objects_vanished, "object"));
  }
  return text.empty() ? text : text + '\n';
}

std::string DescribeFreshness(const Freshness& freshness, absl::Time now) {
  const auto when = [&](const std::optional<absl::Time>& time) -> std::string {
    if (!time) return "none";
    if (*time > now) return FormatInstant(*time);
    return fmt::format("{} ({} ago)", FormatInstant(*time), FormatSpan(now - *time));
  };
  const auto label = [](const std::string& text) { return text.empty() ? "none" : text; };
  Table table({{}, {}});
  table.AddRow({"Complete through", label(freshness.complete_through)});
  table.AddRow({"Newest complete", label(freshness.newest_complete)});
  table.AddRow({"Last successful run", when(freshness.last_success)});
  table.AddRow({"Last commit", when(freshness.last_commit)});
  table.AddRow({"Sweep's oldest check",
                when(freshness.oldest_check) +
                    (freshness.oldest_check ? ", of " + freshness.oldest_check_partition : "")});
  return table.ToString();
}

std::string DescribeWaits(const PipelineStatus& status) {
  if (status.sweep_waits.empty()) return "";
  Table table({{"A FILE LATE BY", Table::kRight}, {"CAN WAIT", Table::kRight}});
  for (const auto& [age, wait] : status.sweep_waits)
    table.AddRow({FormatSpan(age), FormatSpan(wait)});
  return fmt::format(
      "\nIf runs stay as far apart as the last few were:\n"
      "{}A source.sweep of {} finds a file within a quarter of its lateness.\n",
      table.ToString(), status.sweep_needed);
}

std::string_view EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

std::string DescribeStatus(const PipelineStatus& status, const Arguments& arguments,
                           absl::Time now) {
  const std::string freshness = DescribeFreshness(status.freshness, now) + DescribeWaits(status);
  if (status.partitions.empty()) {
    return fmt::format("No partitions to show. The latest revision is {}.\n\n{}", status.revision,
                       freshness);
  }
  const bool terminal = isatty(STDOUT_FILENO) == 1;
  const bool colour =
      terminal && EnvironmentVariable("NO_COLOR").empty() && EnvironmentVariable("TERM") != "dumb";
  // Whoever asks what changed wants the revisions, which only the table has.
  const bool calendar = !status.days.empty() && !IsoWeek::Parse(status.days.front().date) &&
                        (arguments.Has("--calendar") || (terminal && !arguments.Has("--table") &&
                                                         !arguments.Has("--changed-since")));
  return fmt::format("{}\n{}{}. The latest revision is {}.\n\n{}",
                     calendar ? DrawCalendar(status.days, colour) : PartitionTable(status),
                     DescribeFlags(status), CountStates(status), status.revision, freshness);
}

absl::StatusOr<ExitCode> ShowStatus(Context& context) {
  const Arguments& arguments = context.arguments();
  if (arguments.Has("--calendar") && arguments.Has("--table")) {
    return absl::InvalidArgumentError("give --calendar or --table, not both");
  }
  const absl::Time now = arguments.Time("--now").value_or(absl::Now());
  PARTINGEST_ASSIGN_OR_RETURN(const DateRange range, OpenEndedRange(arguments));
  const StatusQuery query = {.from = range.from,
                             .to = range.to,
                             .changed_since = arguments.Integer("--changed-since"),
                             .now = now};
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineStatus status,
                              ReadStatus(view.options, *view.ledger, query));
  context.console().Print(context.json() ? ToJson(status) + '\n'
                                         : DescribeStatus(status, arguments, now));
  return ExitCode::kDone;
}

}  // namespace

Command StatusCommand() {
  return {
      .name = "status",
      .summary = "Show what is complete, how fresh it is, and which days look wrong",
      .details =
          "Reads only the ledger, and exits 0 whatever it shows. A partition is unseen (never "
          "listed), open (can still receive data), complete, empty, or failed (holds a failed "
          "object or a refusal). A closed day that is empty, lacks hours or is far below its "
          "neighbours is flagged.",
      .options =
          {
              kPipelinesOption,
              {"--from", Option::kText, "D",
               "The first date or partition (default: the ledger's first)"},
              {"--to", Option::kText, "D", "The last, included (default: the ledger's last)"},
              kDateOption,
              {"--changed-since", Option::kCount, "REV", "Only partitions with a greater revision"},
              {"--calendar", Option::kFlag, "", "A character for each day (default on a terminal)"},
              {"--table", Option::kFlag, "", "A line for each partition (default elsewhere)"},
          },
      .examples = {"status pipeline.json --from 2026-08-01 --to 2026-08-07",
                   "status pipeline.json --changed-since 41 --json"},
      .run = [](Context& context) { return ForEachPipeline(context, ShowStatus); },
  };
}

}  // namespace partingest::cli
