#include "walk.h"

#include <algorithm>
#include <cerrno>

#include "base/status.h"
#include "files.h"

namespace partingest::local {

absl::StatusOr<Walk> Walk::Start(std::string root, const ListRequest& request,
                                 std::string_view resume_after, FolderNames& folders) {
  FileStatus status;
  if (stat(root.c_str(), &status) != 0) return FileError(errno, "list", root);
  Walk walk;
  walk.root_ = std::move(root);
  walk.delimited_ = request.delimited;
  walk.after_ = resume_after.empty() ? request.start_after : resume_after;
  walk.last_ = resume_after;
  walk.ancestors_.emplace_back(status.st_dev, status.st_ino);

  const std::string& prefix = request.prefix;
  size_t folder_size = 0;
  for (size_t slash = prefix.find('/'); slash != prefix.npos; slash = prefix.find('/', slash + 1)) {
    if (!IsPlainPath(prefix.substr(0, slash))) return walk;
    folder_size = slash + 1;
    PARTINGEST_ASSIGN_OR_RETURN(const bool entered, walk.Enter(prefix.substr(0, folder_size)));
    if (!entered) return walk;
  }
  walk.Descend(prefix.substr(0, folder_size), prefix.substr(folder_size));
  if (folder_size < prefix.size() && !walk.levels_.empty()) {
    // Trouble with a name outside the prefix is not this listing's.
    const FolderNames::Names names =
        folders.Of(walk.root_ + prefix.substr(0, folder_size)).value_or(nullptr);
    if (names != nullptr) walk.levels_.back().names.Use(names);
  }
  FileSeries files(walk.root_);
  PARTINGEST_RETURN_IF_ERROR(walk.Advance(files));
  return walk;
}

absl::StatusOr<ListPage> Walk::NextPage(int max_entries) {
  ListPage page;
  FileSeries files(root_);
  for (int count = 0; count < max_entries && ahead_; ++count) {
    last_ = ahead_->key;
    if (last_.ends_with('/')) {
      page.prefixes.push_back(last_);
    } else {
      page.objects.push_back(*std::move(ahead_));
    }
    PARTINGEST_RETURN_IF_ERROR(Advance(files));
  }
  return page;
}

size_t Walk::bytes() const {
  size_t total = sizeof(Walk);
  for (const Level& level : levels_) total += sizeof(Level) + level.names.bytes();
  return total;
}

absl::StatusOr<bool> Walk::Enter(const std::string& key) {
  const absl::StatusOr<FileStatus> status = Examine(root_ + key);
  if (absl::IsNotFound(status.status())) return false;
  if (!status.ok()) return status.status();
  const FolderId id(status->st_dev, status->st_ino);
  if (std::ranges::find(ancestors_, id) != ancestors_.end()) return false;
  ancestors_.push_back(id);
  return true;
}

void Walk::Descend(std::string key, std::string name_prefix) {
  std::string from;
  if (after_.starts_with(key)) {
    // From the name that is, or holds, `after_`.
    from = after_.substr(key.size());
    if (const size_t slash = from.find('/'); slash != from.npos) from.resize(slash + 1);
  } else if (key < after_) {
    return;
  }
  FolderReader names(root_ + key, std::move(name_prefix), std::move(from));
  levels_.push_back({.key = std::move(key), .names = std::move(names)});
}

absl::Status Walk::Advance(FileSeries& files) {
  ahead_.reset();
  while (!ahead_ && !levels_.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string name, levels_.back().names.Next());
    if (name.empty()) {
      levels_.pop_back();
      ancestors_.pop_back();
    } else {
      PARTINGEST_RETURN_IF_ERROR(Visit(levels_.back().key + name, files));
    }
  }
  return absl::OkStatus();
}

absl::Status Walk::Visit(std::string key, FileSeries& files) {
  if (key == last_) return absl::OkStatus();
  if (!key.ends_with('/')) {
    if (key <= after_) return absl::OkStatus();
    absl::StatusOr<ObjectInfo> object = files.Stat(std::move(key));
    if (!object.ok() && !absl::IsNotFound(object.status())) return object.status();
    if (object.ok()) ahead_ = *std::move(object);
    return absl::OkStatus();
  }
  PARTINGEST_ASSIGN_OR_RETURN(const bool entered, Enter(key));
  if (!entered) return absl::OkStatus();
  if (delimited_) {
    ancestors_.pop_back();
    ahead_ = ObjectInfo{.key = std::move(key)};
  } else {
    Descend(std::move(key), "");
  }
  return absl::OkStatus();
}

}  // namespace partingest::local
