#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace partingest::local {

// Keeps the names in folders that are listed by the start of a name. A file system can only give
// all of a folder, so each such listing would read it again. Thread-safe.
class FolderNames {
 public:
  // In order, as FolderReader gives them.
  using Names = std::shared_ptr<const std::vector<std::string>>;

  // The folder as it is now. Null if it is gone, or too large to keep.
  absl::StatusOr<Names> Of(const std::string& path);

  // How often it has read a folder.
  int64_t reads() const { return reads_; }

 private:
  struct Entry {
    std::mutex reading;
    Names names;
    // Of the folder when it was read: its inode, and its last change.
    uint64_t inode = 0;
    absl::Time changed;
    // Until when they vouch for `names`.
    absl::Time trusted_until = absl::InfinitePast();
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  size_t kept_ = 0;
  std::atomic<int64_t> reads_ = 0;
};

}  // namespace partingest::local
