#include "base/span_text.h"

#include <cstdint>

#include "fmt/format.h"

namespace partingest {

std::string FormatSpan(absl::Duration span) {
  const auto two_units = [](int64_t count, int64_t per_large, char large, char small) {
    const std::string text = fmt::format("{}{}", count / per_large, large);
    return count % per_large == 0 ? text : fmt::format("{}{}{}", text, count % per_large, small);
  };
  if (span == absl::InfiniteDuration()) return "for ever";
  if (span >= absl::Hours(24)) return two_units(absl::ToInt64Hours(span), 24, 'd', 'h');
  if (span >= absl::Hours(1)) return two_units(absl::ToInt64Minutes(span), 60, 'h', 'm');
  if (span >= absl::Minutes(1)) return two_units(absl::ToInt64Seconds(span), 60, 'm', 's');
  return fmt::format("{}s", absl::ToInt64Seconds(span));
}

}  // namespace partingest
