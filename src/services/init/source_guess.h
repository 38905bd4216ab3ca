#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/options.h"
#include "services/init/key_sample.h"
#include "services/init/words.h"

namespace partingest {

struct SourceGuess {
  std::string layout;
  std::vector<std::string> exclude;
  // The sampled objects that a run would load.
  std::vector<ObjectInfo> data;
  // The names of their name=value folders, except those that hold the date.
  std::vector<std::string> key_fields;
};

// What the keys alone tell. `sample` is not empty, and then neither is `data`.
absl::StatusOr<SourceGuess> GuessSource(KeySample sample, Doubts& doubts);

}  // namespace partingest
