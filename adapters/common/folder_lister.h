#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "common/folder_names.h"
#include "common/folder_tree.h"
#include "common/folder_walk.h"
#include "partingest/object_store.h"

namespace partingest::internal {

// ObjectStore::List for a tree of folders. Thread-safe.
class FolderLister {
 public:
  // `tree` outlives it.
  explicit FolderLister(FolderTree& tree) : tree_(tree), folders_(tree) {}

  absl::StatusOr<ListPage> List(const ListRequest& request);

 private:
  // Returns the page token.
  std::string Pause(FolderWalk walk);
  std::optional<FolderWalk> Resume(const std::string& token);

  FolderTree& tree_;
  FolderNames folders_;

  std::mutex mutex_;
  // Walks that wait for their next page, so that a large folder is not scanned again for each one.
  // A token also names the last entry returned, so a walk that was dropped only costs time.
  std::deque<std::pair<std::string, FolderWalk>> paused_;
  size_t paused_bytes_ = 0;
  // Does not start at zero, so that another store's token finds no walk here.
  int64_t serial_ = absl::GetCurrentTimeNanos();
};

}  // namespace partingest::internal
