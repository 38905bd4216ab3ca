#pragma once

// Iceberg names files by whole URIs, which engines spell in several ways.

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "metadata.h"
#include "partingest/options.h"

namespace partingest::iceberg {

// The key of `path` in the folder `location`. A path outside of it stays as it is.
std::string KeyOf(const std::string& path, const std::string& location);

// The URL and options of the store at `location`. `config` is what a catalog says of the table's
// storage, such as "s3.access-key-id". Its credentials win over `options`, and its other settings
// do not.
absl::StatusOr<SourceOptions> StoreAt(const std::string& location, AdapterOptions options,
                                      const Json& config);

}  // namespace partingest::iceberg
