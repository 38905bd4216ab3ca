#include <optional>
#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/findings_view.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/options.h"
#include "cli/table.h"
#include "partingest/audit.h"

namespace partingest::cli {
namespace {

std::string DescribeSides(const CutoverSide& before, const CutoverSide& after) {
  Table table({{""}, {"OLD", Table::kRight}, {"NEW", Table::kRight}});
  const auto counts = [&](const char* title, int64_t CutoverSide::* count) {
    table.AddRow({title, FormatCount(before.*count), FormatCount(after.*count)});
  };
  const auto instant = [](const std::optional<absl::Time>& time) {
    return time ? FormatInstant(*time) : "-";
  };
  table.AddRow({"First partition read", before.first_partition, after.first_partition});
  table.AddRow({"Last partition read", before.last_partition, after.last_partition});
  counts("Objects read", &CutoverSide::objects_read);
  counts("Records read", &CutoverSide::records_read);
  counts("Rejects", &CutoverSide::records_rejected);
  table.AddRow({"Newest object", instant(before.newest_object), instant(after.newest_object)});
  counts("Events in the range", &CutoverSide::events);
  counts("Duplicates of them", &CutoverSide::duplicates);
  table.AddRow({"Newest of them", instant(before.newest_event), instant(after.newest_event)});
  return table.ToString();
}

std::string DescribeCutover(const CutoverResult& result) {
  std::string text =
      fmt::format("Events from {} until {}.\n\n{}", FormatInstant(result.begin),
                  FormatInstant(result.end), DescribeSides(result.old_source, result.new_source));
  text += DescribeFindings("Only in the old source", result.only_old);
  text += DescribeFindings("Only in the new source", result.only_new);
  text += DescribeFindings("Different", result.different);
  text += DescribeFindings("Unreadable in the old source", result.old_source.objects_unreadable);
  text += DescribeFindings("Unreadable in the new source", result.new_source.objects_unreadable);
  text += '\n';
  for (const std::string& warning : result.warnings) text += "Note: " + Printable(warning) + '\n';
  if (result.ok()) {
    return text +
           fmt::format("GO: the sources agree on {}.\n", FormatCount(result.matched, "event"));
  }
  text += "NO-GO:\n";
  for (const std::string& reason : result.reasons) text += "  " + Printable(reason) + '\n';
  return text;
}

absl::StatusOr<ExitCode> CompareSources(Context& context) {
  const Arguments& arguments = context.arguments();
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline before, context.OpenPipeline());
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline after, context.OpenPipeline(arguments.Text("NEW")));
  PARTINGEST_ASSIGN_OR_RETURN(const DateRange range, RequiredRange(arguments));
  PARTINGEST_ASSIGN_OR_RETURN(const CutoverResult result,
                              CheckCutover(before, after, range, context.run_options()));
  context.console().Print(context.json() ? ToJson(result) + '\n' : DescribeCutover(result));
  return result.ok() ? ExitCode::kDone : ExitCode::kNeedsPerson;
}

}  // namespace

Command CutoverCommand() {
  return {
      .name = "cutover",
      .summary = "Say whether a new source can take over from this one",
      .details =
          "Compares the two sources' events whose time lies in the range: schema, records, "
          "duplicates and freshness. Both pipelines need records.id and records.time. Writes "
          "nothing, and exits 1 on no-go.",
      .options =
          {
              kPipelineOption,
              {"NEW", Option::kText, "", "The new source's pipeline file", /*required=*/true},
              {"--from", Option::kText, "D",
               "The first month, date or hour, in the old source's time zone"},
              {"--to", Option::kText, "D", "The last, included"},
              kDateOption,
          },
      .examples = {"cutover old.json new.json --from 2026-08-01 --to 2026-08-07"},
      .run = CompareSources,
  };
}

}  // namespace partingest::cli
