#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <variant>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/demo_vendor.h"
#include "cli/report_view.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest::cli {
namespace {

struct DemoStep {
  std::string_view name;
  std::string_view story;
  // What the vendor does before the run.
  absl::Status (*deliver)(const DemoVendor& vendor);
};

absl::Status DeliverHistory(const DemoVendor& vendor) {
  for (int days_ago = 1; days_ago <= 30; ++days_ago) {
    for (int part = 0; part < 3; ++part) PARTINGEST_RETURN_IF_ERROR(vendor.Deliver(days_ago, part));
  }
  return absl::OkStatus();
}

std::vector<DemoStep> DemoSteps() {
  using Content = DemoVendor::Content;
  return {
      {"first", "A vendor has exported 30 days of events. The first run loads them all.",
       DeliverHistory},
      {"again", "Nothing is new. The run reads nothing, and does not list all history.",
       [](const DemoVendor&) { return absl::OkStatus(); }},
      {"late", "A file arrives two days late. Only that file is read.",
       [](const DemoVendor& vendor) { return vendor.Deliver(2, 3); }},
      {"correction", "The vendor corrects a file: some messages bounced. Rows change in place.",
       [](const DemoVendor& vendor) { return vendor.Deliver(1, 0, Content::kCorrected); }},
      {"corrupt", "A corrupt file arrives beside a good one. It adds no rows and stops no other.",
       [](const DemoVendor& vendor) {
         PARTINGEST_RETURN_IF_ERROR(vendor.Deliver(1, 3, Content::kTruncated));
         return vendor.Deliver(1, 4);
       }},
      {"repair", "The vendor sends that file again, whole. The failure clears.",
       [](const DemoVendor& vendor) { return vendor.Deliver(1, 3); }},
  };
}

struct DemoOutcome {
  Report report;
  // In the table afterwards.
  int64_t rows = 0;
  int64_t bounced = 0;
};

absl::StatusOr<DemoOutcome> RunAndCount(const Context& context, const Pipeline& pipeline) {
  DemoOutcome outcome;
  PARTINGEST_ASSIGN_OR_RETURN(outcome.report, pipeline.Run(context.run_options()));
  if (outcome.report.stopped) return absl::CancelledError("the demo was stopped");

  const PipelineOptions& options = pipeline.options();
  PARTINGEST_ASSIGN_OR_RETURN(const std::shared_ptr<Sink> sink,
                              context.registry().OpenSink(options.sink));
  const TableSpec table = {.name = options.sink.table,
                           .mode = Mode::kMerge,
                           .has_id = true,
                           .columns = options.records.columns};
  PARTINGEST_RETURN_IF_ERROR(sink->Read(table, {}, [&](const Row& row) {
    ++outcome.rows;
    if (row.values.front() == Value(std::string_view("bounced"))) ++outcome.bounced;
    return absl::OkStatus();
  }));
  return outcome;
}

std::string DescribeOutcome(const DemoOutcome& outcome) {
  const Report& report = outcome.report;
  std::string text = fmt::format(
      "   did:    ingested {} with {}, skipped {}\n"
      "   cost:   {}, {} listed, {} read, {}\n"
      "   table:  {}, {} bounced\n",
      FormatCount(report.objects_ingested, "object"), FormatCount(report.records_read, "record"),
      FormatCount(report.objects_skipped), FormatCount(report.list_requests, "list request"),
      FormatCount(report.keys_listed, "key"), FormatBytes(report.bytes_read),
      FormatElapsed(report.elapsed), FormatCount(outcome.rows, "row"),
      FormatCount(outcome.bounced));
  for (const Failure& failure : report.failures) {
    text += fmt::format("   failed: {}\n", DescribeFailure(failure));
  }
  return text;
}

absl::Status PlayDemo(const Context& context, const std::filesystem::path& folder) {
  const absl::Time now = context.arguments().Time("--now").value_or(absl::Now());
  const DemoVendor vendor(folder, absl::ToCivilDay(now, absl::UTCTimeZone()));
  PARTINGEST_ASSIGN_OR_RETURN(const std::string file, vendor.WritePipelineFile());
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline(file));

  std::vector<std::string> documents;
  for (const DemoStep& step : DemoSteps()) {
    PARTINGEST_RETURN_IF_ERROR(step.deliver(vendor));
    PARTINGEST_ASSIGN_OR_RETURN(const DemoOutcome outcome, RunAndCount(context, pipeline));
    documents.push_back(fmt::format(R"({{"name":"{}","rows":{},"bounced":{},"report":{}}})",
                                    step.name, outcome.rows, outcome.bounced,
                                    ToJson(outcome.report)));
    if (context.json()) continue;
    context.console().Print(
        fmt::format("{}. {}\n{}\n", documents.size(), step.story, DescribeOutcome(outcome)));
  }

  if (context.json()) {
    context.console().Print(fmt::format("{{\"steps\":[{}]}}\n", fmt::join(documents, ",")));
  } else if (context.arguments().Has("FOLDER")) {
    context.console().Print(fmt::format("Look around: partingest status {}\n", Printable(file)));
  } else {
    context.console().Print("To keep the files and look around: partingest demo FOLDER\n");
  }
  return absl::OkStatus();
}

absl::Status PlayDemoInGivenFolder(const Context& context, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || !std::filesystem::is_empty(folder, error)) {
    return absl::InvalidArgumentError(fmt::format("the demo needs a new or empty folder: {}: {}",
                                                  folder,
                                                  error ? error.message() : "it is not empty"));
  }
  return PlayDemo(context, folder);
}

absl::Status PlayDemoInTemporaryFolder(const Context& context) {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "partingest-demo-XXXXXX";
  if (!error && mkdtemp(folder.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) return absl::UnavailableError("cannot make a temporary folder: " + error.message());
  const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder, error); };
  return PlayDemo(context, folder);
}

absl::StatusOr<ExitCode> Demo(Context& context) {
  const std::string folder = context.arguments().Text("FOLDER");
  PARTINGEST_RETURN_IF_ERROR(folder.empty() ? PlayDemoInTemporaryFolder(context)
                                            : PlayDemoInGivenFolder(context, folder));
  return ExitCode::kDone;
}

}  // namespace

Command DemoCommand() {
  return {
      .name = "demo",
      .summary = "Watch a small made-up export being loaded",
      .details =
          "Makes a vendor's export and loads it into SQLite, then delivers a late file, a "
          "correction and a corrupt file, and shows what each run did and cost. It needs no "
          "pipeline file and no network.",
      .options = {{"FOLDER", Option::kText, "",
                   "A new or empty folder, which is kept (default: a temporary one)"}},
      .examples = {"demo", "demo playground"},
      .run = Demo,
  };
}

}  // namespace partingest::cli
