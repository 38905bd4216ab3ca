#include <algorithm>
#include <string>

#include "base/span_text.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/options.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/monitor.h"

namespace partingest::cli {
namespace {

std::string LatenessHistogram(const Lateness& lateness) {
  constexpr int64_t kLongestBar = 40;
  const int64_t most = std::ranges::max(lateness.histogram, {}, &Lateness::Bucket::objects).objects;
  Table table({{"AFTER THE PERIOD'S END"}, {"OBJECTS", Table::kRight}, {}});
  for (const Lateness::Bucket& bucket : lateness.histogram) {
    std::string name = "later";
    if (bucket.up_to == absl::ZeroDuration()) {
      name = "not after it";
    } else if (bucket.up_to != absl::InfiniteDuration()) {
      name = "up to " + FormatSpan(bucket.up_to);
    }
    // Rounded up, so that a single straggler shows.
    const auto length = static_cast<size_t>((bucket.objects * kLongestBar + most - 1) / most);
    table.AddRow({name, FormatCount(bucket.objects), std::string(length, '#')});
    if (bucket.up_to >= lateness.maximum) break;
  }
  return table.ToString();
}

std::string DescribeLateness(const Lateness& lateness) {
  if (lateness.objects == 0) {
    return "Nothing to measure: the ledger has no object in the range, or the layout has no "
           "date.\n";
  }
  // Rounded down, so that 100% means all.
  const int64_t basis_points = lateness.objects_caught * 10'000 / lateness.objects;
  return fmt::format(
      "{}\nMedian {}, 99th percentile {}, maximum {}.\n"
      "source.lateness is {} and catches {} of {} ({}.{:02}%). {} would catch 99.9%.\n"
      "These are modified times: a copied or rewritten object counts as late.\n",
      LatenessHistogram(lateness), FormatSpan(lateness.median), FormatSpan(lateness.p99),
      FormatSpan(lateness.maximum), FormatSpan(lateness.window),
      FormatCount(lateness.objects_caught), FormatCount(lateness.objects, "object"),
      basis_points / 100, basis_points % 100, FormatSpan(lateness.suggested_window));
}

absl::StatusOr<ExitCode> ShowLateness(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const DateRange range, OpenEndedRange(context.arguments()));
  const LatenessQuery query = {.from = range.from, .to = range.to};
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(const Lateness lateness,
                              MeasureLateness(view.options, *view.ledger, query));
  context.console().Print(context.json() ? ToJson(lateness) + '\n' : DescribeLateness(lateness));
  return ExitCode::kDone;
}

}  // namespace

Command LatenessCommand() {
  return {
      .name = "lateness",
      .summary = "Measure how late objects arrive, to choose source.lateness",
      .details =
          "Reads only the ledger. An object's lateness is its modified time less its period's "
          "end. A bulk copy or a rewrite renews that time, so leave such dates out; and an object "
          "that has not been found yet is not counted.",
      .options =
          {
              kPipelineOption,
              {"--from", Option::kText, "D",
               "The first date or partition (default: the ledger's first)"},
              {"--to", Option::kText, "D", "The last, included (default: the ledger's last)"},
              kDateOption,
          },
      .examples = {"lateness pipeline.json", "lateness pipeline.json --from 2026-06 --to 2026-07"},
      .run = ShowLateness,
  };
}

}  // namespace partingest::cli
