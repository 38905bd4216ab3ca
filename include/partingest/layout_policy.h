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

// How a producer names its keys. A template such as "dt={YYYY}-{MM}-{DD}/" is one implementation.
// If no template fits, put your own in SourceOptions::layout_policy. All times here are local times
// in `source.timezone`, and a period is identified by its first hour.
//
// Every method is pure and thread-safe. An exception from one fails the pipeline's call.
class LayoutPolicy {
 public:
  struct Match {
    // Any hour of the key's period.
    absl::CivilHour hour;
    // How many bytes of the key the layout matched. Markers and manifests are looked for in the
    // folder where that ends.
    size_t length = 0;
  };

  // Lists the folders that start with any of `prefixes`. They come in order, and each ends in '/'.
  // The pipeline keeps the answers for the rest of the run, and deals with a listing that fails.
  using ListFolders =
      absl::FunctionRef<std::vector<std::string>(std::span<const std::string> prefixes)>;

  virtual ~LayoutPolicy() = default;

  // Text that identifies this layout in the ledger. Change it whenever a key's period or fields can
  // change, or there are new roots. The next run then checks the loaded keys and lists all history
  // once more.
  virtual std::string Identity() const = 0;

  virtual Period period() const = 0;

  // Says which period a key belongs to. Returns nothing if the key does not follow the layout.
  virtual std::optional<Match> MatchKey(std::string_view key) const = 0;

  // Returns the roots: prefixes, such as one for each account, that together hold every key of the
  // periods from `first` through `last`. No root may start with another. The two times can be
  // thousands of years apart, so do not loop over the periods.
  virtual std::vector<std::string> Roots(absl::CivilHour /*first*/, absl::CivilHour /*last*/,
                                         ListFolders /*list*/) const {
    return {""};
  }

  // Returns the longest prefix that all of one period's keys under `root` share. It starts with
  // `root`, and may cover other keys too. Returns nothing if the root cannot hold that period.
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

  // Keys are ignored if a folder or file name starts with '_' or '.', because writers use such
  // names for temporary files. Return true if the layout itself requires this name, as in "_raw/".
  // `rest` is the key from that name on, and `depth` is the number of folders above it.
  virtual bool SpellsName(size_t /*depth*/, std::string_view /*rest*/) const { return false; }
};

}  // namespace partingest
