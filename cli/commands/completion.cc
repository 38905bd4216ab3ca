#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

std::vector<Option> FlagsOf(const Command& command) {
  std::vector<Option> flags = command.options;
  flags.insert(flags.end(), kCommonOptions.begin(), kCommonOptions.end());
  flags.push_back({.name = "--help", .help = "Describe the command"});
  std::erase_if(flags, [](const Option& option) { return option.positional(); });
  return flags;
}

std::string ChoicesOf(const Option& option) {
  if (option.kind != Option::kChoice) return "";
  return absl::StrReplaceAll(std::string(option.value), {{"|", " "}});
}

// The body of a function, for bash and zsh alike. It sets `offer` from `command`, `previous` and
// `current`, and leaves it empty where a file's name is due.
std::string OfferScript() {
  std::string names;
  std::string cases;
  for (const Command& command : AllCommands()) {
    names.append(command.name).append(" ");
    std::string flags;
    for (const Option& flag : FlagsOf(command)) {
      flags.append(flag.name).append(" ");
      if (flag.kind != Option::kChoice) continue;
      cases +=
          fmt::format("    {}:{}:*) offer='{}' ;;\n", command.name, flag.name, ChoicesOf(flag));
    }
    cases += fmt::format("    {}:*:-*) offer='{}' ;;\n", command.name, flags);
  }
  return fmt::format(
      "  case $command:$previous:$current in\n"
      "    :*) offer='{}--help --version' ;;\n{}  esac\n",
      names, cases);
}

std::string BashScript() {
  return fmt::format(R"sh(_partingest() {{
  local command= offer= previous=${{COMP_WORDS[COMP_CWORD - 1]}} current=${{COMP_WORDS[COMP_CWORD]}}
  if ((COMP_CWORD > 1)); then command=${{COMP_WORDS[1]}}; fi
{}  COMPREPLY=($(compgen -W "$offer" -- "$current"))
}}
complete -o default -F _partingest partingest
)sh",
                     OfferScript());
}

std::string ZshScript() {
  return fmt::format(R"sh(#compdef partingest
  local command= offer= previous=$words[CURRENT-1] current=$words[CURRENT]
  if ((CURRENT > 2)); then command=$words[2]; fi
{}  if [[ -n $offer ]]; then compadd -- ${{=offer}}; else _files; fi
)sh",
                     OfferScript());
}

std::string FishScript() {
  const auto quoted = [](std::string_view text) {
    return "'" + absl::StrReplaceAll(std::string(text), {{"\\", "\\\\"}, {"'", "\\'"}}) + "'";
  };
  std::string script;
  for (const Command& command : AllCommands()) {
    script += fmt::format("complete -c partingest -f -n __fish_use_subcommand -a {} -d {}\n",
                          command.name, quoted(command.summary));
    for (const Option& flag : FlagsOf(command)) {
      std::string value = flag.kind == Option::kFlag ? "" : " -r";
      if (flag.kind == Option::kChoice) value = " -x -a " + quoted(ChoicesOf(flag));
      script +=
          fmt::format("complete -c partingest -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                      command.name, flag.name.substr(2), value, quoted(flag.help));
    }
  }
  return script;
}

absl::StatusOr<ExitCode> Completion(Context& context) {
  const std::string shell = context.arguments().Text("SHELL");
  if (shell != "bash" && shell != "zsh" && shell != "fish") {
    return absl::InvalidArgumentError("SHELL must be bash, zsh or fish");
  }
  const std::string script =
      shell == "bash" ? BashScript() : (shell == "zsh" ? ZshScript() : FishScript());
  context.console().Print(context.json() ? fmt::format("{{\"script\":{}}}\n", JsonString(script))
                                         : script);
  return ExitCode::kDone;
}

}  // namespace

Command CompletionCommand() {
  return {
      .name = "completion",
      .summary = "Print a script with which a shell completes commands and options",
      .details = "The bundle and the conda package have these scripts under share/.",
      .options = {{"SHELL", Option::kText, "", "bash, zsh or fish", /*required=*/true}},
      .examples = {"completion bash > ~/.local/share/bash-completion/completions/partingest"},
      .run = Completion,
  };
}

}  // namespace partingest::cli
