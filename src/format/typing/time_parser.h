#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "format/typing/written_time.h"

namespace partingest {

inline constexpr int64_t kMicrosPerDay = int64_t{86'400} * 1'000'000;
// 0001-01-01 and 10000-01-01.
inline constexpr int64_t kFirstDay = -719'162;
inline constexpr int64_t kEndDay = 2'932'897;

// Reads timestamps and dates, in the units of Value. Thread-safe.
class TimeParser {
 public:
  // `zone` is for times that name none. `pattern` is as RecordOptions::time_format.
  TimeParser(absl::TimeZone zone, std::string_view pattern);

  // `is_number`: the source typed it as a number, so that 20260803 counts seconds.
  std::optional<int64_t> Timestamp(std::string_view text, bool is_number = false) const;
  // A time of day other than midnight does not fit, unless the pattern reads it.
  std::optional<int64_t> Date(std::string_view text) const;

  bool has_pattern() const { return !pattern_.empty(); }

  // What would make a text fit that did not, or nothing.
  std::string Advice(std::string_view text) const;

 private:
  std::optional<absl::Time> ByPattern(std::string_view text) const;
  std::optional<absl::Time> FromSerialDay(std::string_view text) const;
  std::optional<WrittenTime> AsWritten(std::string_view text) const;
  int64_t ToMicros(const WrittenTime& time) const;

  absl::TimeZone zone_;
  bool utc_;
  std::string pattern_;
  std::string absl_pattern_;
  std::optional<int> epoch_scale_;
};

}  // namespace partingest
