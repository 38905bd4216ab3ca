#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest {

// The folders that start with `prefix`, sorted, from every page of a delimited listing.
absl::StatusOr<std::vector<std::string>> ListFolders(ObjectStore& store, const std::string& prefix);

// ListFolders, once a prefix however many threads ask. Failures are not remembered.
class FolderCache {
 public:
  explicit FolderCache(ObjectStore& store) : store_(store) {}

  absl::StatusOr<std::vector<std::string>> List(const std::string& prefix);

 private:
  struct Entry {
    std::mutex listing;
    std::optional<std::vector<std::string>> folders;
  };

  Entry& EntryOf(const std::string& prefix);

  ObjectStore& store_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace partingest
