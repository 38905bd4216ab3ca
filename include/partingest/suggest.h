#pragma once

// Writes a first pipeline file by studying a store: what `partingest init` does.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/decoder.h"
#include "partingest/object_store.h"
#include "partingest/options.h"

namespace partingest {

struct SuggestRequest {
  // These go into the file as `source.url`, `source.options`, `name` and `sink.url`. A ${NAME} in
  // `sink_url` is left for the file's reader to expand.
  std::string url;
  AdapterOptions options;
  std::string name;
  std::string sink_url;
  // The formats to try besides JSON and CSV, such as Registry::formats().
  std::vector<Format> formats;
  // As `records.csv.encoding`, for text that is neither UTF-8 nor UTF-16. It is never guessed.
  std::string encoding;
};

struct Suggestion {
  // `text` is a pipeline file with comments, which include the doubts. `json` has the same settings
  // without comments.
  std::string text;
  std::string json;
  // What the sample could not settle, each with the setting to check.
  std::vector<std::string> doubts;
  // What the sample cost, retries included.
  int64_t list_requests = 0;
  int64_t read_requests = 0;
  int64_t bytes_read = 0;
};

// Infers the layout, format, columns, id and time from a sample of `store`. The sample's cost does
// not grow with the store; docs/command-line.md gives its bounds. This only reads, and repeats
// calls after transient faults. A file that cannot be read is named in `doubts`.
//
// kInvalidArgument: the request lacks a name or URL. kFailedPrecondition: the store holds no data
// file. Other errors are the store's.
absl::StatusOr<Suggestion> SuggestPipeline(ObjectStore& store, const SuggestRequest& request);

struct SuggestedFiles {
  // Not ".json", so that *.json names the pipelines alone.
  static constexpr std::string_view kBaseName = "base.jsonc";

  // The file of shared settings, which every pipeline extends. Its request counts are those of the
  // whole sample.
  Suggestion base;
  // By file name: the pipeline's name and ".json".
  std::map<std::string, Suggestion> pipelines;
};

// Like SuggestPipeline, but suggests a pipeline and a table for each kind of file or folder. Each
// is named after its kind; if there is only one kind, it gets the request's name. In `sink_url`,
// {name} stands for that name.
absl::StatusOr<SuggestedFiles> SuggestPipelines(ObjectStore& store, const SuggestRequest& request);

}  // namespace partingest
