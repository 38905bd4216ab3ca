#include "local_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "files.h"
#include "fmt/format.h"

namespace partingest::local {
namespace {

absl::StatusOr<bool> IsFolder(const std::string& parent, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  const absl::StatusOr<FileStatus> status = Examine(parent + entry.d_name);
  if (status.ok()) return S_ISDIR(status->st_mode);
  if (absl::IsNotFound(status.status())) return false;
  return status.status();
}

std::string IdOf(const FileStatus& folder) {
  return fmt::format("{} {}", folder.st_dev, folder.st_ino);
}

}  // namespace

absl::Status LocalTree::Scan(const std::string& folder, std::string_view prefix, AddEntry add) {
  const std::string path = root_ + folder;
  DIR* const stream = opendir(path.c_str());
  if (stream == nullptr) {
    absl::Status error = FileError(errno, "list", path);
    return absl::IsNotFound(error) ? absl::OkStatus() : error;
  }
  const absl::Cleanup closer = [stream] { closedir(stream); };
  std::string name;
  while (true) {
    errno = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    const dirent* const entry = readdir(stream);
    if (entry == nullptr) return errno == 0 ? absl::OkStatus() : FileError(errno, "list", path);
    name = entry->d_name;
    if (name == "." || name == ".." || name.starts_with(kUnfinishedPrefix)) continue;
    if (!name.starts_with(prefix)) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const bool is_folder, IsFolder(path, *entry));
    if (is_folder) name += '/';
    add(name, "");
  }
}

LocalTree::DescribeFile LocalTree::Describer() {
  return [files = std::make_shared<FileSeries>(root_)](std::string key, std::string_view) {
    return files->Stat(std::move(key));
  };
}

absl::StatusOr<std::string> LocalTree::IdentifyRoot() {
  FileStatus status;
  if (stat(root_.c_str(), &status) != 0) return FileError(errno, "list", root_);
  return IdOf(status);
}

absl::StatusOr<std::string> LocalTree::Identify(const std::string& folder,
                                                std::string_view /*facts*/,
                                                const std::string& /*parent*/) {
  PARTINGEST_ASSIGN_OR_RETURN(const FileStatus status, Examine(root_ + folder));
  return IdOf(status);
}

std::string LocalTree::Stamp(const std::string& folder) {
  const absl::Time now = absl::Now();
  // Opening it makes a network file system ask its server.
  const int file = open((root_ + folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file < 0) return "";
  const absl::Cleanup closer = [file] { close(file); };
  FileStatus status;
  if (fstat(file, &status) != 0) return "";
  // A second change within one tick of the file system's clock would leave no trace.
  const absl::Duration tick =
      status.st_ctim.tv_nsec == 0 ? absl::Seconds(2) : absl::Milliseconds(50);
  if (now - absl::TimeFromTimespec(status.st_ctim) <= tick) return "";
  return fmt::format("{} {}.{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace partingest::local
