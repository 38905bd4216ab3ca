#include "engine/schedule/sweep.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <set>
#include <vector>

#include "base/span_text.h"
#include "engine/schedule/catch_up.h"
#include "engine/schedule/scan.h"
#include "engine/schedule/sweep_range.h"
#include "fmt/format.h"
#include "state/sweep_map.h"

namespace partingest {
namespace {

// What lies before the steady data is listed as one range, with a part of the budget, once it has
// waited this share of its age. Under some layouts and stores that is a listing of all history,
// which must not hold up the rest.
constexpr double kFarWait = 0.1;
constexpr int kFarPartOfBudget = 8;
// An empty stretch this long ends the steady data.
constexpr absl::Duration kLongGap = absl::Hours(180 * 24);

class Sweeper {
 public:
  Sweeper(RunContext& context, Worker& worker, ScheduleNote& schedule, const BeforeSweep& before,
          SweepNote& note)
      : context_(context),
        worker_(worker),
        layout_(context.spec().layout),
        source_(context.options().source),
        schedule_(schedule),
        before_(before),
        note_(note),
        map_(note, context.began(), before.last.end) {}

  absl::Status Run() {
    for (const TimeSpan& span : before_.listed.spans()) map_.MarkListed(span, note_.stamp);
    PARTINGEST_RETURN_IF_ERROR(Survey());
    const std::optional<SweepModel> model = ModelOf(note_, source_, layout_.period());
    absl::Status status = source_.sweep > 0 ? SpendBudget() : absl::OkStatus();
    if (source_.sweep_every && status.ok()) status = KeepUpWithEvery(model);
    if (model && !source_.sweep_every) WarnIfBehind(*model);
    map_.Compact();
    status.Update(error_);
    return status;
  }

 private:
  // How badly a stretch with this stamp and end wants listing. Zero or less: not at all.
  using Urgency = std::function<double(absl::Time stamp, absl::Time end)>;

  int64_t lists() const { return context_.source().requests().lists; }

  // Finds what may be swept, and what that costs.
  absl::Status Survey() {
    const std::optional<Partition>& given = context_.spec().bounds.start;
    PARTINGEST_ASSIGN_OR_RETURN(const Partition start,
                                PartitionLabelled(layout_, given ? given->label : schedule_.start));
    if (before_.steady_since) note_.steady_since = before_.steady_since;
    note_.steady_since = std::max(note_.steady_since.value_or(start.begin), start.begin);
    far_ = {given ? start.begin : EarliestOf(layout_).begin, *note_.steady_since};
    steady_ = {far_.end, std::min(before_.last.end, layout_.At(context_.now()).end)};
    if (source_.retention) {
      steady_.begin =
          std::max(steady_.begin, layout_.At(context_.now() - *source_.retention).begin);
    }
    if (const int64_t seen = context_.source().requests().page_size; seen > 0)
      note_.page_size = seen;
    PrefixFinder& finder = context_.source().prefixes();
    PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, finder.RootsOf({before_.last, before_.last}));
    shape_ = {.roots = std::max<int64_t>(std::ssize(roots.list), 1),
              .page_size = note_.page_size > 0 ? note_.page_size : kUsualPageSize};
    if (before_.keys_per_period) NoteSize(*before_.keys_per_period);
    return absl::OkStatus();
  }

  void NoteSize(double keys_per_period) {
    note_.pages_per_period = SweepPagesPerPeriod(keys_per_period, static_cast<double>(shape_.roots),
                                                 static_cast<double>(shape_.page_size),
                                                 context_.source().prefixes().lists_ranges());
  }

  // A share in every run, so that history is not listed all at once; then whatever would be too
  // late by the next.
  absl::Status KeepUpWithEvery(const std::optional<SweepModel>& model) {
    const auto waited = [this](absl::Time stamp, absl::Time) {
      return absl::ToDoubleSeconds(note_.stamp - stamp);
    };
    if (model) PARTINGEST_RETURN_IF_ERROR(Spend(std::llround(model->PagesForEvery()), waited));
    const absl::Time due =
        note_.stamp + RunInterval(note_).value_or(absl::Microseconds(1)) - *source_.sweep_every;
    return Spend(std::numeric_limits<int32_t>::max(),
                 [&](absl::Time stamp, absl::Time) { return absl::ToDoubleSeconds(due - stamp); });
  }

  void WarnIfBehind(const SweepModel& model) const {
    if (source_.sweep == 0 || model.PagesNeeded() <= source_.sweep) return;
    const absl::Duration age = std::min(2 * std::max(model.youngest, model.period), model.oldest);
    context_.log().Warn(fmt::format(
        "with a run every {}, a file that comes {} late can wait {} for the sweep. To find files "
        "within a "
        "quarter of their lateness, raise source.sweep from {} to {}, or run more often",
        FormatSpan(model.interval), FormatSpan(age), FormatSpan(model.WaitAt(age)), source_.sweep,
        model.PagesNeeded()));
  }

  double ShareWaited(absl::Time stamp, absl::Time end) const {
    const absl::Duration age =
        std::max({context_.now() - end, source_.lateness, LengthOf(layout_.period())});
    return absl::FDivDuration(note_.stamp - stamp, age);
  }

  absl::Status SpendBudget() {
    const int64_t limit = lists() + source_.sweep;
    PARTINGEST_RETURN_IF_ERROR(
        SpendOnFar(lists() + std::max(source_.sweep / kFarPartOfBudget, 1), kFarWait));
    PARTINGEST_RETURN_IF_ERROR(
        Spend(std::max<int64_t>(limit - lists(), 1), std::bind_front(&Sweeper::ShareWaited, this)));
    return lists() < limit ? SpendOnFar(limit, 0) : absl::OkStatus();
  }

  absl::Status SpendOnFar(int64_t limit, double wait) {
    if (context_.control().ending()) return absl::OkStatus();
    if (note_.far.first.empty()) {
      const auto overdue = [&](absl::Time stamp, absl::Time end) {
        return ShareWaited(stamp, end) - wait;
      };
      if (!MostUrgent(far_, overdue)) return absl::OkStatus();
      note_.far = {layout_.At(far_.begin).label, layout_.Previous(layout_.At(far_.end)).label,
                   note_.stamp};
    }
    return GoOn(note_.far, limit);
  }

  absl::Status Spend(int64_t requests, const Urgency& urgency) {
    const int64_t limit = lists() + requests;
    // A range can take no request at all.
    for (; requests > 0 && lists() < limit && !context_.control().ending(); --requests) {
      if (note_.steady.first.empty()) {
        const std::optional<SweepTarget> target = MostUrgent(steady_, urgency);
        if (!target) break;
        PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range,
                                    SweepRangeFor(context_, map_, *target, shape_));
        note_.steady = {range.first.label, range.last.label, note_.stamp};
      }
      PARTINGEST_RETURN_IF_ERROR(GoOn(note_.steady, limit));
    }
    return absl::OkStatus();
  }

  std::optional<SweepTarget> MostUrgent(const TimeSpan& area, const Urgency& urgency) const {
    std::optional<SweepTarget> best;
    double most = 0;
    const auto waits = [this](size_t i) { return i < map_.size() && map_.stamp(i) < note_.stamp; };
    for (size_t i = 0; i < map_.size(); ++i) {
      const TimeSpan stretch{std::max(map_.span(i).begin, area.begin),
                             std::min(map_.span(i).end, area.end)};
      if (!waits(i) || stretch.begin >= stretch.end) continue;
      const double wanted = urgency(map_.stamp(i), stretch.end);
      if (wanted <= most) continue;
      most = wanted;
      size_t low = i;
      size_t high = i;
      while (waits(low - 1)) --low;
      while (waits(high + 1)) ++high;
      best = {.stretch = stretch,
              .room = {std::max(map_.span(low).begin, area.begin),
                       std::min(map_.span(high).end, area.end)}};
    }
    return best;
  }

  // Lists on until the listing's end or the limit, and loads what is new.
  absl::Status GoOn(SweepListing& listing, int64_t limit) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range,
                                ResolveRange(layout_, {listing.first, listing.last}));
    PARTINGEST_ASSIGN_OR_RETURN(const std::unique_ptr<Scan> scan, Scan::Begin(context_));
    const bool resumed = listing.began != note_.stamp || !listing.prefix.empty() ||
                         !listing.after.empty() || !listing.page.empty();
    SweepListing cursor = listing;
    PARTINGEST_ASSIGN_OR_RETURN(const bool ended, ListSlice(context_, range, cursor, limit, *scan));
    const bool whole = ended && !resumed;
    if (!whole) scan->MarkPartial();
    for (const ListingFault& fault : scan->faults()) {
      context_.log().Warn("the sweep cannot list a part of the source: " +
                          std::string(internal::Message(fault.error)));
    }
    PARTINGEST_ASSIGN_OR_RETURN(const bool loaded, Load(range, *scan, whole));
    if (!loaded) return absl::OkStatus();

    if (ended) map_.MarkListed({range.first.begin, range.last.end}, listing.began);
    listing = ended ? SweepListing() : cursor;
    Learn(range, *scan, whole);
    return absl::OkStatus();
  }

  // Where the steady data begins, and how large its partitions are.
  void Learn(const PartitionRange& range, const Scan& scan, bool whole) {
    absl::Time& since = *note_.steady_since;
    const std::vector<Partition> found = scan.partitions();
    for (const Partition& partition : std::views::reverse(found)) {
      if (since - partition.end < kLongGap) since = std::min(since, partition.begin);
    }
    if (!whole || range.first.begin < steady_.begin) return;
    if (found.empty() && range.last.end - range.first.begin >= kLongGap) {
      since = std::max(since, range.last.end);
    }
    if (!before_.keys_per_period && scan.keys() > 0) {
      NoteSize(static_cast<double>(scan.keys()) / PeriodsIn(layout_, range));
    }
  }

  // False if the run ended first.
  absl::StatusOr<bool> Load(const PartitionRange& range, const Scan& scan, bool whole) {
    const std::vector<Partition> found = scan.partitions();
    std::set<Partition> partitions(found.begin(), found.end());
    // Those whose objects have all gone.
    PARTINGEST_RETURN_IF_ERROR(!whole ? absl::OkStatus()
                                      : context_.view().ForEachPartition(
                                            {.first = range.first.label, .last = range.last.label},
                                            [&](const PartitionFacts& facts) -> absl::Status {
                                              if (facts.summary.objects == 0)
                                                return absl::OkStatus();
                                              PARTINGEST_ASSIGN_OR_RETURN(
                                                  Partition partition,
                                                  PartitionLabelled(layout_, facts.record.label));
                                              partitions.insert(std::move(partition));
                                              return absl::OkStatus();
                                            }));
    std::vector<PartitionTask> tasks;
    for (const Partition& partition : partitions) {
      if (!context_.spec().bounds.Holds(partition) || before_.listed.Holds(partition)) continue;
      if (context_.Expired(partition) && schedule_.Listed(partition.label)) continue;
      if (const std::string key = scan.SomeKeyOf(partition);
          !key.empty() && partition.label < schedule_.start) {
        ExtendStart(context_, schedule_, partition, key);
      }
      tasks.push_back(scan.TaskFor(partition));
      tasks.back().only_if_changed = tasks.back().backs_off = true;
    }
    std::vector<TaskOutcome> outcomes;
    const absl::Status status = worker_.Do(tasks, outcomes);
    if (context_.control().ending()) return status.ok() ? absl::StatusOr<bool>(false) : status;
    // A partition that is busy, or keeps failing, must not hold up the others.
    error_.Update(status);
    return true;
  }

  RunContext& context_;
  Worker& worker_;
  const Layout& layout_;
  const SourceOptions& source_;
  ScheduleNote& schedule_;
  const BeforeSweep& before_;
  SweepNote& note_;
  SweepMap map_;
  // The steady data, within retention, and all that may be swept before it.
  TimeSpan steady_;
  TimeSpan far_;
  SourceShape shape_;
  absl::Status error_;
};

}  // namespace

absl::Status Sweep(RunContext& context, Worker& worker, ScheduleNote& schedule,
                   const BeforeSweep& before) {
  PARTINGEST_ASSIGN_OR_RETURN(Note note, context.view().ReadNote<SweepNote>());
  if (note.document.scope != context.spec().scope) note.document = {.scope = context.spec().scope};
  absl::Status status = Sweeper(context, worker, schedule, before, note.document).Run();
  // If another worker has moved the note, its place is as good as ours.
  if (worker.writes()) status.Update(context.view().WriteNote(note).status());
  return status;
}

}  // namespace partingest
