#pragma once

// The entries of the log. An action is a JSON object with one member, which names its kind.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/event_day.h"
#include "nlohmann/json.hpp"

namespace partingest::delta {

using Json = nlohmann::json;
using Actions = std::vector<Json>;
using internal::Day;
using internal::kNoDay;

// Other engines write these too, so a member that is absent or of another type is no exception:
// it reads as null, as empty or as `otherwise`.
const Json& Member(const Json& object, std::string_view name);
std::string TextIn(const Json& object, std::string_view name);
int64_t IntegerIn(const Json& object, std::string_view name, int64_t otherwise = 0);

std::string Dump(const Json& json);
Json NewAction(const char* kind, Json body);
Json TxnAction(const std::string& app_id, int64_t version, absl::Time now);

// Both ends included. The default holds all UTF-8 text.
struct TextRange {
  std::string first;
  std::string last = "\xff";

  bool Overlaps(const TextRange& other) const { return first <= other.last && other.first <= last; }
};

// "FIRST/LAST" of `_partition`. It also says that the file's greatest values are true bounds.
inline constexpr const char* kPartitionsTag = "partingest.partitions";

// A file of the table: the body of an `add`.
struct DataFile {
  static absl::StatusOr<DataFile> FromJson(const Json& add);
  Json AddAction(bool changes_data) const;
  Json RemoveAction(bool changes_data, absl::Time now) const;

  // What a text column can hold, by the statistics.
  TextRange RangeOf(std::string_view column) const;
  TextRange Partitions() const;
  std::optional<int64_t> Rows() const;

  // As the log spells it, and decoded.
  std::string path;
  std::string key;
  Day day = kNoDay;
  int64_t size = 0;
  int64_t modified_millis = 0;
  std::string stats;
  Json tags;
};

// Selects the files that may hold certain rows.
struct FileFilter {
  bool AdmitsDays(Day first, Day last) const;
  bool Admits(const DataFile& file) const;

  std::optional<std::set<Day>> days;
  std::optional<TextRange> partitions;
};

// "2026-08-03".
std::string DayText(Day day);

}  // namespace partingest::delta
