#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/layout.h"
#include "partingest/object_store.h"
#include "source/listing/folder_cache.h"
#include "source/listing/key_span.h"

namespace partingest {

// Sorted prefixes that never overlap. They may cover keys of other partitions or of none, so the
// caller checks each key with Layout::Match.
struct Prefixes {
  std::vector<std::string> list;
  // Why some may be missing: a folder above them could not be listed.
  absl::Status fault;
};

// Turns partitions into what to list. It lives for one run, and lists each folder once.
// Thread-safe.
class PrefixFinder {
 public:
  // `store` outlives it. It lists up to `threads` folders at once.
  PrefixFinder(ObjectStore& store, Layout layout, int threads)
      : store_(store), layout_(std::move(layout)), threads_(threads), folders_(store) {}

  // See LayoutPolicy::Roots.
  absl::StatusOr<Prefixes> RootsOf(const PartitionRange& range);
  // Those of all time: what a full scan lists.
  absl::StatusOr<Prefixes> AllRoots();

  absl::StatusOr<Prefixes> PrefixesOf(const Partition& partition);
  std::optional<std::string> PrefixOf(const std::string& root, const Partition& partition) const;

  // What to list under one root for a range, in as few requests as the store and the layout allow.
  // `keys` is about how many a period has there. `to_present` says that next to nothing lies after
  // the range. They are in order, and never overlap.
  std::vector<KeySpan> SpansOf(const std::string& root, const PartitionRange& range, double keys,
                               bool to_present) const;

  // Whether neighbouring partitions are one listing.
  bool lists_ranges() const;
  // Whether any root so far had to be found by listing.
  bool listed_folders() const { return listed_folders_; }

 private:
  ObjectStore& store_;
  const Layout layout_;
  const int threads_;
  FolderCache folders_;
  std::atomic<bool> listed_folders_ = false;
};

}  // namespace partingest
