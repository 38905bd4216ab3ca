#include "common/folder_walk.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace partingest::internal {

absl::StatusOr<FolderWalk> FolderWalk::Start(FolderTree& tree, const ListRequest& request,
                                             std::string_view resume_after, FolderNames& folders) {
  FolderWalk walk(tree);
  PARTINGEST_ASSIGN_OR_RETURN(walk.ancestors_.emplace_back(), tree.IdentifyRoot());
  walk.delimited_ = request.delimited;
  walk.after_ = resume_after.empty() ? request.start_after : resume_after;
  walk.last_ = resume_after;

  const std::string& prefix = request.prefix;
  size_t folder_size = 0;
  for (size_t slash = prefix.find('/'); slash != prefix.npos; slash = prefix.find('/', slash + 1)) {
    if (!IsPlainPath(prefix.substr(0, slash))) return walk;
    folder_size = slash + 1;
    PARTINGEST_ASSIGN_OR_RETURN(const bool entered, walk.Enter(prefix.substr(0, folder_size), ""));
    if (!entered) return walk;
  }
  walk.Descend(prefix.substr(0, folder_size), prefix.substr(folder_size));
  if (folder_size < prefix.size() && !walk.levels_.empty()) {
    // Trouble with a name outside the prefix is not this listing's.
    const FolderNames::Names names = folders.Of(prefix.substr(0, folder_size)).value_or(nullptr);
    if (names != nullptr) walk.levels_.back().names.Use(names);
  }
  PARTINGEST_RETURN_IF_ERROR(walk.Advance(tree.Describer()));
  return walk;
}

absl::StatusOr<ListPage> FolderWalk::NextPage(int max_entries) {
  ListPage page;
  const FolderTree::DescribeFile describe = tree_->Describer();
  for (int count = 0; count < max_entries && ahead_; ++count) {
    last_ = ahead_->key;
    if (last_.ends_with('/')) {
      page.prefixes.push_back(last_);
    } else {
      page.objects.push_back(*std::move(ahead_));
    }
    PARTINGEST_RETURN_IF_ERROR(Advance(describe));
    if (scans_ > tree_->FoldersPerPage()) break;
  }
  scans_ = 0;
  return page;
}

size_t FolderWalk::bytes() const {
  size_t total = sizeof(FolderWalk);
  for (const Level& level : levels_) total += sizeof(Level) + level.names.bytes();
  return total;
}

absl::StatusOr<bool> FolderWalk::Enter(const std::string& key, std::string_view facts) {
  absl::StatusOr<std::string> id = tree_->Identify(key, facts, ancestors_.back());
  if (absl::IsNotFound(id.status())) return false;
  if (!id.ok()) return id.status();
  if (std::ranges::find(ancestors_, *id) != ancestors_.end()) return false;
  ancestors_.push_back(*std::move(id));
  return true;
}

void FolderWalk::Descend(std::string key, std::string name_prefix) {
  std::string from;
  if (after_.starts_with(key)) {
    // From the name that is, or holds, `after_`.
    from = after_.substr(key.size());
    if (const size_t slash = from.find('/'); slash != from.npos) from.resize(slash + 1);
  } else if (key < after_) {
    return;
  }
  FolderReader names(*tree_, key, std::move(name_prefix), std::move(from));
  levels_.push_back({.key = std::move(key), .names = std::move(names)});
  ++scans_;
}

absl::Status FolderWalk::Advance(const FolderTree::DescribeFile& describe) {
  ahead_.reset();
  while (!ahead_ && !levels_.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const FolderEntry entry, levels_.back().names.Next());
    if (entry.name.empty()) {
      levels_.pop_back();
      ancestors_.pop_back();
    } else {
      PARTINGEST_RETURN_IF_ERROR(Visit(levels_.back().key + entry.name, entry.facts, describe));
    }
  }
  return absl::OkStatus();
}

absl::Status FolderWalk::Visit(std::string key, std::string_view facts,
                               const FolderTree::DescribeFile& describe) {
  if (key == last_) return absl::OkStatus();
  if (!key.ends_with('/')) {
    if (key <= after_) return absl::OkStatus();
    absl::StatusOr<ObjectInfo> object = describe(std::move(key), facts);
    if (!object.ok() && !absl::IsNotFound(object.status())) return object.status();
    if (object.ok()) ahead_ = *std::move(object);
    return absl::OkStatus();
  }
  PARTINGEST_ASSIGN_OR_RETURN(const bool entered, Enter(key, facts));
  if (!entered) return absl::OkStatus();
  if (delimited_) {
    ancestors_.pop_back();
    ahead_ = ObjectInfo{.key = std::move(key)};
  } else {
    Descend(std::move(key), "");
  }
  return absl::OkStatus();
}

}  // namespace partingest::internal
