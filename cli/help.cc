#include "cli/help.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "cli/options.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

constexpr size_t kHelpWidth = 80;
constexpr size_t kOptionColumn = 28;

// Breaks `text` into lines that start at column `indent`, where the first is taken to be already.
std::string Wrap(std::string_view text, size_t indent) {
  std::string lines;
  size_t column = indent;
  for (const absl::string_view word : absl::StrSplit(internal::ToAbsl(text), ' ')) {
    if (column > indent && column + 1 + word.size() > kHelpWidth) {
      lines.append("\n").append(indent, ' ');
      column = indent;
    }
    if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += internal::ToStd(word);
    column += word.size();
  }
  return lines + '\n';
}

std::string Spell(const Option& option) {
  if (option.value.empty()) return std::string(option.name);
  return fmt::format("{} {}", option.name, option.value);
}

std::string DescribeOptions(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    const std::string term =
        fmt::format("  {}{}{}", option.letter, option.letter.empty() ? "" : ", ", Spell(option));
    text += term.size() + 2 <= kOptionColumn ? fmt::format("{:{}}", term, kOptionColumn)
                                             : fmt::format("{}\n{:{}}", term, "", kOptionColumn);
    text += Wrap(option.help, kOptionColumn);
  }
  return text;
}

}  // namespace

std::string ProgramHelp(std::span<const Command> commands) {
  std::string text =
      "partingest loads exported files from an object store into a table, exactly once.\n\n"
      "Usage: partingest COMMAND PIPELINE [options]\n"
      "       partingest COMMAND --help\n"
      "       partingest --version\n\n"
      "Commands:\n";
  std::string_view task;
  for (const Command& command : commands) {
    if (std::exchange(task, command.task) != command.task) text += fmt::format(" {}\n", task);
    text += fmt::format("  {:12}{}", command.name, Wrap(command.summary, 14));
  }
  return text + "\nOptions of every command:\n" + DescribeOptions(kCommonOptions) +
         "\nExit status:\n"
         "  0      Done\n"
         "  1      Something needs a person, such as a failed object\n"
         "  2      Bad usage, or a pipeline file that is wrong or contradicts the table\n"
         "  3      The store, ledger or sink is unreachable\n"
         "  128+N  Stopped by signal N; what was committed stays\n\n"
         "Examples:\n"
         "  partingest demo\n"
         "  partingest run pipeline.json\n";
}

std::string CommandHelp(const Command& command) {
  std::string text = fmt::format("Usage: partingest {}", command.name);
  for (const Option& option : command.options) {
    if (option.required) {
      text += fmt::format(" {}{}", Spell(option), option.repeats ? "..." : "");
    } else if (option.positional()) {
      text += fmt::format(" [{}]", option.name);
    }
  }
  text += fmt::format(" [options]\n\n{}.\n\n{}\nOptions:\n{}{}\nExamples:\n", command.summary,
                      Wrap(command.details, 0), DescribeOptions(command.options),
                      DescribeOptions(kCommonOptions));
  for (const std::string_view example : command.examples) {
    text += fmt::format("  partingest {}\n", example);
  }
  return text;
}

}  // namespace partingest::cli
