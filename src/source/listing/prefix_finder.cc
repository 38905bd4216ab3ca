#include "source/listing/prefix_finder.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "base/thread_pool.h"
#include "model/layout/ranges.h"
#include "source/listing/coarse_prefixes.h"
#include "source/wrappers/fault_judge.h"

namespace partingest {
namespace {

absl::CivilHour FirstHourOf(const Layout& layout, const Partition& partition) {
  if (layout.period() == Period::kAll) return {};
  return absl::ToCivilHour(partition.begin, layout.timezone());
}

// Below every key that starts with `prefix`, and above nearly all others that are. Stores want
// text.
std::string JustBefore(std::string prefix) {
  if (prefix.empty()) return prefix;
  const char last = prefix.back();
  prefix.pop_back();
  if (last > ' ' && last <= '~') return prefix + static_cast<char>(last - 1) + '~';
  while (!prefix.empty() && (prefix.back() & 0x80) != 0) prefix.pop_back();
  return prefix;
}

// Above every key that starts with `prefix`. It is only compared with.
std::string JustAfter(std::string prefix) {
  while (!prefix.empty() && prefix.back() == '\xff') prefix.pop_back();
  if (!prefix.empty()) ++prefix.back();
  return prefix;
}

}  // namespace

absl::StatusOr<Prefixes> PrefixFinder::RootsOf(const PartitionRange& range) {
  Prefixes roots;
  absl::Status error;
  const auto list = [&](std::span<const std::string> prefixes) {
    listed_folders_ = true;
    std::vector<absl::StatusOr<std::vector<std::string>>> answers(prefixes.size());
    {
      ThreadPool pool(prefixes.size() > 1 ? threads_ : 0);
      for (size_t i = 0; i < prefixes.size(); ++i) {
        pool.Post(0, [&, i] { answers[i] = folders_.List(prefixes[i]); });
      }
    }
    std::vector<std::string> folders;
    for (const auto& answer : answers) {
      (IsLocalFault(answer.status()) ? roots.fault : error).Update(answer.status());
      if (answer.ok()) folders.insert(folders.end(), answer->begin(), answer->end());
    }
    std::ranges::sort(folders);
    return folders;
  };
  roots.list = layout_.policy().Roots(FirstHourOf(layout_, range.first),
                                      FirstHourOf(layout_, range.last), list);
  PARTINGEST_RETURN_IF_ERROR(error);
  DropCovered(roots.list);
  return roots;
}

absl::StatusOr<Prefixes> PrefixFinder::AllRoots() {
  return RootsOf({EarliestOf(layout_), layout_.At(absl::InfiniteFuture())});
}

std::optional<std::string> PrefixFinder::PrefixOf(const std::string& root,
                                                  const Partition& partition) const {
  return layout_.policy().Prefix(root, FirstHourOf(layout_, partition));
}

absl::StatusOr<Prefixes> PrefixFinder::PrefixesOf(const Partition& partition) {
  if (layout_.NeedsFullScan()) return AllRoots();
  PARTINGEST_ASSIGN_OR_RETURN(Prefixes roots, RootsOf({partition, partition}));
  Prefixes prefixes{.fault = roots.fault};
  for (const std::string& root : roots.list) {
    if (auto prefix = PrefixOf(root, partition)) prefixes.list.push_back(*std::move(prefix));
  }
  return prefixes;
}

bool PrefixFinder::lists_ranges() const {
  return store_.ListsInOrder() && store_.SeeksInListings() && layout_.policy().SortsByTime();
}

std::vector<KeySpan> PrefixFinder::SpansOf(const std::string& root, const PartitionRange& range,
                                           double keys, bool to_present) const {
  if (layout_.NeedsFullScan()) return {{.prefix = root}};
  const std::optional<std::string> low = PrefixOf(root, range.first);
  const std::optional<std::string> high = PrefixOf(root, range.last);
  if (range.first != range.last && store_.ListsInOrder() && layout_.policy().SortsByTime()) {
    // Prefixes of two lengths, such as epochs from before and after 2001, need not sort.
    const bool sorted = !low || !high || low->size() == high->size();
    // Any ordered store can list from the beginning, and stop.
    if (sorted && (store_.SeeksInListings() || range.first == EarliestOf(layout_))) {
      KeySpan span{.prefix = low && high ? CommonStart(*low, *high) : root};
      if (low && span.prefix != *low && store_.SeeksInListings()) span.after = JustBefore(*low);
      if (high) span.until = JustAfter(*high);
      return {span};
    }
  }
  const auto prefix_of = [&](const Partition& partition) { return PrefixOf(root, partition); };
  std::vector<KeySpan> spans;
  for (std::string& prefix : CoarsePrefixes(layout_, prefix_of, range, keys, to_present)
                                 .value_or(std::vector<std::string>{root})) {
    spans.push_back({.prefix = std::move(prefix)});
  }
  return spans;
}

}  // namespace partingest
