#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "files.h"
#include "folder_names.h"
#include "folder_reader.h"
#include "partingest/object_store.h"

namespace partingest::local {

// One listing in progress: a depth-first walk in key order. It holds no descriptor between calls.
class Walk {
 public:
  // Starts `request` below `root`, which ends in '/'. `resume_after`, unless empty, is the last key
  // or prefix that an earlier walk of the same request returned.
  static absl::StatusOr<Walk> Start(std::string root, const ListRequest& request,
                                    std::string_view resume_after, FolderNames& folders);

  // The next entries, without a page token.
  absl::StatusOr<ListPage> NextPage(int max_entries);

  // After NextPage: whether entries remain, and the last one returned.
  bool has_more() const { return ahead_.has_value(); }
  const std::string& last() const { return last_; }

  size_t bytes() const;

 private:
  using FolderId = std::pair<dev_t, ino_t>;
  struct Level {
    std::string key;
    FolderReader names;
  };

  Walk() = default;

  // Adds a folder to `ancestors_`, unless it is gone or is its own ancestor.
  absl::StatusOr<bool> Enter(const std::string& key);
  void Descend(std::string key, std::string name_prefix);
  // Sets `ahead_`. A prefix is an entry whose key ends in '/'.
  absl::Status Advance(FileSeries& files);
  absl::Status Visit(std::string key, FileSeries& files);

  std::string root_;
  bool delimited_ = false;
  std::string after_;
  // The folders from the root down; `levels_` has the last of them, from the request's prefix down.
  std::vector<FolderId> ancestors_;
  std::vector<Level> levels_;
  std::optional<ObjectInfo> ahead_;
  std::string last_;
};

}  // namespace partingest::local
