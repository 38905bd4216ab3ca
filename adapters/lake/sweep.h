#pragma once

// The part of a vacuum that every format has: deleting the files that nothing needs.

#include <cstddef>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "table.h"

namespace partingest::lake {

// Files by the hash of their name alone, however the table spells the folder. A collision keeps
// one.
class FileNames {
 public:
  void Add(std::string_view key) { hashes_.insert(Hash(key)); }
  bool Holds(std::string_view key) const { return hashes_.contains(Hash(key)); }

 private:
  static size_t Hash(std::string_view key) {
    return std::hash<std::string_view>()(key.substr(key.rfind('/') + 1));
  }

  std::unordered_set<size_t> hashes_;
};

// How long files are kept, given the table's own setting.
absl::StatusOr<absl::Duration> RetentionOf(const VacuumOptions& options, absl::Duration usual);

struct Sweep {
  enum Kind { kForeign, kData, kMetadata };

  // Deletes the table's files that are no younger than `cutoff`, and not needed. It calls
  // `note_needed` at the newest version before it deletes any.
  absl::Status Run(absl::Time cutoff, absl::FunctionRef<Kind(std::string_view key)> kind_of,
                   absl::FunctionRef<absl::Status()> note_needed);
  // Unless this is a dry run.
  absl::Status Delete(const std::string& key);

  Table& table;
  const VacuumOptions& options;
  FileNames needed;
  VacuumResult result;
};

}  // namespace partingest::lake
