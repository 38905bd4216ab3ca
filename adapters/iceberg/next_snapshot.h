#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lake/table.h"
#include "manifests.h"

namespace partingest::iceberg {

// A snapshot that is ready to be stored and committed.
struct NextSnapshot {
  Json json;
  // Its new manifests and its list: paths and bytes.
  std::vector<std::pair<std::string, std::string>> files;
  std::vector<ManifestFile> list;
};

// The child of the current snapshot of `base`, which `manifests` shows. `schema` is the one that it
// will have.
//
// It writes again the manifests that lose a file, and merges the small ones once there are several.
// So a table has few, and each has a bounded number of files of neighbouring days.
absl::StatusOr<NextSnapshot> PlanSnapshot(const Metadata& base, const TableSchema& schema,
                                          Manifests& manifests, const lake::Proposal& proposal,
                                          absl::Time now);

}  // namespace partingest::iceberg
