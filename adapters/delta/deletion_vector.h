#pragma once

// Deletion vectors: how Delta marks rows of a file as deleted.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"
#include "partingest/object_store.h"

namespace partingest::delta {

// The `deletionVector` of an `add` or a `remove`, which says where the vector is.
struct DeletionVector {
  // Nothing if the action has none.
  static std::optional<DeletionVector> In(const nlohmann::json& body);
  nlohmann::json ToJson() const;

  // With the data file's path, it identifies a file of the table.
  std::string Id() const;

  // The keys that its file may have, the likeliest first. None if it is inline or damaged.
  std::vector<std::string> Keys() const;

  // For each of the `rows` of the data file `file_key`, whether it is deleted.
  absl::StatusOr<std::vector<bool>> Read(ObjectStore& store, const std::string& file_key,
                                         size_t rows) const;

  // "u": a file in the table's folder. "p": a file by its absolute path. "i": inline.
  std::string storage;
  std::string place;
  std::optional<int64_t> offset;
  int64_t size = 0;
  int64_t cardinality = 0;
};

// A new file in the table's root, with the vectors of one commit.
class VectorFile {
 public:
  VectorFile();

  DeletionVector Add(const std::vector<bool>& deleted);

  const std::string& key() const { return key_; }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string place_;
  std::string key_;
  std::string bytes_;
};

}  // namespace partingest::delta
