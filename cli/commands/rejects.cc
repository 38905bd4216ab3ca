#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/report_view.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/inspect.h"

namespace partingest::cli {
namespace {

// "name":"text", and beside it the exact bytes if JSON cannot hold them.
std::string BytesMember(std::string_view name, const std::string& bytes) {
  std::string member = fmt::format(R"("{}":{})", name, JsonString(bytes));
  if (!IsUtf8(bytes))
    member += fmt::format(R"(,"{}_base64":"{}")", name, absl::Base64Escape(bytes));
  return member;
}

// Prints entries as they are read, since a ledger can hold more of them than memory.
class RejectPrinter {
 public:
  RejectPrinter(const Context& context, const SettingsAndLedger& view)
      : context_(context), view_(view) {}

  absl::Status PrintJson() {
    Console& console = context_.console();
    console.Print(R"({"rejects":[)");
    absl::Status status = ForEachReject(view_.options, *view_.ledger, [&](const Reject& reject) {
      return Emit(fmt::format(R"({}{{{},"version":{},"row":{},"reason":{},{}}})",
                              rejects_++ == 0 ? "" : ",", BytesMember("key", reject.key),
                              JsonString(reject.version), reject.row, JsonString(reject.reason),
                              BytesMember("raw", reject.raw)));
    });
    console.Print(R"(],"failed":[)");
    if (status.ok()) {
      status = ForEachFailure(view_.options, *view_.ledger, [&](const Failure& failure) {
        return Emit(fmt::format(R"({}{{"partition":{},{},"reason":{}}})",
                                failures_++ == 0 ? "" : ",", JsonString(failure.partition),
                                BytesMember("key", failure.key), JsonString(failure.reason)));
      });
    }
    console.Print(status.ok() ? "]}\n"
                              : fmt::format("],\"error\":{},\"code\":\"{}\"}}\n",
                                            JsonString(internal::Message(status)),
                                            absl::StatusCodeToString(status.code())));
    return status;
  }

  absl::Status PrintText() {
    PARTINGEST_RETURN_IF_ERROR(
        ForEachReject(view_.options, *view_.ledger,
                      [&](const Reject& reject) { return Emit(Describe(reject)); }));
    if (rejects_ > 0) context_.console().Print("\n");
    PARTINGEST_RETURN_IF_ERROR(
        ForEachFailure(view_.options, *view_.ledger, [&](const Failure& failure) {
          return Emit(fmt::format("{}  {}\n", failures_++ == 0 ? "Failed:\n" : "",
                                  DescribeFailure(failure)));
        }));
    return Emit(fmt::format("{}{}, {}.\n", failures_ > 0 ? "\n" : "",
                            FormatCount(rejects_, "rejected record"),
                            FormatCount(failures_, "failure")));
  }

  // Whether the listing ended because stdout took no more.
  bool output_closed() const { return output_closed_; }

 private:
  absl::Status Emit(std::string_view text) {
    output_closed_ = !context_.console().Print(text);
    if (output_closed_ || context_.stop().stop_requested()) {
      return absl::CancelledError("stopped before the end of the list");
    }
    return absl::OkStatus();
  }

  // Under a heading for each object.
  std::string Describe(const Reject& reject) {
    constexpr size_t kRawShown = 200;
    std::string text;
    if (rejects_++ == 0 || reject.key != last_key_) {
      last_key_ = reject.key;
      text = Printable(reject.key) + '\n';
    }
    return text + fmt::format("  row {:<7} {}\n{:14}{}{}\n", reject.row, Printable(reject.reason),
                              "", Printable(std::string_view(reject.raw).substr(0, kRawShown)),
                              reject.raw.size() > kRawShown ? "..." : "");
  }

  const Context& context_;
  const SettingsAndLedger& view_;
  int64_t rejects_ = 0;
  int64_t failures_ = 0;
  std::string last_key_;
  bool output_closed_ = false;
};

absl::StatusOr<ExitCode> ShowRejects(Context& context) {
  const Arguments& arguments = context.arguments();
  if (arguments.Has("--replay") && arguments.Has("--dismiss")) {
    return absl::InvalidArgumentError("give --replay or --dismiss, not both");
  }
  if (arguments.Has("--replay")) {
    PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
    PARTINGEST_ASSIGN_OR_RETURN(const Report report, pipeline.Replay(context.run_options()));
    return PrintReport(context, report);
  }
  if (arguments.Has("--dismiss")) {
    const std::string key = arguments.Text("--dismiss");
    PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipeline());
    PARTINGEST_RETURN_IF_ERROR(pipeline.Dismiss(key));
    if (!context.json()) {
      context.console().Print(
          fmt::format("Dismissed {}. The next run goes on without it.\n", Printable(key)));
      return ExitCode::kDone;
    }
  }
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  RejectPrinter printer(context, view);
  absl::Status status = context.json() ? printer.PrintJson() : printer.PrintText();
  if (!status.ok() && !printer.output_closed()) return status;
  return ExitCode::kDone;
}

}  // namespace

Command RejectsCommand() {
  return {
      .name = "rejects",
      .summary = "List rejected records and failed objects, with reasons",
      .details =
          "Listing reads only the ledger, and exits 0 whatever it shows. An entry stays until a "
          "new version of its object replaces it. Long records are cut short, except under "
          "--json. --replay is a run, and prints and exits as one.",
      .options =
          {
              kPipelineOption,
              {"--dismiss", Option::kText, "KEY",
               "Accept a failed object, or by its label a refused partition"},
              {"--replay", Option::kFlag, "",
               "Read the objects that have rejects or failed again, after a fix to the pipeline "
               "file"},
              kForceOption,
          },
      .examples = {"rejects pipeline.json --json", "rejects pipeline.json --replay",
                   "rejects pipeline.json --dismiss event_date=2026-08-03/part-7.json.gz"},
      .run = ShowRejects,
  };
}

}  // namespace partingest::cli
