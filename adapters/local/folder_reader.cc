#include "folder_reader.h"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <functional>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "files.h"

namespace partingest::local {
namespace {

absl::StatusOr<bool> IsFolder(const std::string& parent, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  const absl::StatusOr<FileStatus> status = Examine(parent + entry.d_name);
  if (status.ok()) return S_ISDIR(status->st_mode);
  if (absl::IsNotFound(status.status())) return false;
  return status.status();
}

}  // namespace

void FolderReader::Use(std::shared_ptr<const std::vector<std::string>> all) {
  all_ = std::move(all);
  next_ = static_cast<size_t>(std::ranges::lower_bound(*all_, std::max(prefix_, from_)) -
                              all_->begin());
}

absl::StatusOr<std::string> FolderReader::Next() {
  if (all_ != nullptr) {
    return next_ < all_->size() && (*all_)[next_].starts_with(prefix_) ? (*all_)[next_++] : "";
  }
  if (!scanned_ || (starts_.empty() && !beyond_.empty())) PARTINGEST_RETURN_IF_ERROR(Scan());
  if (starts_.empty()) return "";
  std::string name(NameAt(starts_.back()));
  starts_.pop_back();
  return name;
}

absl::Status FolderReader::Scan() {
  if (scanned_) from_ = std::exchange(beyond_, "");
  scanned_ = true;
  names_.clear();
  DIR* const folder = opendir(path_.c_str());
  if (folder == nullptr) {
    absl::Status error = FileError(errno, "list", path_);
    return absl::IsNotFound(error) ? absl::OkStatus() : error;
  }
  const absl::Cleanup closer = [folder] { closedir(folder); };
  std::string name;
  while (true) {
    errno = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    const dirent* const entry = readdir(folder);
    if (entry == nullptr) break;
    name = entry->d_name;
    if (name == "." || name == ".." || name.starts_with(kUnfinishedPrefix)) continue;
    if (!name.starts_with(prefix_)) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const bool is_folder, IsFolder(path_, *entry));
    if (is_folder) name += '/';
    if (name >= from_ && (beyond_.empty() || name < beyond_)) Add(name);
  }
  if (errno != 0) return FileError(errno, "list", path_);
  const auto name_at = [this](uint32_t start) { return NameAt(start); };
  std::ranges::sort(starts_, std::greater(), name_at);
  // A name that is replaced during the scan can be seen twice.
  starts_.erase(std::ranges::unique(starts_, {}, name_at).begin(), starts_.end());
  names_.shrink_to_fit();
  return absl::OkStatus();
}

void FolderReader::Add(std::string_view name) {
  starts_.push_back(static_cast<uint32_t>(names_.size()));
  names_.append(name).push_back('\0');
  if (names_.size() > window_bytes_ && starts_.size() > 1) DropGreatest();
}

// Makes room by leaving the greatest quarter of the names to a later scan.
void FolderReader::DropGreatest() {
  const auto cut = starts_.begin() + (std::ssize(starts_) * 3 / 4);
  std::ranges::nth_element(starts_, cut, {}, [this](uint32_t start) { return NameAt(start); });
  beyond_ = NameAt(*cut);
  starts_.erase(cut, starts_.end());
  std::erase_if(starts_, [this](uint32_t start) { return NameAt(start) == beyond_; });
  std::string kept;
  kept.reserve(names_.size());
  for (uint32_t& start : starts_) {
    const std::string_view name = NameAt(start);
    start = static_cast<uint32_t>(kept.size());
    kept.append(name).push_back('\0');
  }
  names_ = std::move(kept);
}

}  // namespace partingest::local
