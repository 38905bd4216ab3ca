#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/output_file.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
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

void TellOfSample(Console& console, const Suggestion& suggestion) {
  console.Tell(fmt::format("partingest: sampled {} with {} and {}",
                           FormatBytes(suggestion.bytes_read),
                           FormatCount(suggestion.list_requests, "list request"),
                           FormatCount(suggestion.read_requests, "read request")));
  for (const std::string& doubt : suggestion.doubts) {
    console.Tell("partingest: unsure: " + Printable(doubt));
  }
}

absl::Status WritePipelines(const Context& context, const SuggestedFiles& files) {
  const std::filesystem::path folder = context.arguments().Text("--output");
  std::map<std::string, Suggestion> all = files.pipelines;
  all.emplace(SuggestedFiles::kBaseName, files.base);
  std::error_code error;
  for (const auto& [name, suggestion] : all) {
    if (!std::filesystem::exists(folder / name, error)) continue;
    return absl::InvalidArgumentError(fmt::format(
        "--output: {} exists already, so nothing was written", (folder / name).string()));
  }
  std::filesystem::create_directories(folder, error);
  if (error)
    return absl::InvalidArgumentError(
        fmt::format("--output: cannot make {}: {}", folder.string(), error.message()));
  for (const auto& [name, suggestion] : all) {
    PARTINGEST_RETURN_IF_ERROR(
        ReplaceFile((folder / name).string(), context.json() ? suggestion.json : suggestion.text));
  }
  Console& console = context.console();
  TellOfSample(console, files.base);
  std::vector<std::string> paths;
  for (const auto& [name, suggestion] : files.pipelines) {
    const std::string path = (folder / name).string();
    paths.push_back(context.json() ? JsonString(path) : Printable(path));
    for (const std::string& doubt : suggestion.doubts)
      console.Tell(fmt::format("partingest: unsure: {}: {}", name, doubt));
  }
  console.Print(context.json() ? fmt::format("{{\"pipelines\":[{}]}}\n", fmt::join(paths, ","))
                               : fmt::format("{}\n", fmt::join(paths, "\n")));
  return absl::OkStatus();
}

absl::StatusOr<ExitCode> Init(Context& context) {
  const Arguments& arguments = context.arguments();
  SuggestRequest request{
      .url = WithAbsolutePath(arguments.Text("URL")),
      .name = arguments.Has("--name") ? arguments.Text("--name") : "events",
      .sink_url = arguments.Has("--sink") ? arguments.Text("--sink") : "sqlite:warehouse.db",
      .formats = context.registry().formats(),
      .encoding = arguments.Text("--encoding")};
  PARTINGEST_ASSIGN_OR_RETURN(request.options, ParseSourceOptions(arguments.Text("--options")));
  PARTINGEST_ASSIGN_OR_RETURN(
      const std::shared_ptr<ObjectStore> store,
      context.registry().OpenStore({.url = request.url, .options = request.options}));
  if (arguments.Has("--output")) {
    // Such a URL is one table.
    if (request.sink_url.starts_with("delta:") &&
        request.sink_url.find("{name}") == std::string::npos) {
      request.sink_url += request.sink_url.ends_with('/') ? "{name}" : "/{name}";
    }
    PARTINGEST_ASSIGN_OR_RETURN(const SuggestedFiles files, SuggestPipelines(*store, request));
    PARTINGEST_RETURN_IF_ERROR(WritePipelines(context, files));
    return ExitCode::kDone;
  }
  PARTINGEST_ASSIGN_OR_RETURN(const Suggestion suggestion, SuggestPipeline(*store, request));

  Console& console = context.console();
  const std::string& file = context.json() ? suggestion.json : suggestion.text;
  console.Print(file.ends_with('\n') ? file : file + '\n');
  TellOfSample(console, suggestion);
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
              {"--encoding", Option::kText, "NAME",
               "The encoding of CSV that is not UTF-8, such as windows-1252 or shift_jis"},
              {"--output", Option::kText, "FOLDER",
               "Write a pipeline file there for each kind of file or folder, and print their "
               "paths"},
          },
      .examples = {"init exports --name deliveries > pipeline.json",
                   "init exports --output pipelines",
                   "init s3://vendor/exports/ --options region=eu-west-1 > pipeline.json"},
      .run = Init,
  };
}

}  // namespace partingest::cli
