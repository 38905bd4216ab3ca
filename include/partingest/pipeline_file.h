#pragma once

// Pipeline files: PipelineOptions as JSON with comments. docs/pipeline-file.md lists the settings.

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/options.h"

namespace partingest {

// Reads a pipeline file into resolved options (see ResolveOptions). ${NAME} is taken from the
// environment and relative paths from the file's folder. Without `ledger.url`, and unless the sink
// holds it, the ledger is NAME.ledger.db in that folder. For a scheme of your own that has paths or
// holds a ledger, call Registry::LoadPipelineFile instead.
//
// Every error, a missing file included, is kInvalidArgument. It names the setting, or the line and
// column, and never holds a value that came from the environment.
absl::StatusOr<PipelineOptions> LoadPipelineFile(const std::string& path);

// The same for a file's text. With an empty `folder`, relative paths stay as they are.
absl::StatusOr<PipelineOptions> ParsePipelineFile(std::string_view text, const std::string& folder);

// "90s", "10m", "3d", "1d12h", "1.5h" or "0". The units are ms, s, m, h, d (24 hours) and w.
absl::StatusOr<absl::Duration> ParseDuration(std::string_view text);

// "256MiB", "1.5 GB" or "4096", as bytes.
absl::StatusOr<size_t> ParseSize(std::string_view text);

}  // namespace partingest
