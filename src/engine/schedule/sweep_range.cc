#include "engine/schedule/sweep_range.h"

#include <algorithm>
#include <vector>

namespace partingest {
namespace {

// How far a page under each root reaches from `from` towards `limit`, which may lie either way.
absl::StatusOr<Partition> ReachOfAPage(const RunContext& context, const Partition& from,
                                       const Partition& limit, const SourceShape& shape) {
  const Layout& layout = context.spec().layout;
  const SourceOptions& source = context.options().source;
  const bool back = limit < from;
  // These are keys too.
  const int64_t extras =
      shape.roots * (int{!source.marker.empty()} + int{!source.manifest.empty()});
  int64_t room = shape.roots * (shape.page_size - 1);
  int partitions = 0;
  Partition near = from;
  for (absl::Duration reach = 16 * LengthOf(layout.period());; reach *= 4) {
    const Partition far = back ? std::max(limit, layout.At(near.begin - reach))
                               : std::min(limit, layout.At(near.begin + reach));
    std::vector<std::pair<std::string, int64_t>> sizes;
    PARTINGEST_RETURN_IF_ERROR(context.view().ForEachPartition(
        {.first = std::min(near, far).label, .last = std::max(near, far).label},
        [&](const PartitionFacts& facts) {
          const int64_t objects = facts.summary.all_objects();
          if (objects > 0) sizes.emplace_back(facts.record.label, objects + extras);
          return absl::OkStatus();
        }));
    if (back) std::ranges::reverse(sizes);
    for (const auto& [label, keys] : sizes) {
      room -= keys;
      if (room >= 0 && ++partitions <= kMostPartitionsSwept) continue;
      PARTINGEST_ASSIGN_OR_RETURN(const Partition too_much, PartitionLabelled(layout, label));
      if (too_much == from) return from;
      return back ? layout.Next(too_much) : layout.Previous(too_much);
    }
    if (far == limit) return limit;
    near = back ? layout.Previous(far) : layout.Next(far);
  }
}

Partition EndingAt(const Layout& layout, absl::Time end) {
  return layout.At(end - absl::Seconds(1));
}

// A target that fits in a page, with whole neighbouring stretches. A cut through a neighbour
// would leave a scrap that costs a request of its own from then on.
absl::StatusOr<PartitionRange> PageOfStretches(const RunContext& context, const SweepMap& map,
                                               const PartitionRange& target,
                                               const PartitionRange& room,
                                               const SourceShape& shape) {
  const Layout& layout = context.spec().layout;
  PARTINGEST_ASSIGN_OR_RETURN(Partition last,
                              ReachOfAPage(context, target.first, room.last, shape));
  if (last != room.last) last = EndingAt(layout, map.SpanAround(last.end).begin);
  last = std::max(last, target.last);
  PARTINGEST_ASSIGN_OR_RETURN(Partition first, ReachOfAPage(context, last, room.first, shape));
  if (first < target.first && first != room.first) {
    first = layout.At(map.SpanAround(first.begin - absl::Seconds(1)).end);
  }
  return PartitionRange{first, last};
}

// The whole year, month or day around `last`, if that is at most a few times as long as `reach`.
PartitionRange WholeUnit(const Layout& layout, const Partition& last, absl::Duration reach) {
  const absl::CivilHour hour = absl::ToCivilHour(last.begin, layout.timezone());
  const auto around = [&](auto unit) {
    return PartitionRange{
        layout.At(absl::FromCivil(unit, layout.timezone())),
        layout.At(absl::FromCivil(unit + 1, layout.timezone()) - absl::Seconds(1))};
  };
  for (const PartitionRange& unit : {around(absl::CivilYear(hour)), around(absl::CivilMonth(hour)),
                                     around(absl::CivilDay(hour))}) {
    if (unit.last.end - unit.first.begin <= kMostPagesInAUnit * reach) return unit;
  }
  return {last, last};
}

}  // namespace

absl::StatusOr<PartitionRange> SweepRangeFor(RunContext& context, const SweepMap& map,
                                             const SweepTarget& target, const SourceShape& shape) {
  const Layout& layout = context.spec().layout;
  PrefixFinder& finder = context.source().prefixes();
  const PartitionRange room{layout.At(target.room.begin), EndingAt(layout, target.room.end)};
  const Partition last = EndingAt(layout, target.stretch.end);
  PARTINGEST_ASSIGN_OR_RETURN(const Partition first,
                              ReachOfAPage(context, last, room.first, shape));
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, finder.RootsOf({last, last}));
  const auto within_room = [&](const PartitionRange& range) {
    return PartitionRange{std::max(range.first, room.first), std::min(range.last, room.last)};
  };
  // A root with a date in it is found by a listing of its own, so a long range would take many.
  const Partition long_after = layout.At(last.end + kLongestUsualGap);
  if (roots.list.empty() ? finder.listed_folders()
                         : !finder.PrefixOf(roots.list.front(), long_after)) {
    return within_room(WholeUnit(layout, last, std::min(last.end - first.begin, absl::Hours(24))));
  }
  if (roots.list.empty()) return PartitionRange{first, last};

  const auto spans_of = [&](const PartitionRange& range) {
    return finder.SpansOf(roots.list.front(), range, kUsualPageSize, false);
  };
  if (finder.lists_ranges() && first <= layout.At(target.stretch.begin)) {
    return PageOfStretches(context, map, {layout.At(target.stretch.begin), last}, room, shape);
  }
  // One that stops where it should.
  if (const auto spans = spans_of({first, last});
      spans.size() == 1 && !spans.front().until.empty()) {
    return PartitionRange{first, last};
  }
  absl::Duration reach = last.end - first.begin;
  for (; reach >= LengthOf(layout.period()); reach /= 8) {
    PartitionRange unit = within_room(WholeUnit(layout, last, reach));
    const std::vector<KeySpan> spans = spans_of(unit);
    const bool whole_root =
        spans.size() == 1 && spans.front().prefix == roots.list.front() && unit.first != unit.last;
    if (spans.size() <= kMostPagesInAUnit && !whole_root) return unit;
    reach = std::min(reach, kLongestUsualGap);
  }
  return PartitionRange{last, last};
}

absl::StatusOr<bool> ListSlice(RunContext& context, const PartitionRange& range,
                               SweepListing& cursor, int64_t request_limit, Scan& scan) {
  SourceAccess& source = context.source();
  const bool ordered = source.store().ListsInOrder();
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, source.prefixes().RootsOf(range));
  if (!roots.fault.ok()) scan.AddFault({.error = roots.fault}, &range);
  bool progressed = false;
  for (const std::string& root : roots.list) {
    if (root < cursor.prefix && !cursor.prefix.starts_with(root)) continue;
    for (const KeySpan& span : source.prefixes().SpansOf(root, range, kUsualPageSize, false)) {
      if (span.prefix < cursor.prefix) continue;
      if (span.prefix != cursor.prefix) {
        cursor.prefix = span.prefix;
        cursor.after = cursor.page = "";
      }
      ListRequest request{.prefix = span.prefix,
                          .start_after = std::max(span.after, cursor.after),
                          .page = cursor.page};
      do {
        if (progressed && source.requests().lists >= request_limit) return false;
        absl::StatusOr<ListPage> page = source.store().List(request);
        if (IsLocalFault(page.status())) {
          // What can be listed around it must not be lost with it, even if that takes more
          // requests.
          PARTINGEST_RETURN_IF_ERROR(scan.ListSpan(
              {span.prefix, std::max(span.after, cursor.after), span.until}, root, range));
          progressed = true;
          break;
        }
        PARTINGEST_RETURN_IF_ERROR(page.status());
        request.page = std::move(page->next_page);
        // A key can be resumed from days later; a token may not last that long.
        if (!ordered) {
          cursor.page = request.page;
        } else if (!page->objects.empty()) {
          cursor.after = page->objects.back().key;
          if (!span.until.empty() && cursor.after >= span.until) request.page.clear();
        }
        progressed = progressed || !page->objects.empty() || request.page.empty();
        PARTINGEST_RETURN_IF_ERROR(scan.AddPage(page->objects, &range));
      } while (!request.page.empty());
    }
  }
  return true;
}

}  // namespace partingest
