#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/context.h"
#include "cli/errors.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/process.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest::cli {
namespace {

std::string DescribeVersion(bool json) {
  if (!json) return "partingest " PARTINGEST_VERSION "\nadapters: " PARTINGEST_ADAPTERS "\n";
  std::vector<std::string> adapters = absl::StrSplit(PARTINGEST_ADAPTERS, ' ', absl::SkipEmpty());
  for (std::string& adapter : adapters) adapter = JsonString(adapter);
  return fmt::format("{{\"version\":\"{}\",\"adapters\":[{}]}}\n", PARTINGEST_VERSION,
                     fmt::join(adapters, ","));
}

absl::StatusOr<ExitCode> Dispatch(std::span<const std::string> words, Console& console,
                                  const std::stop_token& stop) {
  const std::vector<Command> commands = AllCommands();
  PARTINGEST_ASSIGN_OR_RETURN(Request request, Parse(commands, words));
  if (request.action == Request::kRun) {
    Context context(std::move(request.arguments), console, stop);
    return request.command->run(context);
  }
  if (request.action == Request::kVersion) {
    console.Print(DescribeVersion(AsksForJson(words)));
    return ExitCode::kDone;
  }
  const std::string help = request.command ? CommandHelp(*request.command) : ProgramHelp(commands);
  console.Print(AsksForJson(words) ? fmt::format("{{\"help\":{}}}\n", JsonString(help)) : help);
  return ExitCode::kDone;
}

int Main(std::span<const std::string> words) {
  PrepareProcess();
  const SignalWatcher signals;
  Console console;

  ExitCode code = Attempt([&] { return Dispatch(words, console, signals.token()); },
                          AsksForJson(words), console);
  if (const absl::Status flushed = console.Flush(); !flushed.ok()) {
    code = PrintError(flushed, /*json=*/false, console);
  }
  return signals.received() != 0 ? ExitStatusOfSignal(signals.received()) : static_cast<int>(code);
}

}  // namespace
}  // namespace partingest::cli

int main(int argc, char** argv) {
  return partingest::cli::Main(std::vector<std::string>(argv + 1, argv + argc));
}
