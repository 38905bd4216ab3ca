#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/folder_tree.h"

namespace partingest::internal {

// Keeps the names in folders that are listed by the start of a name. A file system can only give
// all of a folder, so each such listing would read it again. Names are kept while the folder's
// stamp stays the same. Without a stamp, listings that wait together still share one reading.
// Thread-safe.
class FolderNames {
 public:
  // Packed entries, in order.
  using Names = std::shared_ptr<const std::vector<std::string>>;

  // `tree` outlives it.
  explicit FolderNames(FolderTree& tree) : tree_(tree) {}

  // The folder as it is now. Null if it is too large to keep.
  absl::StatusOr<Names> Of(const std::string& folder);

  // How often it has read a folder.
  int64_t reads() const { return reads_; }

 private:
  struct Entry {
    std::mutex reading;
    Names names;
    // From just before `names` were read.
    std::string stamp;
    std::chrono::steady_clock::time_point began;
  };

  FolderTree& tree_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  size_t kept_ = 0;
  std::atomic<int64_t> reads_ = 0;
};

}  // namespace partingest::internal
