#include "cli/report_view.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "base/reject_text.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest::cli {
namespace {

constexpr std::string_view kMisfitAdvice =
    "If the feed's types have changed, `drift` shows how. Declare a wider type and `migrate`, or "
    "set "
    "records.on_mismatch to \"rest\"; the next run reads these files again.\n";

// "3 skipped, 1 late", leaving out zeros.
std::string NonZero(std::initializer_list<std::pair<int64_t, std::string_view>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : counts) {
    if (count != 0) parts.push_back(fmt::format("{} {}", FormatCount(count), what));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// "a, b, c and 7 more".
std::string FirstFew(const std::vector<std::string>& names) {
  constexpr size_t kShown = 10;
  const std::span shown(names.data(), std::min(names.size(), kShown));
  std::string text = Printable(fmt::format("{}", fmt::join(shown, ", ")));
  if (names.size() > kShown) text += fmt::format(" and {} more", names.size() - kShown);
  return text;
}

std::string DescribeCounts(const Report& report) {
  Table table({{}, {.align = Table::kRight}, {}});
  table.AddRow({"Partitions listed", FormatCount(report.partitions_listed)});
  table.AddRow({"Keys listed", FormatCount(report.keys_listed),
                FormatCount(report.list_requests, "list request")});
  table.AddRow({"Objects ingested", FormatCount(report.objects_ingested),
                NonZero({{report.objects_skipped, "already loaded"},
                         {report.objects_ignored, "ignored"},
                         {report.objects_failed, "failed"},
                         {report.objects_late, "late"},
                         {report.objects_changed, "changed"}})});
  table.AddRow({"Bytes read", FormatBytes(report.bytes_read),
                FormatCount(report.read_requests, "read request")});
  table.AddRow({"Records read", FormatCount(report.records_read),
                NonZero({{report.records_rejected, "rejected"},
                         {report.records_misplaced, "misplaced"},
                         {report.records_filtered, "filtered"},
                         {report.records_erased, "erased"}})});
  table.AddRow({"Commits", FormatCount(report.commits)});
  table.AddRow({"Elapsed", FormatElapsed(report.elapsed)});
  return table.ToString();
}

std::string DescribeUnusual(const Report& report) {
  std::string notes;
  if (report.full_scan) notes += kFullScanNote;
  if (!report.partitions_busy.empty()) {
    notes += fmt::format("Busy, so left to another worker or the next run: {}.\n",
                         FirstFew(report.partitions_busy));
  }
  if (report.records_rejected > 0) {
    notes += fmt::format("Rejected: {}. `partingest rejects` shows why.\n",
                         FormatCount(report.records_rejected, "record"));
  }
  if (report.values_rescued > 0) {
    notes += fmt::format(
        "Kept in _rest for not fitting their columns: {}. `partingest drift` shows the fields.\n",
        FormatCount(report.values_rescued, "value"));
  }
  if (!report.undeclared_fields.empty()) {
    std::vector<std::string> fields;
    fields.reserve(report.undeclared_fields.size());
    for (const auto& [name, count] : report.undeclared_fields) {
      fields.push_back(fmt::format("{} ({})", name, FormatCount(count)));
    }
    notes += fmt::format("Fields with no column: {}.\n", FirstFew(fields));
  }
  notes += DescribeWarnings(report.warnings);
  if (report.capped) notes += "Capped: the limit was reached. Run again to go on.\n";
  if (report.stopped) notes += "Stopped early. What was committed stays; run again to go on.\n";
  return notes;
}

}  // namespace

std::string DescribeWarnings(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings)
    text += fmt::format("Warning: {}.\n", Printable(warning));
  return text;
}

std::string DescribeReport(const Report& report) {
  const std::string notes = DescribeUnusual(report);
  return DescribeCounts(report) + (notes.empty() ? "" : "\n") + notes;
}

std::string DescribeFailure(const Failure& failure) {
  const std::string what = failure.key.empty() ? "partition " + failure.partition : failure.key;
  const std::string prefix = what + ": ";
  return Printable(failure.reason.starts_with(prefix) ? failure.reason : prefix + failure.reason);
}

ExitCode PrintReport(const Context& context, const Report& report) {
  context.console().Print(context.json() ? ToJson(report) + '\n' : DescribeReport(report));
  return PrintFailures(context, report);
}

ExitCode PrintRangeReport(const Context& context, const Report& report) {
  const ExitCode code = PrintReport(context, report);
  if (report.partitions_busy.empty() || report.capped) return code;
  context.console().Tell("partingest: not done: another worker still has " +
                         FirstFew(report.partitions_busy));
  return ExitCode::kNeedsPerson;
}

ExitCode PrintFailures(const Context& context, const Report& report) {
  if (report.failures.empty()) return ExitCode::kDone;

  Console& console = context.console();
  if (!context.json()) console.Print("\nFailed:\n");
  for (const Failure& failure : report.failures) {
    if (context.json()) {
      console.Tell("partingest: failed: " + DescribeFailure(failure));
    } else {
      console.Print(fmt::format("  {}\n", DescribeFailure(failure)));
    }
  }
  const auto misfits = std::ranges::count_if(report.failures, [](const Failure& failure) {
    return failure.reason.find(kMisfitWords) != std::string::npos;
  });
  if (!context.json() && misfits > 0) console.Print(kMisfitAdvice);
  if (!context.json() && misfits < std::ssize(report.failures)) console.Print(kFailureAdvice);
  return ExitCode::kNeedsPerson;
}

}  // namespace partingest::cli
