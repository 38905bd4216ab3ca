#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/load/partition_task.h"
#include "source/listing/object_lists.h"

namespace partingest {

// One listing of many partitions at once, cut into partitions as it streams and kept on disk. It is
// made before any lease: see PartitionTask::scanned_at_revision.
class Scan {
 public:
  // Sees every listed key, one at a time.
  using Observer = std::function<void(const ObjectInfo&, const KeyClass&)>;

  // It has listed nothing yet. `context` outlives it.
  static absl::StatusOr<std::unique_ptr<Scan>> Begin(RunContext& context, Observer observe = {});

  // Lists ranges that do not overlap, in parallel. A period has about `keys`.
  absl::Status ListRanges(std::span<const PartitionRange> ranges, double keys);
  // Lists one of the spans that `root` has for `range`.
  absl::Status ListSpan(const KeySpan& span, const std::string& root, const PartitionRange& range);
  // Lists every key that can follow the layout.
  absl::Status ListLayout();
  // Lists the whole store. It first descends into folders until there are enough to keep
  // limits.requests busy, which costs a few more requests.
  absl::Status ListStore();

  // For a caller that lists by itself: a page, of which only `range` counts if it is given; what it
  // could not list; and that it began or ended in the middle.
  absl::Status AddPage(std::span<const ObjectInfo> page, const PartitionRange* range);
  void AddFault(ListingFault fault, const PartitionRange* range);
  void MarkPartial() { partial_ = true; }

  // The partitions that have data objects or a manifest, or a folder that could not be listed, in
  // order.
  std::vector<Partition> partitions() const;
  // One of a partition's keys, or nothing.
  std::string SomeKeyOf(const Partition& partition) const;
  int64_t keys() const { return keys_; }
  const std::vector<ListingFault>& faults() const { return faults_; }

  // The pipeline's revision before the scan began.
  int64_t revision() const { return revision_; }

  // A task that replays this scan, which outlives it.
  PartitionTask TaskFor(const Partition& partition) const;

 private:
  struct Found {
    Partition partition;
    std::string some_key;
    MarkerTally markers;
    std::vector<ObjectInfo> manifests;
    int64_t ignored = 0;
  };
  // What a span was listed for.
  struct Purpose {
    const PartitionRange* range = nullptr;
    std::string root;
    bool gave_keys = false;
  };

  Scan(RunContext& context, int64_t revision, Observer observe);

  // Adds the objects that lie directly in `prefixes`, and returns their folders. A prefix with
  // pages of such objects goes to `whole` instead, if it can be listed as ranges of keys.
  absl::StatusOr<std::vector<std::string>> Descend(const std::vector<std::string>& prefixes,
                                                   std::vector<std::string>& whole);
  absl::Status ListWhole(const std::vector<std::string>& prefixes, const PartitionRange* range);
  absl::Status ListSpans(const std::vector<KeySpan>& spans, std::vector<Purpose> purposes);
  // Lists a refused span's partitions one by one, if the store allows that. Returns whether it did.
  absl::StatusOr<bool> ListNarrowly(const Purpose& purpose, const std::string& wide);
  absl::StatusOr<ListingResult> Replay(const Partition& partition, PageVisitor visit) const;

  RunContext& context_;
  const int64_t revision_;
  const absl::Time began_;
  const Observer observe_;
  std::mutex mutex_;
  std::map<std::string, Found> found_;
  ObjectLists objects_;
  int64_t keys_ = 0;
  std::vector<ListingFault> faults_;
  bool partial_ = false;
};

}  // namespace partingest
