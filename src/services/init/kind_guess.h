#pragma once

// Tells a source's kinds of file apart, such as the folders email/ and sms/ or the names
// opens_20260803.csv and clicks_20260803.csv.

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest {

using FieldNames = std::set<std::string>;

struct FileKind {
  // The words that set it apart, joined by '_'. Empty if its keys have none there.
  std::string name;
  // The globs that select it.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  // The depths, from 0, of the folders that name it.
  std::vector<size_t> folders;
  std::vector<ObjectInfo> objects;
  FieldNames fields;
};

// One kind with no name or glob if nothing sets the keys apart. A folder that only repeats the same
// fields, as an account's does, makes no kind if another part of the key does. It asks for the
// top-level fields of at most 100 objects.
absl::StatusOr<std::vector<FileKind>> FindKinds(
    std::span<const ObjectInfo> objects,
    absl::FunctionRef<absl::StatusOr<FieldNames>(const ObjectInfo&)> fields_of);

// Whether they share nearly all names. None at all is like anything.
bool AreAlike(const FieldNames& a, const FieldNames& b);

}  // namespace partingest
