#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/civil_time.h"

namespace partingest {

// What one partition covers. kAll is the single partition of a layout with no date, and kWeek an
// ISO week, from Monday.
enum class Period { kHour, kDay, kMonth, kAll, kWeek };

// "hour", "day", "month", "all" or "week".
std::string_view ToString(Period period);

// How a producer names its keys. A template such as "dt={YYYY}-{MM}-{DD}/" is one implementation;
// give your own in SourceOptions::layout_policy. Times are as the clocks of source.timezone show
// them, and a period is named by its first hour.
//
// Every method is pure and thread-safe. An exception from one fails the pipeline's call.
class LayoutPolicy {
 public:
  struct Match {
    // Any hour of the key's period.
    absl::CivilHour hour;
    // How much of the key the layout spells. Markers and manifests are looked for in that folder.
    size_t length = 0;
  };

  // Gives the folders, each ending in '/', that start with any of `prefixes`, in order. The
  // pipeline keeps the answers for the run, and deals with a listing that fails.
  using ListFolders =
      absl::FunctionRef<std::vector<std::string>(std::span<const std::string> prefixes)>;

  virtual ~LayoutPolicy() = default;

  // Kept in the ledger. Change it whenever a key's period or fields can change, or there are new
  // roots: the next run then checks the loaded keys and lists all history once more.
  virtual std::string Identity() const = 0;

  virtual Period period() const = 0;

  // Nothing if the key does not follow the layout.
  virtual std::optional<Match> MatchKey(std::string_view key) const = 0;

  // The prefixes, such as one for each account, that together hold every key of the periods from
  // `first` through `last`. None starts with another. The span can be thousands of years.
  virtual std::vector<std::string> Roots(absl::CivilHour /*first*/, absl::CivilHour /*last*/,
                                         ListFolders /*list*/) const {
    return {""};
  }

  // The longest prefix, starting with `root`, that the period's keys under that root all have. It
  // may cover other keys too. Nothing if the root cannot hold that period.
  virtual std::optional<std::string> Prefix(std::string_view root, absl::CivilHour start) const = 0;

  // Whether, under one root, a later period never has a lower Prefix. Neighbouring periods are then
  // listed together, as one range of keys.
  virtual bool SortsByTime() const { return false; }

  // Whether Prefix is so wide that every run may as well list all history.
  virtual bool NeedsFullScan() const { return period() == Period::kAll; }

  // Names and texts that a key carries, for `from_key` columns. name=value folders are added.
  virtual std::vector<std::pair<std::string, std::string>> Fields(std::string_view /*key*/) const {
    return {};
  }

  // A folder or file name that starts with '_' or '.' marks a writer's leftover, unless the layout
  // itself spells it. `rest` is a key from that name on, and `depth` the number of folders above
  // it.
  virtual bool SpellsName(size_t /*depth*/, std::string_view /*rest*/) const { return false; }
};

}  // namespace partingest
