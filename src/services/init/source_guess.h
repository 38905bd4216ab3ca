#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/options.h"
#include "services/init/key_sample.h"
#include "services/init/kind_guess.h"
#include "services/init/words.h"

namespace partingest {

struct SourceGuess {
  std::string layout;
  // The sampled objects that a run would load.
  std::vector<ObjectInfo> data;
  // The names of their name=value folders, except those that hold the date.
  std::vector<std::string> key_fields;
  // Whether the producer delivers each period again and again, and which delivery then counts.
  bool restated = false;
  Latest latest = SourceOptions().latest;
};

// Removes what producers leave beside their data, and returns the globs that exclude it.
std::vector<std::string> SetSidecarsAside(std::vector<ObjectInfo>& objects, Doubts& doubts);

// The same for the `kinds` that are small and unlike the largest, such as an export's summaries.
std::vector<std::string> SetOddKindsAside(std::span<const FileKind> kinds,
                                          std::vector<ObjectInfo>& objects, Doubts& doubts);

// What the keys alone tell. `sample` is not empty, and then neither is `data`. The layout
// spells out the folders at the depths of `literal_folders`.
absl::StatusOr<SourceGuess> GuessSource(KeySample sample, std::span<const size_t> literal_folders,
                                        Doubts& doubts);

}  // namespace partingest
