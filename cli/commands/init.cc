#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/suggest.h"

namespace partingest::cli {
namespace {

// A pipeline file's paths are relative to the file, and where that will be saved is not known.
std::string WithAbsolutePath(const std::string& url) {
  if (url.find("://") != std::string::npos) return url;
  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(url, error);
  return error ? url : path.lexically_normal().string();
}

absl::StatusOr<AdapterOptions> ParseSourceOptions(std::string_view text) {
  AdapterOptions options;
  while (!text.empty()) {
    const std::string_view pair = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), pair.size() + 1));
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos) {
      return absl::InvalidArgumentError("--options takes NAME=VALUE pairs, separated by commas");
    }
    options[std::string(pair.substr(0, equals))] = pair.substr(equals + 1);
  }
  return options;
}

absl::StatusOr<ExitCode> Init(Context& context) {
  const Arguments& arguments = context.arguments();
  SuggestRequest request{
      .url = WithAbsolutePath(arguments.Text("URL")),
      .name = arguments.Has("--name") ? arguments.Text("--name") : "events",
      .sink_url = arguments.Has("--sink") ? arguments.Text("--sink") : "sqlite:warehouse.db",
      .formats = context.registry().formats()};
  PARTINGEST_ASSIGN_OR_RETURN(request.options, ParseSourceOptions(arguments.Text("--options")));
  PARTINGEST_ASSIGN_OR_RETURN(
      const std::shared_ptr<ObjectStore> store,
      context.registry().OpenStore({.url = request.url, .options = request.options}));
  PARTINGEST_ASSIGN_OR_RETURN(const Suggestion suggestion, SuggestPipeline(*store, request));

  Console& console = context.console();
  const std::string& file = context.json() ? suggestion.json : suggestion.text;
  console.Print(file.ends_with('\n') ? file : file + '\n');
  console.Tell(fmt::format("partingest: sampled {} with {} and {}",
                           FormatBytes(suggestion.bytes_read),
                           FormatCount(suggestion.list_requests, "list request"),
                           FormatCount(suggestion.read_requests, "read request")));
  for (const std::string& doubt : suggestion.doubts) {
    console.Tell("partingest: unsure: " + Printable(doubt));
  }
  return ExitCode::kDone;
}

}  // namespace

Command InitCommand() {
  return {
      .name = "init",
      .summary = "Study a store and print a pipeline file for it",
      .details =
          "Infers the layout, format, columns, id and time from a bounded sample, and prints a "
          "commented pipeline file that runs as it is. What the sample cost and what it left "
          "unsure go to stderr. Under --json the file has no comments.",
      .options =
          {
              {"URL", Option::kText, "", "The source: an s3://, gs:// or az:// URL, or a folder",
               /*required=*/true},
              {"--name", Option::kText, "NAME",
               "The pipeline's and table's name (default: events)"},
              {"--sink", Option::kText, "URL", "Where rows go (default: sqlite:warehouse.db)"},
              {"--options", Option::kText, "NAME=VALUE,...",
               "The source's options, such as region"},
          },
      .examples = {"init exports --name deliveries > pipeline.json",
                   "init s3://vendor/exports/ --options region=eu-west-1 > pipeline.json"},
      .run = Init,
  };
}

}  // namespace partingest::cli
