#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "base/span_text.h"
#include "fmt/format.h"
#include "model/layout/ranges.h"
#include "partingest/layout.h"
#include "partingest/monitor.h"
#include "state/ledger_view.h"

namespace partingest {
namespace {

constexpr std::array kBucketEnds = {
    absl::ZeroDuration(),    absl::Minutes(15),   absl::Hours(1),       absl::Hours(3),
    absl::Hours(6),          absl::Hours(12),     absl::Hours(24),      absl::Hours(2 * 24),
    absl::Hours(3 * 24),     absl::Hours(7 * 24), absl::Hours(14 * 24), absl::Hours(30 * 24),
    absl::InfiniteDuration()};

// Quantiles of any number of delays in a few thousand bins, each under 1% wide. A bin remembers its
// greatest delay, so a quantile is one that occurred and is never too low.
class DelayQuantiles {
 public:
  void Add(absl::Duration delay) {
    constexpr int kSignificantBits = 8;
    const auto micros = static_cast<uint64_t>(absl::ToInt64Microseconds(delay));
    const int dropped = std::max(static_cast<int>(std::bit_width(micros)) - kSignificantBits, 0);
    Bin& bin = bins_[micros >> dropped << dropped];
    ++bin.count;
    bin.greatest = std::max(bin.greatest, delay);
    ++count_;
  }

  // The least delay that this many thousandths do not exceed.
  absl::Duration AtPermille(int64_t permille) const {
    int64_t seen = 0;
    for (const auto& [least, bin] : bins_) {
      seen += bin.count;
      if (seen * 1000 >= count_ * permille) return bin.greatest;
    }
    return absl::ZeroDuration();
  }

 private:
  struct Bin {
    int64_t count = 0;
    absl::Duration greatest;
  };

  std::map<uint64_t, Bin> bins_;
  int64_t count_ = 0;
};

absl::StatusOr<PartitionQuery> PartitionsToMeasure(const Layout& layout,
                                                   const LatenessQuery& query) {
  PartitionQuery partitions;
  if (!query.from.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange from, layout.Resolve(query.from));
    partitions.first = from.first.label;
  }
  if (!query.to.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange to, layout.Resolve(query.to));
    partitions.last = to.last.label;
    if (partitions.first > partitions.last) {
      return absl::InvalidArgumentError(
          fmt::format("the range from {} to {} ends before it starts", query.from, query.to));
    }
  }
  return partitions;
}

absl::Status ForEachDelay(const LedgerView& view, const Layout& layout, const PartitionQuery& query,
                          absl::FunctionRef<void(absl::Duration)> visit) {
  return view.ForEachPartition(query, [&](const PartitionFacts& facts) -> absl::Status {
    if (facts.summary.all_objects() == 0) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, layout.Resolve(facts.record.label));
    return view.ForEachObject(
        facts.record.label, ObjectQuery::kAll, [&](const ObjectRecord& object) {
          visit(std::max(object.modified - range.last.end, absl::ZeroDuration()));
          return absl::OkStatus();
        });
  });
}

}  // namespace

absl::StatusOr<Lateness> MeasureLateness(const PipelineOptions& options, Ledger& ledger,
                                         const LatenessQuery& query) {
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(options.source));
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionQuery partitions, PartitionsToMeasure(layout, query));
  Lateness lateness{.window = options.source.lateness};
  for (const absl::Duration end : kBucketEnds) lateness.histogram.push_back({.up_to = end});
  if (layout.period() == Period::kAll) return lateness;

  DelayQuantiles quantiles;
  const auto count = [&](absl::Duration delay) {
    quantiles.Add(delay);
    ++lateness.objects;
    if (delay <= lateness.window) ++lateness.objects_caught;
    ++std::ranges::lower_bound(lateness.histogram, delay, {}, &Lateness::Bucket::up_to)->objects;
  };
  PARTINGEST_RETURN_IF_ERROR(ForEachDelay({ledger, options.name}, layout, partitions, count));
  lateness.median = quantiles.AtPermille(500);
  lateness.p99 = quantiles.AtPermille(990);
  lateness.maximum = quantiles.AtPermille(1000);
  const absl::Duration needed = quantiles.AtPermille(999);
  lateness.suggested_window =
      absl::Ceil(needed, needed < absl::Hours(1) ? absl::Minutes(1) : absl::Hours(1));
  return lateness;
}

}  // namespace partingest
