#pragma once

#include <compare>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/layout_policy.h"

namespace partingest {

// One period of a layout, such as a day, in the source's time zone. Its objects are listed, loaded
// and called complete together.
struct Partition {
  // "2026-08-03T14", "2026-08-03", "2026-W32", "2026-08" or "all". Labels sort as their periods do.
  std::string label;
  // The period is [begin, end). Both are infinite for "all".
  absl::Time begin;
  absl::Time end;

  friend bool operator==(const Partition& a, const Partition& b) { return a.label == b.label; }
  friend auto operator<=>(const Partition& a, const Partition& b) { return a.label <=> b.label; }
};

// Both ends are included.
struct PartitionRange {
  Partition first;
  Partition last;
};

struct KeyMatch {
  Partition partition;
  // How many bytes of the key the layout matched.
  size_t length = 0;
};

// Maps partitions to key patterns and keys to partitions, from a template such as
// "logs/{*}/dt={YYYY}-{MM}-{DD}/". A template is a key prefix and may end inside the file name.
//
//   {YYYY} {MM} {DD} {HH}   zero-padded        {epoch_s} {epoch_ms}   the day's start
//   {M} {D} {H}             unpadded           {*} {*:name}           any text within a segment
//   {YY}                    2000 to 2099       {Mon}                  Jan to Dec
//   {DDD}                   day of the year    {WW}                   ISO week
//
// A Layout does no I/O, never changes, and is cheap to copy and thread-safe. An hour that daylight
// saving repeats is one partition, two hours long. An hour that it skips has no partition.
class Layout {
 public:
  // kInvalidArgument says what is wrong with the template or the IANA zone name.
  static absl::StatusOr<Layout> Parse(std::string_view pattern, std::string_view timezone = "UTC");

  static absl::StatusOr<Layout> FromPolicy(std::shared_ptr<const LayoutPolicy> policy,
                                           std::string_view timezone = "UTC");

  // The policy behind this layout. A template is a policy too.
  const LayoutPolicy& policy() const { return *policy_; }
  Period period() const;
  absl::TimeZone timezone() const;

  // The partition whose period holds `time`, and the partitions after and before a given one. The
  // partition "all" is its own neighbour.
  Partition At(absl::Time time) const;
  Partition Next(const Partition& partition) const;
  Partition Previous(const Partition& partition) const;

  // The partitions that overlap a month, a week, a date or an hour, written as a label. For
  // example, a date gives 23 to 25 partitions of an hourly layout, and one of a monthly layout. A
  // layout with no date gives "all" for any such label, and for "all". Any other text is
  // kInvalidArgument.
  absl::StatusOr<PartitionRange> Resolve(std::string_view label) const;

  // The partition that `key` belongs to, if it follows the layout.
  std::optional<KeyMatch> Match(std::string_view key) const;

  // The names and texts that a key carries: named wildcards, then name=value folders with their
  // percent-escapes decoded. A folder whose value is __HIVE_DEFAULT_PARTITION__ is left out.
  std::vector<std::pair<std::string, std::string>> Fields(std::string_view key) const;

  // The pattern that a partition's keys follow, as pieces of literal text with a wildcard between
  // each two. A layout with no wildcard gives one piece, which is the prefix to list. Empty if the
  // layout was made from your own LayoutPolicy.
  std::vector<std::string> Pattern(const Partition& partition) const;

  // Whether every run must list all history. That is so if the layout has no date, or has a
  // wildcard before the date in the same folder or file name, because then no prefix selects a
  // period.
  bool NeedsFullScan() const;

  // Not API: only the library defines it.
  struct Template;

 private:
  Layout() = default;

  std::shared_ptr<const LayoutPolicy> policy_;
  // The same object, if it is a template.
  const Template* parsed_ = nullptr;
  Period period_ = Period::kAll;
  absl::TimeZone zone_;
};

}  // namespace partingest
