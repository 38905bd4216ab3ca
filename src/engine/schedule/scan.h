#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/load/partition_task.h"
#include "source/listing/object_lists.h"

namespace partingest {

// One listing of many partitions at once, sorted into partitions and kept on disk, for when they
// cannot or need not be listed one by one.
class Scan {
 public:
  // Sees every listed key, one at a time.
  using Observer = std::function<void(const ObjectInfo&, const KeyClass&)>;

  // Lists everything under `prefixes`, in parallel. With `split`, it first descends into folders
  // until there are enough to keep limits.requests busy, which costs a few more requests.
  static absl::StatusOr<std::unique_ptr<Scan>> Run(RunContext& context,
                                                   std::vector<std::string> prefixes, bool split,
                                                   const Observer& observe = {});

  // The partitions that have data objects or a manifest, in order.
  std::vector<Partition> partitions() const;

  // The pipeline's revision before the scan began.
  int64_t revision() const { return revision_; }

  // A task that replays this scan, which outlives it.
  PartitionTask TaskFor(const Partition& partition) const;

 private:
  struct Found {
    Partition partition;
    bool has_data = false;
    MarkerTally markers;
    std::vector<ObjectInfo> manifests;
    int64_t ignored = 0;
  };

  Scan(RunContext& context, int64_t revision, Observer observe);

  // Adds the objects that lie directly in `prefixes`, and returns their folders. A prefix with
  // pages of such objects goes to `whole` instead, if it can be listed as ranges of keys.
  absl::StatusOr<std::vector<std::string>> Descend(const std::vector<std::string>& prefixes,
                                                   std::vector<std::string>& whole);
  absl::Status AddPage(std::span<const ObjectInfo> page);
  absl::Status Add(const ObjectInfo& object);

  RunContext& context_;
  const int64_t revision_;
  const absl::Time began_;
  const Observer observe_;
  std::mutex mutex_;
  std::map<std::string, Found> found_;
  ObjectLists objects_;
};

}  // namespace partingest
