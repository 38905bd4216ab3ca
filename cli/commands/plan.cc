#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/work.h"

namespace partingest::cli {
namespace {

std::string DescribePlan(const Plan& plan) {
  Table table({{"PARTITION"}, {"OBJECTS", Table::kRight}, {"BYTES", Table::kRight}});
  int64_t objects = 0;
  int64_t bytes = 0;
  for (const Plan::Item& item : plan.items) {
    table.AddRow({item.partition, FormatCount(item.objects), FormatBytes(item.bytes)});
    objects += item.objects;
    bytes += item.bytes;
  }
  table.AddRow({"total", FormatCount(objects), FormatBytes(bytes)});
  return fmt::format("{}\nListed {} in {} with {}.\n{}{}",
                     plan.items.empty() ? "Nothing to read.\n" : table.ToString(),
                     FormatCount(plan.keys_listed, "key"),
                     FormatCount(plan.partitions_listed, "partition"),
                     FormatCount(plan.list_requests, "request"),
                     plan.full_scan ? kFullScanNote : "", DescribeWarnings(plan.warnings));
}

std::string DescribeWork(const std::vector<WorkItem>& work) {
  Table table({{"FROM"}, {"TO"}, {"OBJECTS", Table::kRight}, {"BYTES", Table::kRight}});
  for (const WorkItem& item : work) {
    table.AddRow(
        {item.range.from, item.range.to, FormatCount(item.objects), FormatBytes(item.bytes)});
  }
  return work.empty() ? "" : "\nWork items, each a backfill:\n" + table.ToString();
}

absl::StatusOr<ExitCode> ShowPlan(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::optional<DateRange> range,
                              OptionalRange(context.arguments()));
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  RunOptions run = context.run_options();
  run.reprocess = context.arguments().Has("--reprocess");
  PARTINGEST_ASSIGN_OR_RETURN(const Plan plan,
                              range ? pipeline.PlanBackfill(*range, run) : pipeline.PlanRun(run));
  const WorkOptions split = {.range = range,
                             .max_items = context.arguments().Integer("--work-items").value_or(0),
                             .item_bytes = context.arguments().Integer("--work-bytes").value_or(0)};
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<WorkItem> work, SplitWork(pipeline, plan, split));
  if (context.json()) {
    context.console().Print(ToJson(plan, work) + '\n');
  } else {
    const bool asked = split.max_items > 0 || split.item_bytes > 0;
    context.console().Print(DescribePlan(plan) + (asked ? DescribeWork(work) : ""));
  }
  return ExitCode::kDone;
}

}  // namespace

Command PlanCommand() {
  return {
      .name = "plan",
      .summary = "Show what a run or a backfill would read",
      .details =
          "A dry run. It lists the store, reads no object and writes nothing. With --json it also "
          "gives work items: backfills, balanced by bytes, that can run anywhere and in any order.",
      .options =
          {
              kPipelineOption,
              {"--from", Option::kText, "D",
               "The first date or partition of a backfill (default: the routine run)"},
              {"--to", Option::kText, "D", "The last, included"},
              kDateOption,
              {"--reprocess", Option::kFlag, "", "Count objects that are already loaded too"},
              {"--work-items", Option::kCount, "N",
               "At most N work items (default: one a partition)"},
              {"--work-bytes", Option::kSize, "SIZE",
               "Work items of up to this much, such as 2GiB"},
          },
      .examples = {"plan pipeline.json", "plan pipeline.json --from 2026-07-01 --to 2026-07-31",
                   "plan pipeline.json --from 2026-01 --to 2026-06 --work-items 20 --json"},
      .run = ShowPlan,
  };
}

}  // namespace partingest::cli
