#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"

namespace partingest {

// An S3 Inventory report's manifest.json.
struct InventoryManifest {
  struct File {
    // From the root of the destination bucket.
    std::string key;
    uint64_t size = 0;
    std::string md5;
  };

  std::string source_bucket;
  absl::Time created;
  // "csv" or "parquet".
  std::string format;
  // Only for CSV, which has no header.
  std::vector<std::string> columns;
  std::vector<File> files;
};

// Reads the manifest at `key`, of at most `most_bytes`, and verifies it by the manifest.checksum
// beside it. `store` fills every read.
absl::StatusOr<InventoryManifest> ReadInventoryManifest(ObjectStore& store, const std::string& key,
                                                        size_t most_bytes);

// A listed file's object. The store's root need not be the bucket's, so it is looked for from each
// folder above the manifest, and then where S3 puts it: in data/ beside the manifest's folder.
absl::StatusOr<ObjectInfo> FindInventoryFile(ObjectStore& store, const std::string& manifest_key,
                                             const InventoryManifest::File& file);

}  // namespace partingest
