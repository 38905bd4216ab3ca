#include "partingest/work.h"

#include <algorithm>

#include "base/status.h"
#include "engine/engine.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// Empty objects are still something to read.
int64_t WeightOf(const Plan::Item& partition) { return std::max<int64_t>(partition.bytes, 1); }

// The fewest items that each weigh at most `capacity` or are one partition.
std::vector<WorkItem> FillItems(const Plan& plan, int64_t capacity) {
  std::vector<WorkItem> items;
  int64_t room = 0;
  for (const Plan::Item& partition : plan.items) {
    if (WeightOf(partition) > room) {
      items.push_back({.range = {.from = partition.partition}});
      room = capacity;
    }
    room -= WeightOf(partition);
    items.back().range.to = partition.partition;
    items.back().objects += partition.objects;
    items.back().bytes += partition.bytes;
  }
  return items;
}

std::vector<WorkItem> BalancedItems(const Plan& plan, const WorkOptions& options) {
  int64_t count = std::ssize(FillItems(plan, options.item_bytes));
  if (options.max_items > 0) count = std::min(count, options.max_items);
  // Bisects for the least capacity that needs no more items.
  int64_t low = 0;
  int64_t high = 0;
  for (const Plan::Item& partition : plan.items) high += WeightOf(partition);
  while (low < high) {
    const int64_t middle = low + ((high - low) / 2);
    if (std::ssize(FillItems(plan, middle)) <= count) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return FillItems(plan, low);
}

// Adds the partitions with nothing to read, which a backfill still has to list and close.
absl::Status CoverRange(const Layout& layout, const DateRange& dates,
                        std::vector<WorkItem>& items) {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, ResolveRange(layout, dates));
  if (items.empty()) {
    items.emplace_back();
  } else if (items.front().range.from < range.first.label ||
             items.back().range.to > range.last.label) {
    return absl::InvalidArgumentError(
        fmt::format("the plan has partitions outside the range {} to {}", dates.from, dates.to));
  }
  items.front().range.from = range.first.label;
  items.back().range.to = range.last.label;
  for (size_t i = 1; i < items.size(); ++i) {
    PARTINGEST_ASSIGN_OR_RETURN(const Partition before,
                                PartitionLabelled(layout, items[i - 1].range.to));
    items[i].range.from = layout.Next(before).label;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<WorkItem>> SplitWork(const Pipeline& pipeline, const Plan& plan,
                                                const WorkOptions& options) {
  if (options.max_items < 0 || options.item_bytes < 0) {
    return absl::InvalidArgumentError("the number or size of work items cannot be negative");
  }
  std::vector<WorkItem> items = BalancedItems(plan, options);
  if (options.range) {
    PARTINGEST_RETURN_IF_ERROR(CoverRange(Engine(pipeline).spec().layout, *options.range, items));
  }
  return items;
}

}  // namespace partingest
