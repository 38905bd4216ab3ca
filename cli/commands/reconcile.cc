#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/open_inventory.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/inventory.h"

namespace partingest::cli {
namespace {

std::string DescribeKeys(std::string_view heading, int64_t count,
                         const std::vector<std::string>& keys) {
  constexpr int64_t kKeysShown = 20;
  if (count == 0) return "";
  std::string text = fmt::format("\n{}: {}\n", heading, FormatCount(count));
  int64_t shown = 0;
  for (const std::string& key : keys) {
    if (shown == kKeysShown) break;
    text += fmt::format("  {}\n", Printable(key));
    ++shown;
  }
  if (count > shown) text += fmt::format("  and {} more\n", FormatCount(count - shown));
  return text;
}

std::string DescribeReconciliation(const Reconciliation& found) {
  const Report& report = found.report;
  return DescribeReport(report) + DescribeKeys("Late", report.objects_late, report.late) +
         DescribeKeys("Changed", report.objects_changed, report.changed) +
         DescribeKeys("Vanished from the store", found.objects_vanished, found.vanished) +
         DescribeKeys("Strays, outside the layout or before source.start, and not loaded",
                      found.objects_stray, found.strays) +
         (found.objects_stray > 0
              ? "If they are another export's, leave them out with source.exclude or "
                "source.include. A glob with a '/' is matched against the whole key.\n"
              : "");
}

std::string DescribeInventory(const InventoryReconciliation& result) {
  if (!result.created) return "";
  return fmt::format(
      "\nThe inventory is of {}, {:.1f} hours old. It has {} under source.url; {} checked there.\n",
      FormatInstant(*result.created), absl::ToDoubleHours(result.age),
      FormatCount(result.keys, "key"), FormatCount(result.keys_checked));
}

ExitCode EndReconciliation(const Context& context, const Reconciliation& found) {
  const ExitCode code = PrintFailures(context, found.report);
  return found.objects_stray > 0 ? ExitCode::kNeedsPerson : code;
}

absl::StatusOr<ExitCode> ReconcileByInventory(const Context& context, const Pipeline& pipeline,
                                              const std::optional<DateRange>& range) {
  PARTINGEST_ASSIGN_OR_RETURN(
      const Inventory inventory,
      OpenInventory(context.registry(), context.arguments().Text("--inventory"),
                    pipeline.options().source));
  PARTINGEST_ASSIGN_OR_RETURN(
      const InventoryReconciliation result,
      ReconcileInventory(pipeline, inventory, range, context.run_options()));
  context.console().Print(context.json()
                              ? ToJson(result) + '\n'
                              : DescribeReconciliation(result.found) + DescribeInventory(result));
  return EndReconciliation(context, result.found);
}

absl::StatusOr<ExitCode> Reconcile(Context& context) {
  const Arguments& arguments = context.arguments();
  PARTINGEST_ASSIGN_OR_RETURN(const std::optional<DateRange> range, OptionalRange(arguments));
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  if (arguments.Has("--inventory")) return ReconcileByInventory(context, pipeline, range);
  PARTINGEST_ASSIGN_OR_RETURN(const Reconciliation found,
                              pipeline.Reconcile(range, context.run_options()));
  context.console().Print(context.json() ? ToJson(found) + '\n' : DescribeReconciliation(found));
  return EndReconciliation(context, found);
}

}  // namespace

Command ReconcileCommand() {
  return {
      .name = "reconcile",
      .summary = "List everything, load what was missed, and name what does not fit",
      .details =
          "Lists the whole source, so its cost grows with history. Reports late, changed and "
          "vanished objects, and exits 1 on strays: data outside the layout or before "
          "source.start. With a range it lists only that range's prefixes. With --inventory it "
          "reads an S3 Inventory report instead of listing, and cannot tell what has vanished.",
      .options =
          {
              kPipelineOption,
              {"--from", Option::kText, "D", "The first date or partition (default: everything)"},
              {"--to", Option::kText, "D", "The last, included"},
              kDateOption,
              {"--inventory", Option::kText, "URL", "The manifest.json of an S3 Inventory report"},
              kForceOption,
              kRequestRateOption,
              kByteRateOption,
          },
      .examples =
          {"reconcile pipeline.json", "reconcile pipeline.json --from 2026-07 --to 2026-07 --json",
           "reconcile pipeline.json --inventory s3://audit/daily/2026-08-03T01-00Z/manifest.json"},
      .run = Reconcile,
  };
}

}  // namespace partingest::cli
