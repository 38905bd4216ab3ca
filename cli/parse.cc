// The only file that includes CLI11, which is slow to compile.

#include "cli/parse.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "base/status.h"
#include "cli/options.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest::cli {
namespace {

bool HasFlag(std::span<const std::string> words, std::string_view flag) {
  const auto end = std::ranges::find(words, "--");
  return std::find(words.begin(), end, flag) != end;
}

absl::StatusOr<const Command*> FindCommand(std::span<const Command> commands,
                                           std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == name) return &command;
    names.push_back(command.name);
  }
  const std::string problem =
      name.empty() ? "a command must come first" : fmt::format("unknown command \"{}\"", name);
  return absl::InvalidArgumentError(
      fmt::format("{}; the commands are {}", problem, fmt::join(names, ", ")));
}

const CLI::Option* Declare(const Option& option, CLI::App& app) {
  std::string names(option.name);
  if (!option.letter.empty()) names.append(",").append(option.letter);
  if (option.kind == Option::kFlag) return app.add_flag(names)->disable_flag_override();
  CLI::Option* declared = app.add_option(names)->required(option.required);
  if (!option.repeats) return declared;
  declared->take_all();
  return option.positional() ? declared->expected(1, -1)->allow_extra_args() : declared;
}

absl::StatusOr<Arguments> ParseOptions(const Command& command, std::span<const std::string> words) {
  std::vector<Option> options = command.options;
  options.insert(options.end(), kCommonOptions.begin(), kCommonOptions.end());
  try {
    CLI::App app;
    std::vector<const CLI::Option*> parsed;
    parsed.reserve(options.size());
    for (const Option& option : options) parsed.push_back(Declare(option, app));
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));

    Arguments arguments;
    for (size_t i = 0; i < options.size(); ++i) {
      if (parsed[i]->count() == 0) continue;
      for (const std::string& value :
           options[i].repeats ? parsed[i]->results() : std::vector{parsed[i]->as<std::string>()}) {
        PARTINGEST_RETURN_IF_ERROR(arguments.Set(options[i], value));
      }
    }
    return arguments;
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace

absl::StatusOr<Request> Parse(std::span<const Command> commands,
                              std::span<const std::string> words) {
  if (HasFlag(words, "--version")) return Request{.action = Request::kVersion};
  bool help = HasFlag(words, "--help") || HasFlag(words, "-h");
  if (!words.empty() && words.front() == "help") {
    help = true;
    words = words.subspan(1);
  }
  const bool named = !words.empty() && !words.front().starts_with('-');
  if (help && !named) return Request{.action = Request::kHelp};

  PARTINGEST_ASSIGN_OR_RETURN(const Command* command,
                              FindCommand(commands, named ? words.front() : ""));
  if (help) return Request{.action = Request::kHelp, .command = command};

  absl::StatusOr<Arguments> arguments = ParseOptions(*command, words.subspan(1));
  if (!arguments.ok()) {
    return absl::InvalidArgumentError(fmt::format(
        "{} (see partingest {} --help)", internal::Message(arguments.status()), command->name));
  }
  return Request{.command = command, .arguments = *std::move(arguments)};
}

bool AsksForJson(std::span<const std::string> words) { return HasFlag(words, "--json"); }

}  // namespace partingest::cli
