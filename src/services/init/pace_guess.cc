#include "services/init/pace_guess.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/count_text.h"
#include "base/span_text.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/ranges.h"
#include "model/sweep_model.h"
#include "source/listing/prefix_finder.h"

namespace partingest {
namespace {

constexpr int kPagesCounted = 16;
// A file that is later than this was rewritten, or is one for the sweep.
constexpr absl::Duration kLongestWindow = absl::Hours(30 * 24);

// `delays` are from the end of each file's period to its modified time.
void GuessLateness(std::vector<absl::Duration> delays, SourceOptions& source, Doubts& doubts) {
  std::ranges::sort(delays);
  const absl::Duration most = delays[(delays.size() - 1) * 95 / 100];
  // Where most files are late, the bucket is a copy and its times say nothing.
  if (delays[delays.size() / 2] > source.lateness || most <= source.lateness ||
      most > kLongestWindow)
    return;
  source.lateness = absl::Ceil(most, absl::Hours(24));
  doubts.push_back(fmt::format(
      "source.lateness: one sampled file in twenty was modified {} or more after its period, so "
      "partitions stay open that long.",
      FormatSpan(most)));
}

// A partition's keys, scaled up from those of a few of its prefixes.
absl::StatusOr<double> CountKeys(ObjectStore& store, const std::vector<std::string>& prefixes) {
  constexpr size_t kPrefixesCounted = 3;
  const size_t counted = std::min(prefixes.size(), kPrefixesCounted);
  size_t keys = 0;
  for (size_t i = 0; i < counted; ++i) {
    ListRequest request{.prefix = prefixes[i * prefixes.size() / counted]};
    for (size_t pages = 0; pages < kPagesCounted / counted && (pages == 0 || !request.page.empty());
         ++pages) {
      PARTINGEST_ASSIGN_OR_RETURN(ListPage page, store.List(request));
      keys += page.objects.size();
      request.page = std::move(page.next_page);
    }
  }
  return static_cast<double>(keys * prefixes.size()) / static_cast<double>(counted);
}

}  // namespace

absl::Status GuessPace(ObjectStore& store, std::span<const ObjectInfo> data, SourceOptions& source,
                       Doubts& doubts) {
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(source));
  if (layout.period() == Period::kAll) return absl::OkStatus();
  std::set<Partition> seen;
  std::vector<absl::Duration> delays;
  for (const ObjectInfo& object : data) {
    const std::optional<KeyMatch> match = layout.Match(object.key);
    if (!match) continue;
    seen.insert(match->partition);
    delays.push_back(object.modified - match->partition.end);
  }
  if (seen.size() < 2) return absl::OkStatus();
  GuessLateness(std::move(delays), source, doubts);

  // The newest may still be filling, and the oldest may have a wrong date.
  const Partition& busy = *std::next(seen.rbegin());
  auto oldest = seen.rbegin();
  while (std::next(oldest) != seen.rend() &&
         oldest->begin - std::next(oldest)->end <= 10 * kLongestUsualGap)
    ++oldest;
  const absl::Duration history = seen.rbegin()->end - oldest->begin;
  if (layout.NeedsFullScan() || history <= source.lateness) return absl::OkStatus();
  PrefixFinder finder(store, layout, Limits().requests);
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes prefixes, finder.PrefixesOf(busy));
  if (prefixes.list.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const double keys, CountKeys(store, prefixes.list));
  const SweepModel model{
      .pages_per_period = SweepPagesPerPeriod(keys, static_cast<double>(prefixes.list.size()),
                                              kUsualPageSize, finder.lists_ranges()),
      .period = LengthOf(layout.period()),
      .youngest = source.lateness,
      .oldest = history,
      .interval = absl::Hours(1)};
  if (model.PagesNeeded() <= source.sweep) return absl::OkStatus();
  source.sweep = static_cast<int>(std::min<int64_t>(model.PagesNeeded(), 1'000'000));
  doubts.push_back(fmt::format(
      "source.sweep: with about {} files a partition and hourly runs, {} pages a run find a late "
      "file "
      "within a quarter of its lateness. Runs that are further apart say what they need.",
      FormatAverage(keys), source.sweep));
  return absl::OkStatus();
}

}  // namespace partingest
