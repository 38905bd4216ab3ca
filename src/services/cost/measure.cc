#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/count_text.h"
#include "base/guarded.h"
#include "engine/inspection.h"
#include "fmt/format.h"
#include "partingest/cost.h"
#include "partingest/monitor.h"
#include "state/sweep_map.h"

namespace partingest {
namespace {

// Without a ledger to count in, the pages are shared among this many partitions.
constexpr int64_t kSampledPages = 21;
constexpr int kSampledPartitions = 7;
constexpr int kTimedPages = 3;
// Keys mostly sort by time, or nearly, so the earliest come first.
constexpr int kPagesForTheStart = 2;
// Today's rate is that of this long, or of three periods if they are longer.
constexpr absl::Duration kRecentSpan = absl::Hours(28 * 24);

absl::Duration MedianOf(std::vector<absl::Duration> spans) {
  std::ranges::sort(spans);
  return spans[spans.size() / 2];
}

class WorkloadMeter {
 public:
  explicit WorkloadMeter(const Inspection& inspection)
      : inspection_(inspection), spec_(inspection.spec()), layout_(spec_.layout) {}

  absl::StatusOr<Workload> Measure() {
    TakeSettings();
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<PartitionFacts> known,
                                inspection_.view().Partitions({}));
    std::erase_if(known, [](const PartitionFacts& facts) { return ObjectsOf(facts) == 0; });
    if (layout_.period() != Period::kAll && !known.empty()) {
      PARTINGEST_RETURN_IF_ERROR(CountInLedger(known));
    } else if (!known.empty()) {
      PARTINGEST_RETURN_IF_ERROR(CountFlatInLedger(known.front()));
    }
    PARTINGEST_RETURN_IF_ERROR(workload_.partitioned ? StudyPartitions(known.empty())
                                                     : StudyWhole(known.empty()));
    PARTINGEST_RETURN_IF_ERROR(FindInterval());
    if (!latencies_.empty()) workload_.latency = MedianOf(latencies_);
    if (longest_cut_page_ > 0) workload_.page_size = longest_cut_page_;
    return workload_;
  }

 private:
  // What some pages showed.
  struct Sample {
    int64_t keys = 0;
    absl::Time oldest = absl::InfiniteFuture();
    bool whole = true;
    std::optional<Partition> earliest;
  };

  static int64_t ObjectsOf(const PartitionFacts& facts) { return facts.summary.all_objects(); }

  absl::Duration period() const { return LengthInCostModel(workload_.period); }

  void TakeSettings() {
    const SourceOptions& source = spec_.options.source;
    if (layout_.period() != Period::kAll) workload_.period = layout_.period();
    workload_.partitioned = !layout_.NeedsFullScan();
    workload_.lateness = source.lateness;
    workload_.retention = source.retention;
    workload_.sweep = source.sweep;
    workload_.requests = spec_.options.limits.requests;
    workload_.memory = spec_.options.limits.memory;
    workload_.seeks = inspection_.source().store().ListsInOrder() &&
                      inspection_.source().store().SeeksInListings();
    workload_.start_requests = 0;
    workload_.sweep_every = source.sweep_every;
    workload_.sorts_by_time = layout_.policy().SortsByTime();
    if (!source.marker.empty() || !source.manifest.empty()) {
      workload_.doubts["lateness"] =
          "A marker or manifest closes partitions; the model keeps them open for source.lateness.";
    }
  }

  // `known` are the partitions with objects, in order.
  absl::Status CountInLedger(const std::vector<PartitionFacts>& known) {
    std::vector<std::pair<Partition, int64_t>> held;
    for (const PartitionFacts& facts : known) {
      PARTINGEST_ASSIGN_OR_RETURN(Partition partition,
                                  PartitionLabelled(layout_, facts.record.label));
      if (inspection_.Expired(partition) || partition.begin > inspection_.now()) continue;
      workload_.objects += ObjectsOf(facts);
      held.emplace_back(std::move(partition), ObjectsOf(facts));
    }
    if (held.empty()) return absl::OkStatus();
    const absl::Time begin = held.front().first.begin;
    workload_.history = inspection_.now() - begin;
    busy_ = held.back().first;

    // The present partition is still filling, and counts only if it is all there is.
    if (held.size() > 1 && held.back().first.end > inspection_.now()) held.pop_back();
    const absl::Time end = held.back().first.end;
    const absl::Time from = std::max(begin, end - std::max(kRecentSpan, 3 * period()));
    int64_t recent = 0;
    absl::Time first = end;
    for (const auto& [partition, objects] : held) {
      if (partition.end <= from) continue;
      recent += objects;
      first = std::min({first, from, partition.begin});
    }
    workload_.objects_per_period =
        static_cast<double>(recent) /
        std::max(1.0, std::round(absl::FDivDuration(end - first, period())));
    return absl::OkStatus();
  }

  // Whether keys sort by age or at random, the oldest of the first is about the oldest of all.
  absl::Status CountFlatInLedger(const PartitionFacts& all) {
    PARTINGEST_ASSIGN_OR_RETURN(
        const std::vector<ObjectRecord> records,
        inspection_.ledger().ListObjects(spec_.options.name, {.partition = all.record.label}));
    absl::Time oldest = inspection_.now();
    for (const ObjectRecord& record : records) oldest = std::min(oldest, record.modified);
    SpreadEvenly(ObjectsOf(all), oldest);
    return absl::OkStatus();
  }

  void SpreadEvenly(int64_t objects, absl::Time oldest) {
    workload_.objects = objects;
    workload_.history = std::max(inspection_.now() - oldest, period());
    workload_.objects_per_period =
        static_cast<double>(objects) / absl::FDivDuration(workload_.history, period());
    workload_.doubts["objects_per_period"] =
        "The rate is the average since the oldest modified time seen, which a copy renews.";
  }

  absl::Status StudyWhole(bool count) {
    PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, inspection_.source().prefixes().AllRoots());
    PARTINGEST_ASSIGN_OR_RETURN(const Sample sample,
                                ListSome(roots.list, count ? kSampledPages : kTimedPages));
    if (!count || sample.keys == 0) return absl::OkStatus();
    SpreadEvenly(sample.keys, sample.oldest);
    if (!sample.whole) {
      workload_.doubts["objects"] =
          "Nothing is loaded yet, and the count stopped early: the store holds more objects, which "
          "arrive faster.";
    }
    return absl::OkStatus();
  }

  absl::Status StudyPartitions(bool count) {
    const Partition present = layout_.At(inspection_.now());
    const Partition busy = busy_.value_or(layout_.Previous(present));
    PARTINGEST_ASSIGN_OR_RETURN(const Prefixes prefixes,
                                inspection_.source().prefixes().PrefixesOf(busy));
    workload_.folder_requests = inspection_.source().requests().lists;
    workload_.prefixes = std::max<int64_t>(1, std::ssize(prefixes.list));

    std::optional<Partition> start = spec_.bounds.start;
    if (count && !start) {
      PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, inspection_.source().prefixes().AllRoots());
      PARTINGEST_ASSIGN_OR_RETURN(const Sample sample, ListSome(roots.list, kPagesForTheStart));
      start = sample.earliest;
    }
    if (count && start && *start <= present) return CountInStore(*start, present);
    return ListSome(prefixes.list, kTimedPages).status();
  }

  // From partitions that are spread evenly over those that have ended.
  absl::Status CountInStore(const Partition& start, const Partition& present) {
    absl::Time begin = start.begin;
    if (workload_.retention) {
      begin = std::max(begin, layout_.At(inspection_.now() - *workload_.retention).begin);
    }
    const absl::Time end =
        spec_.bounds.end ? std::min(present.begin, spec_.bounds.end->end) : present.begin;
    const absl::Duration span = std::max(end - begin, period());
    const auto samples = static_cast<int>(
        std::min<double>(kSampledPartitions, std::round(absl::FDivDuration(span, period()))));
    double keys = 0;
    bool whole = true;
    for (int i = 0; i < samples; ++i) {
      const Partition partition = layout_.At(begin + span * ((i + 0.5) / samples));
      PARTINGEST_ASSIGN_OR_RETURN(const Prefixes found,
                                  inspection_.source().prefixes().PrefixesOf(partition));
      const std::vector<std::string>& prefixes = found.list;
      if (prefixes.empty()) continue;
      // One prefix stands for all of its partition's.
      const size_t all = prefixes.size();
      const std::string& one = prefixes[all * i / samples];
      PARTINGEST_ASSIGN_OR_RETURN(const Sample sample, ListSome({one}, kSampledPages / samples));
      keys += static_cast<double>(sample.keys) * static_cast<double>(all);
      whole = whole && sample.whole;
    }
    workload_.objects_per_period = keys / samples;
    workload_.history = std::max(inspection_.now() - begin, period());
    workload_.objects = std::llround(workload_.objects_per_period *
                                     absl::FDivDuration(workload_.history, period()));
    workload_.doubts["objects"] = fmt::format(
        "Nothing is loaded yet, so the counts are scaled up from a sample of {} in the store{}.",
        FormatCount(samples, "partition"),
        whole ? "" : ", and are too low because their listings stopped early");
    return absl::OkStatus();
  }

  absl::StatusOr<Sample> ListSome(const std::vector<std::string>& prefixes, int64_t pages) {
    Sample sample;
    for (const std::string& prefix : prefixes) {
      ListRequest request{.prefix = prefix};
      do {
        sample.whole = pages-- > 0;
        if (!sample.whole) return sample;
        PARTINGEST_ASSIGN_OR_RETURN(ListPage page, TimedList(request));
        request.page = std::move(page.next_page);
        sample.keys += std::ssize(page.objects);
        for (const ObjectInfo& object : page.objects) {
          sample.oldest = std::min(sample.oldest, object.modified);
          const std::optional<KeyMatch> match = layout_.Match(object.key);
          if (match && (!sample.earliest || match->partition < *sample.earliest))
            sample.earliest = match->partition;
        }
      } while (!request.page.empty());
    }
    return sample;
  }

  absl::StatusOr<ListPage> TimedList(const ListRequest& request) {
    // The first request also pays for starting an SDK and connecting.
    if (inspection_.source().requests().lists == 0) {
      PARTINGEST_RETURN_IF_ERROR(
          inspection_.source().store().List({.prefix = request.prefix, .max_entries = 1}).status());
    }
    const absl::Time began = inspection_.clock().Now();
    PARTINGEST_ASSIGN_OR_RETURN(ListPage page, inspection_.source().store().List(request));
    latencies_.push_back(std::max(inspection_.clock().Now() - began, absl::ZeroDuration()));
    if (!page.next_page.empty()) {
      longest_cut_page_ = std::max<int64_t>(longest_cut_page_, std::ssize(page.objects));
    }
    return page;
  }

  absl::Status FindInterval() {
    PARTINGEST_ASSIGN_OR_RETURN(RunHistory history,
                                ReadHistory(spec_.options, inspection_.ledger()));
    std::erase_if(history.runs, [](const RunRecord& run) { return run.kind != "run"; });
    std::ranges::sort(history.runs, {}, &RunRecord::started);
    std::vector<absl::Duration> gaps;
    for (size_t i = 1; i < history.runs.size(); ++i) {
      gaps.push_back(history.runs[i].started - history.runs[i - 1].started);
    }
    // Only many quick runs are a schedule.
    constexpr int kMostByHand = 20;
    const auto is_quick = [](absl::Duration gap) { return gap < kShortestSchedule; };
    if (std::ranges::count_if(gaps, is_quick) < kMostByHand) std::erase_if(gaps, is_quick);
    if (gaps.size() < 2) {
      workload_.doubts["interval"] = "The ledger has too few runs to tell how often they are made.";
    } else {
      workload_.interval = std::max(MedianOf(std::move(gaps)), absl::Seconds(1));
    }
    return absl::OkStatus();
  }

  const Inspection& inspection_;
  const PipelineSpec& spec_;
  const Layout& layout_;
  Workload workload_;
  // The latest partition that the ledger has objects in.
  std::optional<Partition> busy_;
  std::vector<absl::Duration> latencies_;
  int64_t longest_cut_page_ = 0;
};

}  // namespace

absl::StatusOr<Workload> MeasureWorkload(const Pipeline& pipeline, const RunOptions& run) {
  const Inspection inspection(pipeline, run);
  return Guarded("the layout", [&] { return WorkloadMeter(inspection).Measure(); });
}

}  // namespace partingest
