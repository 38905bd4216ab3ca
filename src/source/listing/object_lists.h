#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/temp_file.h"
#include "partingest/object_store.h"

namespace partingest {

// Takes a listing's objects a page at a time. An error ends the listing.
using PageVisitor = absl::FunctionRef<absl::Status(std::span<const ObjectInfo>)>;

// Named lists of objects, which spill to disk beyond `memory`. Add from one thread at a time; once
// that is over, any number may Stream.
class ObjectLists {
 public:
  ObjectLists(size_t memory, std::string temp_dir)
      : memory_(memory), temp_dir_(std::move(temp_dir)) {}

  absl::Status Add(const std::string& name, const ObjectInfo& object);

  // In the order they were added. An unknown name is an empty list.
  absl::Status Stream(const std::string& name, PageVisitor visit) const;

 private:
  struct List {
    std::vector<std::pair<uint64_t, size_t>> extents;  // Offset and size in `file_`.
    std::string newest;
  };

  absl::Status Spill();

  const size_t memory_;
  const std::string temp_dir_;
  std::map<std::string, List> lists_;
  size_t held_ = 0;
  std::unique_ptr<TempFile> file_;
};

}  // namespace partingest
