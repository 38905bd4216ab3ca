#include "source/listing/coarse_prefixes.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "base/text.h"
#include "model/layout/ranges.h"
#include "model/sweep_model.h"

namespace partingest {
namespace {

constexpr size_t kMostCoarsePrefixes = 1000;

class Coverer {
 public:
  Coverer(const Layout& layout, PrefixOfPartition prefix_of, const PartitionRange& range,
          double keys, bool to_present)
      : layout_(layout),
        prefix_of_(prefix_of),
        range_(range),
        keys_(keys),
        to_present_(to_present) {}

  std::optional<std::vector<std::string>> Run() && {
    for (Partition next = range_.first; next <= range_.last;) {
      if (steps_++ == kMostCoarsePrefixes) return std::nullopt;
      const absl::CivilHour hour = absl::ToCivilHour(next.begin, layout_.timezone());
      std::optional<Partition> reached = TryUnit<absl::CivilYear, absl::CivilMonth>(hour);
      if (!reached) reached = TryUnit<absl::CivilMonth, absl::CivilDay>(hour);
      if (!reached) reached = TryUnit<absl::CivilDay, absl::CivilHour>(hour);
      if (!reached) {
        if (auto prefix = prefix_of_(next)) prefixes_.push_back(*std::move(prefix));
        reached = next;
      }
      next = layout_.Next(*reached);
    }
    DropCovered(prefixes_);
    return std::move(prefixes_);
  }

 private:
  Partition At(absl::CivilHour hour) const {
    return layout_.At(absl::FromCivil(hour, layout_.timezone()));
  }

  // Takes the prefix of the year, month or day that holds `hour`, if it has one and that is worth
  // it. Returns its last partition.
  template <typename Unit, typename Part>
  std::optional<Partition> TryUnit(absl::CivilHour hour) {
    const Unit unit(hour);
    const PartitionRange whole{At(unit), At(absl::CivilHour(unit + 1) - 1)};
    const double wanted = PeriodsIn(
        layout_, {std::max(whole.first, range_.first), std::min(whole.last, range_.last)});
    const double fetched = PeriodsIn(
        layout_, {whole.first, to_present_ ? std::min(whole.last, range_.last) : whole.last});
    const bool fewer_requests = std::is_same_v<Unit, absl::CivilDay> &&
                                std::ceil(fetched * keys_ / kUsualPageSize) < wanted;
    if (wanted < 2 || (2 * wanted < fetched && !fewer_requests)) return std::nullopt;

    std::optional<std::string> shared = prefix_of_(whole.last);
    for (Part part(unit); shared && Unit(part) == unit; ++part) {
      const std::optional<std::string> prefix = prefix_of_(At(part));
      shared = prefix ? std::optional(CommonStart(*shared, *prefix)) : std::nullopt;
    }
    if (!shared) return std::nullopt;
    // It must not take in other times, as "03-" does in "03-08-2026".
    const absl::CivilHour start(unit);
    for (const Partition& other :
         {layout_.Previous(whole.first), layout_.Next(whole.last),
          At(absl::CivilHour(start.year(), start.month() - 1, start.day(), 0)),
          At(absl::CivilHour(start.year() - 1, start.month(), start.day(), 0))}) {
      const std::optional<std::string> prefix = prefix_of_(other);
      const bool outside = other < whole.first || other > whole.last;
      if (outside && prefix && prefix->starts_with(*shared)) return std::nullopt;
    }
    prefixes_.push_back(*std::move(shared));
    return whole.last;
  }

  const Layout& layout_;
  const PrefixOfPartition prefix_of_;
  const PartitionRange& range_;
  const double keys_;
  const bool to_present_;
  size_t steps_ = 0;
  std::vector<std::string> prefixes_;
};

}  // namespace

std::optional<std::vector<std::string>> CoarsePrefixes(const Layout& layout,
                                                       PrefixOfPartition prefix_of,
                                                       const PartitionRange& range, double keys,
                                                       bool to_present) {
  // Or each root would walk a thousand years to find that out.
  if (range.first == EarliestOf(layout) && range.last.end - range.first.begin > kLongestUsualGap)
    return std::nullopt;
  return Coverer(layout, prefix_of, range, keys, to_present).Run();
}

std::string CommonStart(std::string_view a, std::string_view b) {
  return std::string(
      Utf8Prefix(a, static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin())));
}

void DropCovered(std::vector<std::string>& prefixes) {
  std::ranges::sort(prefixes);
  std::vector<std::string> kept;
  for (std::string& prefix : prefixes) {
    if (kept.empty() || !prefix.starts_with(kept.back())) kept.push_back(std::move(prefix));
  }
  prefixes = std::move(kept);
}

}  // namespace partingest
