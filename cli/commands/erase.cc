#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/upkeep.h"

namespace partingest::cli {
namespace {

// A value with a stray space, quote or mark would match nothing, and the erasure would pass for
// done.
absl::Status ReadValuesFile(const std::string& path, std::vector<std::string>& values) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::ifstream file(path, std::ios::binary);
  int64_t number = 0;
  for (std::string line; std::getline(file, line);) {
    if (++number == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    const std::string_view value = TrimSpace(line);
    if (value.empty()) continue;
    if (value.starts_with('"') ||
        value.find_first_of(std::string_view("\r\t\0", 3)) != std::string_view::npos) {
      return absl::InvalidArgumentError(
          fmt::format("--values-file: line {} has a quote, a tab or a control character; it takes "
                      "UTF-8 text with one bare value "
                      "on each line. Nothing was erased",
                      number));
    }
    values.emplace_back(value);
  }
  if (file.eof()) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("--values-file: cannot read {}: {}", path,
                                                std::generic_category().message(errno)));
}

absl::StatusOr<ExitCode> EraseRows(Context& context) {
  const Arguments& arguments = context.arguments();
  if (!arguments.Has("--value") && !arguments.Has("--values-file")) {
    return absl::InvalidArgumentError("give --value or --values-file");
  }
  std::vector<std::string> values = arguments.Texts("--value");
  if (arguments.Has("--values-file"))
    PARTINGEST_RETURN_IF_ERROR(ReadValuesFile(arguments.Text("--values-file"), values));
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, context.OpenPipelineThatWarns());
  PARTINGEST_ASSIGN_OR_RETURN(const EraseResult result, Erase(pipeline, arguments.Text("--column"),
                                                              values, context.run_options()));
  context.console().Print(
      context.json()
          ? ToJson(result) + '\n'
          : fmt::format(
                "Erased {} for {}. Such records stay out from now on. The source's files and "
                "backups still hold them, and so do a lake table's old files until "
                "`partingest vacuum` deletes them: after its retention, or now with "
                "`--retain 0s --force`.\n{}",
                FormatCount(result.rows_erased, "row"), FormatCount(std::ssize(values), "value"),
                result.rows_erased == 0
                    ? "No row matched. A value must match exactly, in case and spacing too.\n"
                    : ""));
  return ExitCode::kDone;
}

}  // namespace

Command EraseCommand() {
  return {
      .name = "erase",
      .summary = "Delete a person's rows, and keep them out for good",
      .details =
          "Deletes the rows in which a column has one of the values. The table keeps keyed hashes "
          "of "
          "them, under records.hash_key, so no backfill or reset brings them back. It cannot be "
          "undone. "
          "If it is interrupted, repeat it.",
      .options = {kPipelineOption,
                  {"--column", Option::kText, "NAME", "A declared column, or _id",
                   /*required=*/true},
                  {.name = "--value",
                   .kind = Option::kText,
                   .value = "VALUE",
                   .help = "As the records have it, even if the column is hashed; may be repeated",
                   .repeats = true},
                  {"--values-file", Option::kText, "FILE",
                   "UTF-8 text with one value on each line"}},
      .examples = {"erase pipeline.json --column user_id --value 4711",
                   "erase pipeline.json --column email --values-file requests.txt"},
      .run = EraseRows,
  };
}

}  // namespace partingest::cli
