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
  // A pipeline file with comments, which repeat the doubts, and the same settings as plain JSON.
  std::string text;
  std::string json;
  // What the sample could not settle, each with the setting to check.
  std::vector<std::string> doubts;
  // What the sample cost, retries included.
  int64_t list_requests = 0;
  int64_t read_requests = 0;
  int64_t bytes_read = 0;
};

// Infers layout, format, columns, id and time from a sample of `store` whose cost does not grow
// with the store (docs/command-line.md gives the bounds). It only reads, and repeats calls after transient
// faults. Files that cannot be read become doubts.
//
// kInvalidArgument: the request lacks a name or URL. kFailedPrecondition: the store holds no data
// file. Other errors are the store's.
absl::StatusOr<Suggestion> SuggestPipeline(ObjectStore& store, const SuggestRequest& request);

struct SuggestedFiles {
  // Not ".json", so that *.json names the pipelines alone.
  static constexpr std::string_view kBaseName = "base.jsonc";

  // What the pipelines share and extend. Its costs are those of the whole study.
  Suggestion base;
  // By file name: the pipeline's name and ".json".
  std::map<std::string, Suggestion> pipelines;
};

// The same, with a pipeline and a table for each kind of file or folder. They are named after their
// kinds, or with only one kind after the request. In `sink_url`, {name} stands for that name.
absl::StatusOr<SuggestedFiles> SuggestPipelines(ObjectStore& store, const SuggestRequest& request);

}  // namespace partingest
