#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run/run_context.h"

namespace partingest {

// Collects the objects that a reconciliation sees and no run will load.
class Strays {
 public:
  explicit Strays(const RunContext& context) : context_(context) {}

  // One that is outside the layout.
  void Add(std::string_view key);
  // One from before source.start, which counts unless a backfill has loaded it. Its version may be
  // unknown, and is then empty.
  void AddEarly(const Partition& partition, ObjectInfo object);

  // Sets `objects_stray` and `strays`. Returns the ledger's first error.
  absl::Status Finish(Reconciliation& found);

 private:
  absl::Status JudgeEarly();

  const RunContext& context_;
  int64_t count_ = 0;
  // The first in key order, whatever the order of listing.
  std::set<std::string> keys_;
  // By partition, until there is a page of them to look up.
  std::map<std::string, std::vector<ObjectInfo>> early_;
  size_t early_count_ = 0;
  absl::Status status_;
};

}  // namespace partingest
