#pragma once

// Where in a bucket a pipeline's files are.

#include <optional>
#include <string>

#include "partingest/options.h"

namespace partingest::lifecycle {

struct Place {
  // "s3", "gcs" or "azure".
  std::string provider;
  // A bucket or container, and what the names of the files in it start with.
  std::string bucket;
  std::string root;
  // On Azure, if it is known.
  std::string account;
};

// None if the source is not in a bucket.
std::optional<Place> PlaceOfSource(const SourceOptions& source);

// None if there is no lake table in a bucket, or if only its catalog knows where it is.
std::optional<Place> PlaceOfTable(const SinkOptions& sink);
bool HasRemoteCatalog(const SinkOptions& sink);

// Whether one set of rules can govern both.
bool ShareRules(const Place& a, const Place& b);

}  // namespace partingest::lifecycle
