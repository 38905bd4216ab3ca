#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest {

inline constexpr int kMostSampleLists = 120;

struct KeySample {
  // In key order, without placeholders and hidden keys.
  std::vector<ObjectInfo> objects;
  bool has_delta_log = false;
};

// Every key if one page holds them all. Otherwise keys from all over the folder tree, found with at
// most kMostSampleLists requests: the first page alone may show one day of one region.
absl::StatusOr<KeySample> SampleKeys(ObjectStore& store);

}  // namespace partingest
