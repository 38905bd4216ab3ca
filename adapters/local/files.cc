#include "files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/stable_hash.h"
#include "base/status.h"
#include "fmt/compile.h"
#include "fmt/format.h"

namespace partingest::local {
namespace {

absl::StatusCode CodeOfErrno(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
      return absl::StatusCode::kNotFound;
    case EACCES:
    case EPERM:
    case EROFS:
      return absl::StatusCode::kPermissionDenied;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
    case EDQUOT:
      return absl::StatusCode::kResourceExhausted;
    case EAGAIN:
    case EINTR:
    case EIO:
    case ESTALE:
    case ETIMEDOUT:
      return absl::StatusCode::kUnavailable;
    case ENAMETOOLONG:
      return absl::StatusCode::kInvalidArgument;
    default:
      return absl::StatusCode::kUnknown;
  }
}

// Ledgers hold these: a change here makes every pipeline read all its files again.
std::string VersionOf(const FileStatus& file) {
  std::array<char, 128> text;  // Six numbers of up to 20 characters, and what parts them.
  const char* const end = fmt::format_to(text.data(), FMT_COMPILE("{} {}.{} {}.{} {}"),
                                         file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                                         file.st_ctim.tv_sec, file.st_ctim.tv_nsec, file.st_ino);
  return internal::StableHashText({text.data(), static_cast<size_t>(end - text.data())});
}

ObjectInfo ObjectOfFile(std::string key, const FileStatus& file) {
  return {.key = std::move(key),
          .version = VersionOf(file),
          .size = static_cast<uint64_t>(file.st_size),
          .modified = absl::TimeFromTimespec(file.st_mtim)};
}

absl::Status CheckVersion(int file, const std::string& path, std::string_view version) {
  FileStatus status;
  if (fstat(file, &status) != 0) return FileError(errno, "read", path);
  if (VersionOf(status) == version) return absl::OkStatus();
  return absl::AbortedError(fmt::format("read {}: the file has changed since it was listed", path));
}

absl::Status SyncFolder(const std::filesystem::path& folder) {
  const int file = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file < 0) return FileError(errno, "sync", folder.native());
  const absl::Cleanup closer = [file] { close(file); };
  // EINVAL: this file system cannot sync folders.
  if (fsync(file) != 0 && errno != EINVAL) return FileError(errno, "sync", folder.native());
  return absl::OkStatus();
}

std::filesystem::path FolderOf(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

absl::Status MakeFolders(const std::filesystem::path& folder) {
  if (access(folder.c_str(), F_OK) == 0) return absl::OkStatus();
  if (errno != ENOENT) return FileError(errno, "create", folder.native());
  const std::filesystem::path parent = FolderOf(folder);
  if (parent != folder) PARTINGEST_RETURN_IF_ERROR(MakeFolders(parent));
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) {
    return FileError(errno, "create", folder.native());
  }
  return SyncFolder(parent);
}

// Returns the descriptor, or -1 with errno set. Unlike mkstemp, it leaves the mode to the umask.
int OpenUnfinished(const std::filesystem::path& folder, std::string& path) {
  for (int64_t number = absl::GetCurrentTimeNanos();; ++number) {
    path = folder / fmt::format("{}{}-{}", kUnfinishedPrefix, getpid(), number);
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 || errno != EEXIST) return file;
  }
}

bool WriteDurably(int file, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = write(file, data.data(), data.size());
    if (size < 0 && errno != EINTR) return false;
    if (size > 0) data.remove_prefix(size);
  }
  return fsync(file) == 0;
}

// Names a file atomically unless the name is taken. link() does that everywhere, but removing the
// first name then changes the version under an early reader, so it is the second choice.
bool Publish(const std::string& from, const std::string& to) {
#ifdef RENAME_NOREPLACE
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno == EEXIST) return false;
#endif
  if (link(from.c_str(), to.c_str()) != 0) return false;
  unlink(from.c_str());
  return true;
}

}  // namespace

absl::Status FileError(int error, std::string_view operation, std::string_view path) {
  return {CodeOfErrno(error),
          fmt::format("{} {}: {}", operation, path, std::generic_category().message(error))};
}

absl::StatusOr<FileStatus> Examine(const std::string& path) {
  FileStatus status;
  if (stat(path.c_str(), &status) == 0) return status;
  if (errno == EACCES && lstat(path.c_str(), &status) == 0) return status;
  return FileError(errno, "stat", path);
}

absl::StatusOr<ObjectInfo> StatFile(const std::string& root, std::string key) {
  PARTINGEST_ASSIGN_OR_RETURN(const FileStatus file, Examine(root + key));
  if (!S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode)) {
    return absl::NotFoundError(fmt::format("stat {}{}: not a regular file", root, key));
  }
  return ObjectOfFile(std::move(key), file);
}

FileSeries::~FileSeries() {
  if (folder_ >= 0) close(folder_);
}

absl::StatusOr<ObjectInfo> FileSeries::Stat(std::string key) {
  const std::string_view folder_key = std::string_view(key).substr(0, key.rfind('/') + 1);
  if (folder_key != folder_key_) {
    if (folder_ >= 0) close(folder_);
    folder_key_ = folder_key;
    folder_ = open((root_ + *folder_key_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  }
  FileStatus file;
  const bool plain = folder_ >= 0 && fstatat(folder_, &key[folder_key.size()], &file, 0) == 0 &&
                     S_ISREG(file.st_mode);
  if (plain) return ObjectOfFile(std::move(key), file);
  return StatFile(root_, std::move(key));
}

absl::StatusOr<size_t> ReadFile(const std::string& path, std::string_view version, uint64_t offset,
                                std::span<char> out) {
  // Without O_NONBLOCK, a FIFO that has taken the file's place would wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0) return FileError(errno, "read", path);
  const absl::Cleanup closer = [file] { close(file); };
  const ssize_t size = pread(file, out.data(), out.size(), static_cast<off_t>(offset));
  const int error = errno;
  // A version never comes back, so a file that has it now has had it since it was listed.
  PARTINGEST_RETURN_IF_ERROR(CheckVersion(file, path, version));
  if (size < 0) return FileError(error, "read", path);
  if (size > 0) return static_cast<size_t>(size);
  return absl::DataLossError(fmt::format("read {}: no bytes at offset {}", path, offset));
}

absl::Status CreateFile(const std::string& path, std::string_view data) {
  const std::filesystem::path folder = FolderOf(path);
  PARTINGEST_RETURN_IF_ERROR(MakeFolders(folder));
  std::string unfinished;
  const int file = OpenUnfinished(folder, unfinished);
  if (file < 0) return FileError(errno, "write", path);
  const absl::Cleanup closer = [file] { close(file); };
  if (WriteDurably(file, data) && Publish(unfinished, path)) return SyncFolder(folder);
  const int error = errno;
  unlink(unfinished.c_str());
  if (error != EEXIST) return FileError(error, "write", path);
  // The winner may not have synced its name yet, and the caller is about to build on it.
  PARTINGEST_RETURN_IF_ERROR(SyncFolder(folder));
  return absl::AlreadyExistsError(fmt::format("write {}: the file exists", path));
}

absl::Status DeleteFile(const std::string& path) {
  // A folder is no object, so there is none of that name.
  if (unlink(path.c_str()) == 0 || errno == ENOENT || errno == ENOTDIR || errno == EISDIR) {
    return absl::OkStatus();
  }
  return FileError(errno, "delete", path);
}

}  // namespace partingest::local
