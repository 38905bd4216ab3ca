#pragma once

// The local store's use of POSIX files.

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest::local {

using FileStatus = struct ::stat;

// Starts the names of files that CreateFile is still writing. They are not objects.
inline constexpr std::string_view kUnfinishedPrefix = ".partingest-unfinished-";

// "operation path: reason" for an errno value, with the code that errors.h gives it.
absl::Status FileError(int error, std::string_view operation, std::string_view path);

// Follows links. A link whose target may not be examined stands for itself, so that it is listed
// and fails when read.
absl::StatusOr<FileStatus> Examine(const std::string& path);

// The object at root + key, where `root` ends in '/'. kNotFound for what is no regular file.
absl::StatusOr<ObjectInfo> StatFile(const std::string& root, std::string key);

// StatFile for a series of keys. It keeps the last one's folder open, which spares the system a
// walk of the whole path for each of its files.
class FileSeries {
 public:
  // `root` outlives it.
  explicit FileSeries(const std::string& root) : root_(root) {}
  FileSeries(const FileSeries&) = delete;
  FileSeries& operator=(const FileSeries&) = delete;
  ~FileSeries();

  absl::StatusOr<ObjectInfo> Stat(std::string key);

 private:
  const std::string& root_;
  std::optional<std::string> folder_key_;
  int folder_ = -1;
};

// As ObjectStore::Read.
absl::StatusOr<size_t> ReadFile(const std::string& path, std::string_view version, uint64_t offset,
                                std::span<char> out);

// As ObjectStore::PutIfAbsent.
absl::Status CreateFile(const std::string& path, std::string_view data);

// As ObjectStore::Delete. Its folder stays, for a writer may be about to use it.
absl::Status DeleteFile(const std::string& path);

}  // namespace partingest::local
