#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "partingest/layout.h"
#include "partingest/testing/layout_conformance.h"

namespace partingest::testing {
namespace {

// `spelling` gives the same keys through strftime, with '@' for each of two accounts.
LayoutUnderTest TemplateOf(const std::string& pattern, const std::string& spelling) {
  const auto layout = std::make_shared<Layout>(Layout::Parse(pattern).value());
  return {
      {layout, &layout->policy()}, [spelling](absl::CivilHour start) {
        const absl::TimeZone utc = absl::UTCTimeZone();
        std::vector<std::string> keys;
        for (const char account : {'a', 'b'}) {
          keys.push_back(absl::FormatTime(spelling, absl::FromCivil(start, utc), utc) + "@.json");
          std::ranges::replace(keys.back(), '@', account);
        }
        return keys;
      }};
}

INSTANTIATE_TEST_SUITE_P(
    Templates, LayoutConformance,
    ::testing::Values(TemplateOf("{YYYY}/{MM}/{DD}/{HH}/", "%Y/%m/%d/%H/"),
                      TemplateOf("{*}/log/{*:region}/{YYYY}/{MM}/{DD}/", "@/log/r@/%Y/%m/%d/"),
                      TemplateOf("{YYYY}/{M}/{D}/{H}/", "%Y/%-m/%-d/%-H/"),
                      TemplateOf("{YYYY}{MM}/r={*}/{DD}/", "%Y%m/r=@/%d/"),
                      TemplateOf("dt={YYYY}-{MM}-{DD}/{*}/data/", "dt=%Y-%m-%d/@/data/"),
                      TemplateOf("{DD}-{MM}-{YYYY}_", "%d-%m-%Y_"),
                      TemplateOf("{*}_{YYYY}{MM}{DD}.", "@_%Y%m%d."),
                      TemplateOf("month={YYYY}-{MM}/", "month=%Y-%m/"),
                      TemplateOf("{epoch_s}/", "%s/"), TemplateOf("{YY}{MM}{DD}/", "%y%m%d/"),
                      TemplateOf("{YYYY}/{Mon}/{DD}/", "%Y/%b/%d/"),
                      TemplateOf("{YYYY}/{DDD}/", "%Y/%j/"),
                      TemplateOf("{YYYY}-W{WW}/", "%G-W%V/")));

}  // namespace
}  // namespace partingest::testing
