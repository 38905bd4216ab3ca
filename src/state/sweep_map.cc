#include "state/sweep_map.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "model/layout/ranges.h"

namespace partingest {
namespace {

constexpr size_t kMostStretches = 128;
constexpr size_t kGapsKept = 5;
// Before any partition.
constexpr absl::Time kDawn = absl::FromUnixSeconds(-62'200'000'000);

}  // namespace

SweepMap::SweepMap(SweepNote& note, absl::Time now, absl::Time end) : note_(note) {
  if (note.stretches.empty()) {
    note.end = kDawn;
    note.stamp = now - absl::Microseconds(1);
  } else if (const int64_t gap = absl::ToInt64Seconds(now - note.stamp); gap > 0) {
    note.gaps.push_back(gap);
    if (note.gaps.size() > kGapsKept) note.gaps.erase(note.gaps.begin());
  }
  if (end > note.end) {
    note.stretches.push_back({.begin = note.end, .stamp = note.stamp});
    note.end = end;
  }
  // So that runs at one instant, or after the clock was set back, still go round.
  note.stamp =
      std::max(absl::FromUnixMicros(absl::ToUnixMicros(now)), note.stamp + absl::Microseconds(1));
}

TimeSpan SweepMap::span(size_t index) const {
  return {note_.stretches[index].begin,
          index + 1 < size() ? note_.stretches[index + 1].begin : note_.end};
}

TimeSpan SweepMap::SpanAround(absl::Time time) const {
  const auto next = std::ranges::upper_bound(note_.stretches, time, {}, &SweptStretch::begin);
  return span(next - note_.stretches.begin() - 1);
}

void SweepMap::MarkListed(TimeSpan span, absl::Time stamp) {
  std::vector<SweptStretch> marked;
  const auto add = [&](absl::Time begin, absl::Time end, SweptStretch stretch) {
    const bool joins = begin > span.begin && begin < span.end && !marked.empty() &&
                       marked.back().stamp == stretch.stamp;
    stretch.begin = begin;
    if (begin < end && !joins) marked.push_back(stretch);
  };
  for (size_t i = 0; i < size(); ++i) {
    const SweptStretch& old = note_.stretches[i];
    const auto [begin, end] = this->span(i);
    add(begin, std::min(end, span.begin), old);
    add(std::max(begin, span.begin), std::min(end, span.end),
        old.stamp > stamp ? old : SweptStretch{.stamp = stamp, .listed = true});
    add(std::max(begin, span.end), end, old);
  }
  note_.stretches = std::move(marked);
}

void SweepMap::Compact() {
  std::vector<SweptStretch>& all = note_.stretches;
  while (size() > kMostStretches) {
    size_t best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (size_t i = 0; i + 1 < size(); ++i) {
      const double loss =
          absl::FDivDuration(absl::AbsDuration(stamp(i) - stamp(i + 1)),
                             std::max(note_.stamp - span(i + 1).end, absl::Hours(1)));
      if (loss < least) std::tie(best, least) = std::pair(i, loss);
    }
    all[best].stamp = std::min(stamp(best), stamp(best + 1));
    all[best].listed = all[best].listed && all[best + 1].listed;
    all.erase(all.begin() + static_cast<ptrdiff_t>(best) + 1);
  }
}

std::optional<absl::Time> LastSwept(const SweepNote& note, absl::Time time) {
  const auto next = std::ranges::upper_bound(note.stretches, time, {}, &SweptStretch::begin);
  if (next == note.stretches.begin() || time >= note.end || !std::prev(next)->listed)
    return std::nullopt;
  return std::prev(next)->stamp;
}

std::optional<absl::Duration> RunInterval(const SweepNote& note) {
  if (note.gaps.empty()) return std::nullopt;
  std::vector<int64_t> gaps = note.gaps;
  std::ranges::sort(gaps);
  return absl::Seconds(gaps[(gaps.size() - 1) / 2]);
}

std::optional<SweepModel> ModelOf(const SweepNote& note, const SourceOptions& source,
                                  Period period) {
  const std::optional<absl::Duration> interval = RunInterval(note);
  if (!interval) return std::nullopt;
  const absl::Duration history = note.stamp - note.steady_since.value_or(note.stamp);
  return SweepModel{.pages_per_period = note.pages_per_period,
                    .period = LengthOf(period),
                    .youngest = source.lateness,
                    .oldest = std::min(history, source.retention.value_or(history)),
                    .interval = *interval,
                    .pages = static_cast<double>(source.sweep),
                    .every = source.sweep_every};
}

}  // namespace partingest
