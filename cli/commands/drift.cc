#include "partingest/drift.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace partingest::cli {
namespace {

std::string DescribeDrift(const Drift& drift) {
  if (drift.fields.empty()) return "No field is new, gone or retyped.\n";
  Table table({{"FIELD"}, {"CHANGE"}, {"DATE"}, {"VALUES"}});
  bool retyped = false;
  for (const FieldDrift& field : drift.fields) {
    table.AddRow({Printable(field.field), std::string(ToString(field.change)), field.date,
                  fmt::format("{}", fmt::join(field.kinds, ", "))});
    retyped = retyped || field.change == FieldDrift::kRetyped;
  }
  std::string text = table.ToString();
  if (retyped) text += "\nTo widen a column, declare its new type and run `partingest migrate`.\n";
  if (!drift.columns.empty()) text += "\nTo add to records.columns:\n";
  for (const Column& column : drift.columns) {
    // A pipeline file would take ${ for a variable.
    const auto quoted = [](const std::string& name) {
      return JsonString(absl::StrReplaceAll(name, {{"${", "$${"}}));
    };
    text += fmt::format("  {{\"name\": {}, \"type\": \"{}\"{}}}{}\n", quoted(column.name),
                        ToString(column.type),
                        column.from == column.name ? "" : ", \"from\": " + quoted(column.from),
                        &column == &drift.columns.back() ? "" : ",");
  }
  return text;
}

absl::StatusOr<ExitCode> ShowDrift(Context& context) {
  PARTINGEST_ASSIGN_OR_RETURN(const SettingsAndLedger view, context.OpenLedger());
  PARTINGEST_ASSIGN_OR_RETURN(const Drift drift, ReadDrift(view.options, *view.ledger));
  context.console().Print(context.json() ? ToJson(drift) + '\n' : DescribeDrift(drift));
  return ExitCode::kDone;
}

}  // namespace

Command DriftCommand() {
  return {
      .name = "drift",
      .summary = "Show fields that are new, gone or of another type",
      .details =
          "Reads only the ledger, where runs note the fields that they see, nested ones too. The "
          "date "
          "is the first with the change, or the last that had a field which is gone. It prints the "
          "columns to add, and "
          "exits 0 whatever it shows.",
      .options = {kPipelineOption},
      .examples = {"drift pipeline.json"},
      .run = ShowDrift,
  };
}

}  // namespace partingest::cli
