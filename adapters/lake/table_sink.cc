#include "table_sink.h"

#include <algorithm>
#include <set>

#include "fmt/format.h"

namespace partingest::lake {

bool CanShare(std::span<const Change> changes) {
  const Change& first = changes.front();
  std::set<std::string_view> partitions;
  return std::ranges::all_of(changes, [&](const Change& change) {
    const TableSpec& table = change.table;
    return change.source == first.source && table.columns == first.table.columns &&
           table.mode == first.table.mode && table.has_id == first.table.has_id &&
           table.order_by == first.table.order_by && partitions.insert(change.partition).second;
  });
}

std::string AdviceOnRewriting(const Settings& settings, const CommitSummary& commit) {
  constexpr int64_t kLeastBytes = 4 << 20;
  if (settings.marks_rows || commit.rewritten_bytes < std::max(kLeastBytes, 4 * commit.added_bytes))
    return "";
  return fmt::format(
      "a commit of {} KiB of rows wrote {} KiB of stored rows again, because their files lost a "
      "row; set sink.options.deletion_vectors if the table's readers support them",
      commit.added_bytes >> 10, commit.rewritten_bytes >> 10);
}

}  // namespace partingest::lake
