#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/folder_names.h"
#include "common/folder_reader.h"
#include "common/folder_tree.h"
#include "partingest/object_store.h"

namespace partingest::internal {

// One listing in progress: a depth-first walk in key order. It holds no descriptor between calls.
class FolderWalk {
 public:
  // Starts `request` in `tree`, which outlives the walk. `resume_after`, unless empty, is the last
  // key or prefix that an earlier walk of the same request returned.
  static absl::StatusOr<FolderWalk> Start(FolderTree& tree, const ListRequest& request,
                                          std::string_view resume_after, FolderNames& folders);

  // The next entries, without a page token.
  absl::StatusOr<ListPage> NextPage(int max_entries);

  // After NextPage: whether entries remain, and the last one returned.
  bool has_more() const { return ahead_.has_value(); }
  const std::string& last() const { return last_; }

  size_t bytes() const;

 private:
  struct Level {
    std::string key;
    FolderReader names;
  };

  explicit FolderWalk(FolderTree& tree) : tree_(&tree) {}

  // Adds a folder to `ancestors_`, unless it is gone or is its own ancestor.
  absl::StatusOr<bool> Enter(const std::string& key, std::string_view facts);
  void Descend(std::string key, std::string name_prefix);
  // Sets `ahead_`. A prefix is an entry whose key ends in '/'.
  absl::Status Advance(const FolderTree::DescribeFile& describe);
  absl::Status Visit(std::string key, std::string_view facts,
                     const FolderTree::DescribeFile& describe);

  FolderTree* tree_;
  bool delimited_ = false;
  std::string after_;
  // The folders from the root down; `levels_` has the last of them, from the request's prefix down.
  std::vector<std::string> ancestors_;
  std::vector<Level> levels_;
  std::optional<ObjectInfo> ahead_;
  std::string last_;
  // Folders entered since the last page.
  int scans_ = 0;
};

}  // namespace partingest::internal
