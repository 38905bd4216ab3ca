#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest::internal {

// Whether `path` names something below a root: it has no NUL and no empty, "." or ".." segment.
inline bool IsPlainPath(std::string_view path) {
  if (path.find('\0') != path.npos) return false;
  while (true) {
    const std::string_view segment = path.substr(0, path.find('/'));
    if (segment.empty() || segment == "." || segment == "..") return false;
    if (segment.size() == path.size()) return true;
    path.remove_prefix(segment.size() + 1);
  }
}

// What a store of real folders supplies, so that a FolderLister can list it like a bucket.
// Thread-safe.
//
// A folder's key ends in '/', and the root's is empty. An entry's "facts" are whatever text without
// a NUL Scan gave with its name. They are handed back, to spare a second look at the entry.
class FolderTree {
 public:
  using AddEntry = absl::FunctionRef<void(std::string_view name, std::string_view facts)>;
  // kNotFound for what is gone, or is no object.
  using DescribeFile =
      std::function<absl::StatusOr<ObjectInfo>(std::string key, std::string_view facts)>;

  virtual ~FolderTree() = default;

  // Adds the folder's names that start with `prefix`, in any order, with a '/' after those of
  // folders. A folder that is gone is empty.
  virtual absl::Status Scan(const std::string& folder, std::string_view prefix, AddEntry add) = 0;

  // For a series of files, on one thread.
  virtual DescribeFile Describer() = 0;

  // A text that is the same however links lead to the folder, so that loops are seen. kNotFound if
  // it is gone. `parent` is this text for the folder above. A folder that a request's prefix names
  // has no facts.
  virtual absl::StatusOr<std::string> IdentifyRoot() = 0;
  virtual absl::StatusOr<std::string> Identify(const std::string& folder, std::string_view facts,
                                               const std::string& parent) = 0;

  // A text that changes whenever a scan of the folder would, or nothing if there is no telling.
  virtual std::string Stamp(const std::string& /*folder*/) { return ""; }

  // A page ends early once it has taken this many scans.
  virtual int FoldersPerPage() const { return std::numeric_limits<int>::max(); }
};

}  // namespace partingest::internal
