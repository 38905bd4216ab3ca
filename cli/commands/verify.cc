#include <string>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/findings_view.h"
#include "cli/context.h"
#include "cli/date_range.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "partingest/audit.h"

namespace partingest::cli {
namespace {

std::string VerdictOf(const VerifyResult& result) {
  if (result.partitions_verified == 0) return "Nothing was verified.\n";
  if (result.ok() && result.records_read == 0)
    return "OK, but the source has no record in this range.\n";
  if (result.ok()) return "OK: the table matches the source.\n";
  std::string text = "NOT OK.\n";
  if (result.objects_not_loaded.count > 0) {
    text += "`backfill` over this range loads what is not loaded.\n";
  } else if (result.missing.count + result.different.count > 0) {
    text += "`backfill --reprocess` over this range writes its rows again.\n";
  }
  if (result.failures.count > 0) text += kFailureAdvice;
  return text;
}

std::string DescribeVerification(const VerifyResult& result) {
  std::string text =
      fmt::format("Read {} from {} in {}.\n", FormatCount(result.records_read, "record"),
                  FormatCount(result.objects_read, "object"),
                  FormatCount(result.partitions_verified, "partition"));
  const auto line = [&](std::string_view title, int64_t count) {
    if (count > 0) text += fmt::format("  {}: {}\n", title, FormatCount(count));
  };
  line("Rows that match", result.rows_matched);
  line("Rejects", result.records_rejected);
  line("Filtered", result.records_filtered);
  line("Erased", result.records_erased);
  line("Higher-ranking rows from other partitions or pipelines", result.rows_from_elsewhere);
  line("Rows kept from superseded versions", result.rows_superseded);
  line("Rows kept from objects that are gone", result.rows_vanished);
  line("Rows whose object was not read", result.rows_unverified);
  line("Partitions past source.retention, not verified", result.partitions_expired);
  text += DescribeFindings("Missing from the table", result.missing);
  text += DescribeFindings("Unexpected in the table", result.unexpected);
  text += DescribeFindings("Different", result.different);
  text += DescribeFindings("Objects not loaded yet", result.objects_not_loaded);
  text += DescribeFindings("Failures in the ledger", result.failures);
  text += DescribeFindings("Objects that cannot be read now", result.objects_unreadable);
  text += DescribeFindings("Dismissed objects", result.objects_dismissed);
  if (!result.unchecked.empty()) text += "\nNot checked:\n";
  for (const std::string& what : result.unchecked) text += "  " + Printable(what) + '\n';
  return text + '\n' + VerdictOf(result);
}

absl::StatusOr<ExitCode> VerifyRange(Context& context) {
  const Arguments& arguments = context.arguments();
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
  PARTINGEST_ASSIGN_OR_RETURN(const DateRange range, RequiredRange(arguments));
  PARTINGEST_ASSIGN_OR_RETURN(const VerifyResult result,
                              VerifyWith(pipeline, range,
                                         {.strict = arguments.Has("--strict"),
                                          .by_event_time = arguments.Has("--by-event-time"),
                                          .run = context.run_options()}));
  context.console().Print(context.json() ? ToJson(result) + '\n' : DescribeVerification(result));
  return result.ok() ? ExitCode::kDone : ExitCode::kNeedsPerson;
}

}  // namespace

Command VerifyCommand() {
  return {
      .name = "verify",
      .summary = "Read a range again and compare it with the table",
      .details =
          "Compares ids and values, and writes nothing. Exits 1 if a row is missing, unexpected "
          "or different, or an object is not loaded, failed or unreadable.",
      .options =
          {
              kPipelineOption,
              {"--from", Option::kText, "D", "The first date or partition"},
              {"--to", Option::kText, "D", "The last, included"},
              kDateOption,
              {"--by-event-time", Option::kFlag, "",
               "Select events by their time, in any partition"},
              {"--strict", Option::kFlag, "", "Also fail on rows whose object is gone or replaced"},
          },
      .examples = {"verify pipeline.json --from 2026-08-03 --to 2026-08-03"},
      .run = VerifyRange,
  };
}

}  // namespace partingest::cli
