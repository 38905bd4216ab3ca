#include "cli/each_pipeline.h"

#include <algorithm>
#include <filesystem>
#include <future>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "base/status.h"
#include "cli/errors.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

// It is easily done by leaving `name` to a base, and each would take the other's files for its own.
absl::Status CheckNamesDiffer(const Context& context, const std::vector<std::string>& files) {
  std::map<std::pair<std::string, std::string>, std::string> seen;
  for (const std::string& file : files) {
    const absl::StatusOr<PipelineOptions> options = context.registry().LoadPipelineFile(file);
    if (!options.ok()) continue;
    const std::string& ledger =
        options->ledger.url.empty() ? options->sink.url : options->ledger.url;
    const auto [first, added] = seen.try_emplace({options->name, ledger}, file);
    if (added) continue;
    return absl::InvalidArgumentError(
        fmt::format(R"({} and {} both have the name "{}" in one ledger; give each its own)",
                    first->second, file, options->name));
  }
  return absl::OkStatus();
}

struct PipelineOutcome {
  ExitCode code = ExitCode::kDone;
  std::string printed;
};

PipelineOutcome RunForFile(const Context& whole, const std::string& file,
                           absl::StatusOr<ExitCode> (*command)(Context&)) {
  Console console(whole.console(), file + ": ");
  const auto run = [&]() -> absl::StatusOr<ExitCode> {
    Arguments arguments = whole.arguments();
    PARTINGEST_RETURN_IF_ERROR(arguments.Set(kPipelineOption, file));
    Context context(std::move(arguments), console, whole.stop());
    return command(context);
  };
  const ExitCode code = Attempt(run, whole.json(), console);
  return {code, console.TakePrinted()};
}

}  // namespace

absl::StatusOr<ExitCode> ForEachPipeline(Context& context,
                                         absl::StatusOr<ExitCode> (*command)(Context&),
                                         Turns turns) {
  const std::vector<std::string> files = context.arguments().Texts(kPipelinesOption.name);
  if (files.size() == 1) return command(context);
  for (const std::string& file : files) {
    // More likely an option's value that lacks its option than a pipeline.
    std::error_code error;
    if (!std::filesystem::exists(file, error))
      return absl::InvalidArgumentError(file + ": no such pipeline file, so none was run");
  }
  PARTINGEST_RETURN_IF_ERROR(CheckNamesDiffer(context, files));
  std::vector<std::future<PipelineOutcome>> outcomes;
  outcomes.reserve(files.size());
  for (const std::string& file : files) {
    outcomes.push_back(
        std::async(turns == Turns::kAllAtOnce ? std::launch::async : std::launch::deferred,
                   RunForFile, std::cref(context), file, command));
  }
  ExitCode worst = ExitCode::kDone;
  std::string entries;
  for (size_t i = 0; i < files.size(); ++i) {
    auto [code, printed] = outcomes[i].get();
    worst = std::max(worst, code);
    if (context.json()) {
      if (printed.ends_with('\n')) printed.pop_back();
      entries += fmt::format(R"({}{{"file":{},"exit_status":{},"result":{}}})", i == 0 ? "" : ",",
                             JsonString(files[i]), static_cast<int>(code), printed);
    } else {
      context.console().Print(
          fmt::format("{}== {}\n{}", i == 0 ? "" : "\n", Printable(files[i]), printed));
    }
  }
  if (context.json()) context.console().Print(fmt::format("{{\"pipelines\":[{}]}}\n", entries));
  return worst;
}

}  // namespace partingest::cli
