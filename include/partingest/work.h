#pragma once

// Cuts a plan into backfills that a scheduler can run anywhere, in any order and more than once.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/pipeline.h"
#include "partingest/report.h"

namespace partingest {

struct WorkItem {
  // Partition labels, for Pipeline::Backfill.
  DateRange range;
  // What the plan found to read in it.
  int64_t objects = 0;
  int64_t bytes = 0;
};

// With neither limit, each partition that has something to read makes an item.
struct WorkOptions {
  // The range that was planned, if any. The items then cover all of it, so that running them all
  // equals a backfill of the range. There is then always at least one item.
  std::optional<DateRange> range;
  // At most this many items. Zero means no limit.
  int64_t max_items = 0;
  // Makes as few items as possible with at most this many bytes each. An item is larger if one
  // partition is, or if `max_items` requires it. Zero means no limit.
  int64_t item_bytes = 0;
};

// Returns items that are in order and share no partition, cut so that the largest has as few bytes
// as possible. Does no I/O. Returns kInvalidArgument for a negative limit, or if the plan was not
// made for the range.
absl::StatusOr<std::vector<WorkItem>> SplitWork(const Pipeline& pipeline, const Plan& plan,
                                                const WorkOptions& options = {});

// The plan's document, and `work`: each item's `from`, `to`, `objects` and `bytes`.
std::string ToJson(const Plan& plan, std::span<const WorkItem> work);

}  // namespace partingest
