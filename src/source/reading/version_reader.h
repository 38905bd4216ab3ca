#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "partingest/object_store.h"
#include "partingest/options.h"
#include "source/reading/spool.h"

namespace partingest {

// Reads ranges of one object version. If the store sends the object only decompressed, it has no
// ranges there, so they come from a copy on disk.
class VersionReader {
 public:
  // `store` fills every read, as WithRetries makes it, and outlives this.
  VersionReader(ObjectStore& store, ObjectInfo object)
      : store_(store), object_(std::move(object)) {}

  const std::string& key() const { return object_.key; }
  // The listed size, or the copy's once ReadHead has made one.
  uint64_t size() const { return object_.size; }

  // Fills `head` with the first bytes, and makes the copy if one is needed. A copy that is shorter
  // than `head` shortens it. Copies in one `space` share a file.
  absl::Status ReadHead(std::string& head, const Limits& limits, SpoolSpace* space = nullptr);

  // Fills `out` from a range within size(). Thread-safe.
  absl::Status Read(uint64_t offset, std::span<char> out) const;

 private:
  absl::Status Copy(const Limits& limits, SpoolSpace& space);

  ObjectStore& store_;
  ObjectInfo object_;
  // The copy's pieces, each with the offset at which it ends.
  std::vector<std::pair<uint64_t, Chunk>> copy_;
};

}  // namespace partingest
