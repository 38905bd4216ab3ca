#pragma once

// How a command describes itself. Parsing, checking values and help all follow from this.

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace partingest::cli {

class Context;

enum class ExitCode {
  kDone = 0,
  kNeedsPerson = 1,  // A failed object or a refusal stands.
  kBadUsage = 2,     // Or a pipeline file that is wrong, or contradicts the ledger or table.
  kFault = 3,        // The store, ledger or sink is unreachable.
};

struct Option {
  // What the value must be. Each kind has its getter in Arguments.
  enum Kind { kFlag, kText, kChoice, kCount, kNumber, kSize, kDuration, kTime };

  // "--date", or "PIPELINE" for a positional argument.
  std::string_view name;
  Kind kind = kFlag;
  // The value's name in help. For kChoice, the choices: "text|json".
  std::string_view value;
  // Ends with the default, if there is one.
  std::string_view help;
  bool required = false;
  // A one-letter alias: "-v".
  std::string_view letter;
  // It may be given several times. Arguments::Texts has the values.
  bool repeats = false;

  bool positional() const { return !name.starts_with('-'); }
};

struct Command {
  std::string_view name;
  // One line for the list of commands, then a paragraph for its own help.
  std::string_view summary;
  std::string_view details;
  // Besides those that every command takes.
  std::vector<Option> options;
  // Each is what follows the program's name.
  std::vector<std::string_view> examples;
  // Prints its result: under --json, one document. An error is printed for it.
  absl::StatusOr<ExitCode> (*run)(Context& context) = nullptr;
  // Its heading in the list of commands.
  std::string_view task;
};

}  // namespace partingest::cli
