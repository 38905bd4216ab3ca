#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest {

// The folders that start with a prefix, sorted. It asks once a prefix however many threads do, as
// long as it has room. It also remembers a fault of that prefix alone.
class FolderCache {
 public:
  explicit FolderCache(ObjectStore& store) : store_(store) {}

  absl::StatusOr<std::vector<std::string>> List(const std::string& prefix);

 private:
  struct Entry {
    std::mutex listing;
    std::optional<absl::StatusOr<std::vector<std::string>>> folders;
  };

  ObjectStore& store_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  size_t names_ = 0;
};

}  // namespace partingest
