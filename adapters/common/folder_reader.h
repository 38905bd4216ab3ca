#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/folder_tree.h"

namespace partingest::internal {

struct FolderEntry {
  std::string name;
  std::string facts;

  // As one string, which sorts as the name does.
  std::string Packed() && { return facts.empty() ? std::move(name) : name + '\0' + facts; }
};

// The names in one folder, in bytewise order and bounded memory. A folder's name ends in '/', which
// makes it sort where its keys do.
//
// A file system gives names in no order, so the reader scans the folder for the least names that
// fit its window, and scans again when those are used up.
class FolderReader {
 public:
  // Holds some 200,000 names of an everyday length.
  static constexpr size_t kWindowBytes = size_t{8} << 20;

  // The names in `folder` that start with `prefix` and are at least `from`. `tree` outlives it.
  FolderReader(FolderTree& tree, std::string folder, std::string prefix, std::string from,
               size_t window_bytes = kWindowBytes)
      : tree_(&tree),
        folder_(std::move(folder)),
        prefix_(std::move(prefix)),
        from_(std::move(from)),
        window_bytes_(window_bytes) {}

  // Takes the names from `all`, which is the whole folder, packed and in order, and reads nothing.
  void Use(std::shared_ptr<const std::vector<std::string>> all);

  // The next entry, or one with no name after the last.
  absl::StatusOr<FolderEntry> Next();

  size_t bytes() const { return names_.capacity() + (starts_.capacity() * sizeof(uint32_t)); }

 private:
  std::string_view NameAt(size_t start) const { return names_.c_str() + start; }
  std::string_view FactsAt(uint32_t start) const {
    return NameAt(start + NameAt(start).size() + 1);
  }
  absl::Status Scan();
  void Add(std::string_view name, std::string_view facts);
  void DropGreatest();

  FolderTree* tree_;
  std::string folder_;
  std::string prefix_;
  std::string from_;
  size_t window_bytes_;
  std::shared_ptr<const std::vector<std::string>> all_;
  size_t next_ = 0;
  bool scanned_ = false;
  // The least name that did not fit the window, if there is one.
  std::string beyond_;
  // The window: names and facts that each end in NUL, and where the names start, the greatest
  // first.
  std::string names_;
  std::vector<uint32_t> starts_;
};

}  // namespace partingest::internal
