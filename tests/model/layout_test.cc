#include "partingest/layout.h"

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/layout/key_filter.h"

namespace partingest {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

constexpr const char* kHourly = "{YYYY}/{MM}/{DD}/{HH}/";

Layout Parsed(std::string_view pattern, std::string_view zone = "UTC") {
  return Layout::Parse(pattern, zone).value();
}

std::string LabelOf(const Layout& layout, std::string_view key) {
  const std::optional<KeyMatch> match = layout.Match(key);
  return match ? match->partition.label : "none";
}

std::vector<Partition> PartitionsOf(const Layout& layout, std::string_view label) {
  const PartitionRange range = layout.Resolve(label).value();
  std::vector<Partition> all;
  for (Partition p = range.first; p <= range.last; p = layout.Next(p)) all.push_back(p);
  return all;
}

absl::Duration LengthOf(const Layout& layout, std::string_view label) {
  const Partition partition = layout.Resolve(label).value().first;
  return partition.end - partition.begin;
}

TEST(LayoutTest, MatchesKeys) {
  for (const auto& [pattern, key, label] :
       std::vector<std::tuple<const char*, const char*, const char*>>{
           {"", "any/thing", "all"},
           {"logs/", "other/a", "none"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=2026-08-03/a", "2026-08-03"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=2026-8-3/a", "none"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=2026-08-031/a", "none"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=2026-02-29/a", "none"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=2028-02-29/a", "2028-02-29"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=2026-13-01/a", "none"},
           {"dt={YYYY}-{MM}-{DD}/", "dt=0000-01-01/a", "none"},
           {"year={YYYY}/month={MM}/", "year=2026/month=07/a", "2026-07"},
           {"{YY}{MM}{DD}/", "260803/a", "2026-08-03"},
           {"{YYYY}/{Mon}/", "2026/Aug/a", "2026-08"},
           {"{YYYY}/{Mon}/", "2026/Agu/a", "none"},
           {"{YYYY}/{DDD}/", "2028/366/a", "2028-12-31"},
           {"{YYYY}/{DDD}/", "2026/366/a", "none"},
           {"{YYYY}/w{WW}/", "2026/w53/a", "2026-W53"},
           {"{YYYY}/w{WW}/", "2025/w53/a", "none"},
           {kHourly, "2026/08/03/23/a", "2026-08-03T23"},
           {kHourly, "2026/08/03/24/a", "none"},
           {"{YYYY}/{M}/{D}/", "2026/7/10/a", "2026-07-10"},
           {"{YYYY}/{M}/{D}/", "2026/07/10/a", "none"},
           {"7_{YYYY}-{MM}-{DD}_{H}#", "7_2026-08-03_0#1", "2026-08-03T00"},
           {"7_{YYYY}-{MM}-{DD}_{H}#", "7_2026-08-03_10#1", "2026-08-03T10"},
           {"7_{YYYY}-{MM}-{DD}_{H}#", "7_2026-08-03_01#1", "none"},
           {"{DD}.{MM}.{YYYY}/", "31.04.2026/a", "none"},
           {"{*}/{epoch_ms}/", "src/1785715200000/a", "2026-08-03"},
           {"{*}/{epoch_ms}/", "src/1785715200001/a", "none"},
           {"{*}/{epoch_ms}/", "a/b/1785715200000/a", "none"},
           {"{epoch_s}/{HH}/", "1785715200/07/a", "2026-08-03T07"},
           {"{epoch_s}/", "1785715200000/a", "none"},
           {"{epoch_s}/", "99999999999999999999999/a", "none"},
           {"{*}_{YYYY}{MM}{DD}.", "sms_20269999_x_20260803.json", "2026-08-03"},
           {"{*}_{YYYY}{MM}{DD}", "a_20260231_20260803", "2026-08-03"},
           {"{YYYY}/{MM}/{*}_{YYYY}{MM}{DD}", "2026/08/a_20260803", "2026-08-03"},
           {"{YYYY}/{MM}/{*}_{YYYY}{MM}{DD}", "2026/07/a_20260803", "none"},
           // The first date in the folder is not the one that the file name repeats.
           {"{*}{YYYY}{MM}{*}/{YYYY}{MM}", "202601_202602/202602", "2026-02"},
       }) {
    EXPECT_EQ(LabelOf(Parsed(pattern), key), label) << pattern << " on " << key;
  }
  EXPECT_EQ(Parsed("a/{*}/").Match("a/bc/d")->length, 5);
  EXPECT_EQ(Parsed("a/{*}").Match("a/bc/d")->length, 4);
}

// Plain backtracking would not finish.
TEST(LayoutTest, ManyWildcardsStayCheap) {
  std::string pattern;
  for (int i = 0; i < 30; ++i) pattern += "{*}a";
  const Layout layout = Parsed(pattern + "{*}b");
  EXPECT_EQ(LabelOf(layout, std::string(1000, 'a')), "none");
  EXPECT_EQ(LabelOf(layout, std::string(1000, 'a') + "b"), "all");
}

TEST(LayoutTest, SaysWhatIsWrongWithATemplate) {
  for (const auto& [pattern, message] : std::vector<std::pair<const char*, const char*>>{
           {"{yyyy}/{MM}/", "did you mean {YYYY}"},
           {"{date}/", "the fields are"},
           {"{YYYY}/{DD}/", "a day without a month"},
           {"{MM}/{DD}/", "a month without a year"},
           {"{YYYY}/{MM}/{HH}/", "an hour without a day"},
           {"{YYYY}/", "a year without a month"},
           {"/{YYYY}/{MM}/", "leading '/'"},
           {"s3://b/{YYYY}/{MM}/", "scheme"},
           {"{YYYY}{MM}{DD}_{H}", "{H} has no fixed width"},
           {"{YYYY}/{M}{D}/", "{M} has no fixed width"},
           {"{YYYY}/{M}0/", "{M} has no fixed width"},
           {"{YYYY/{MM}/", "has no '}'"},
           {"a}", "has no '{'"},
           {"*/", "{*}"},
           {"%Y/%m/", "{YYYY}"},
           {"{*}{*}", "a literal between"},
           {"{*:}/", "lacks a name"},
           {"{*:a}/{*:a}/", "named \"a\""},
       }) {
    EXPECT_ERROR(Layout::Parse(pattern), kInvalidArgument, message);
  }
  for (const char* zone : {"", "localtime", "/etc/localtime", "../zoneinfo/UTC", "Mars/Olympus",
                           "file:UTC", "America"}) {
    EXPECT_ERROR(Layout::Parse("", zone), kInvalidArgument, "IANA") << zone;
  }
}

TEST(LayoutTest, ResolvesLabelsOfAnyPeriod) {
  EXPECT_EQ(PartitionsOf(Parsed(kHourly), "2026-02").size(), 28 * 24);
  const Layout monthly = Parsed("{YYYY}{MM}");
  EXPECT_EQ(monthly.Resolve("2026-08-03T14")->last.label, "2026-08");
  EXPECT_EQ(monthly.Previous(monthly.Resolve("2026-01")->first).label, "2025-12");
  const Partition last = monthly.Resolve("9999-12")->last;
  EXPECT_GT(monthly.Next(last), last);
  for (const char* label : {"", "all", "2026", "2026-8-3", "2026-02-30", "2026-08-03T24",
                            "2026-08-03T10:00", " 2026-08-03", "20260803"}) {
    EXPECT_ERROR(monthly.Resolve(label), kInvalidArgument) << label;
  }
  const Layout flat = Parsed("");
  const Partition all = flat.At(absl::UnixEpoch());
  EXPECT_EQ(flat.Resolve("2026-08-03")->first, all);
  EXPECT_EQ(flat.Resolve("all")->last, all);
  EXPECT_EQ(flat.Next(all), all);
  EXPECT_EQ(all.end, absl::InfiniteFuture());
  EXPECT_ERROR(flat.Resolve("soon"), kInvalidArgument);
}

TEST(LayoutTest, FollowsDaylightSaving) {
  const Layout york = Parsed(kHourly, "America/New_York");
  EXPECT_EQ(PartitionsOf(york, "2026-03-08").size(), 23);
  EXPECT_EQ(PartitionsOf(york, "2025-11-02").size(), 24);
  EXPECT_EQ(LengthOf(york, "2025-11-02T00"), absl::Hours(1));
  EXPECT_EQ(LengthOf(york, "2025-11-02T01"), absl::Hours(2));
  EXPECT_EQ(LabelOf(york, "2026/03/08/02/a"), "none");
  EXPECT_ERROR(york.Resolve("2026-03-08T02"), kInvalidArgument, "skip");

  const Layout howe = Parsed(kHourly, "Australia/Lord_Howe");
  EXPECT_EQ(LengthOf(howe, "2026-04-05T01"), absl::Minutes(90));
  EXPECT_EQ(LengthOf(howe, "2026-10-04T02"), absl::Minutes(30));

  // This day began at 01:00, and Samoa had no 30 December 2011.
  const Layout paulo = Parsed("{epoch_s}/", "America/Sao_Paulo");
  EXPECT_EQ(LengthOf(paulo, "2018-11-04"), absl::Hours(23));
  EXPECT_THAT(paulo.Pattern(paulo.Resolve("2018-11-04")->first), ElementsAre("1541300400/"));
  EXPECT_EQ(LabelOf(paulo, "1541300400/a"), "2018-11-04");
  EXPECT_EQ(PartitionsOf(Parsed("{YYYY}{MM}{DD}", "Pacific/Apia"), "2011-12").size(), 30);
}

TEST(LayoutTest, EveryInstantLiesInItsPartitionWhosePatternMatches) {
  for (const char* zone : {"Asia/Kathmandu", "Australia/Lord_Howe", "America/Havana",
                           "Pacific/Chatham", "Antarctica/Troll"}) {
    for (const char* pattern : {"{YYYY}/{M}/{D}/{H}/", "{epoch_ms}/", "{MM}-{YYYY}"}) {
      const Layout layout = Parsed(pattern, zone);
      const PartitionRange year{layout.Resolve("2026-03")->first, layout.Resolve("2026-11")->last};
      for (absl::Time time = year.first.begin; time < year.last.end; time += absl::Minutes(25)) {
        const Partition p = layout.At(time);
        ASSERT_TRUE(p.begin <= time && time < p.end) << zone << " " << time;
        ASSERT_EQ(LabelOf(layout, layout.Pattern(p).front()), p.label) << zone;
        ASSERT_EQ(layout.Previous(layout.Next(p)), p) << zone;
        ASSERT_LE(layout.Next(p).begin, p.end) << zone << " " << p.label;
      }
    }
  }
}

TEST(LayoutTest, GivesPatternsAndFields) {
  const Layout layout = Parsed("{*:app}/city={*:town}/{YYYY}{MM}{DD}/{*:kind}-");
  EXPECT_THAT(layout.Pattern(layout.Resolve("2026-08-03")->first),
              ElementsAre("", "/city=", "/20260803/", "-"));
  EXPECT_THAT(layout.Fields("a%20b/city=S%C3%A3o%/20260803/sms-1/n=__HIVE_DEFAULT_PARTITION__/f=1"),
              ElementsAre(Pair("app", "a%20b"), Pair("town", "São%"), Pair("kind", "sms"),
                          Pair("city", "São%")));
}

TEST(LayoutTest, KnowsWhenNoPrefixNarrowsAListing) {
  for (const char* pattern : {"", "logs/{*}/", "{*}_{YYYY}{MM}{DD}.", "{YYYY}/{*}_{MM}{DD}"}) {
    EXPECT_TRUE(Parsed(pattern).NeedsFullScan()) << pattern;
  }
  for (const char* pattern : {"{*}/{YYYY}/{MM}/", "{YYYY}{MM}{DD}_{*}.gz", "{epoch_s}/{*}T{HH}"}) {
    EXPECT_FALSE(Parsed(pattern).NeedsFullScan()) << pattern;
  }
}

TEST(KeyFilterTest, TellsDataFromEverythingElse) {
  using enum KeyKind;
  const KeyFilter filter(Parsed("_raw/{*}/{YYYY}{MM}/"),
                         {.marker = "_SUCCESS", .include = {"*.gz", "*.js?n"}, .exclude = {"t*"}});
  for (const auto& [key, kind] : std::vector<std::pair<const char*, KeyKind>>{
           {"_raw/a/202608/a.gz", kData},
           {"_raw/_c=1/202608/_d=2/a.json", kData},
           {"_raw/a/202608/_SUCCESS", kMarker},
           {"_raw/a/202608/_temporary/0/_SUCCESS", kIgnored},
           {"_SUCCESS", kIgnored},
           {"_raw/_temporary/202608/a.gz", kIgnored},
           {"_raw/.staging/202608/a.gz", kIgnored},
           {"_raw/a/202608/.a.gz", kIgnored},
           {"_raw/a/202608/", kIgnored},
           {"_raw/a/202608/a.csv", kIgnored},
           {"_raw/a/202608/test.gz", kIgnored},
           {"_raw/a/2026/a.gz", kStray},
           {"_raw/a/2026/a.csv", kIgnored},
           {"_other/a.gz", kIgnored},
           {"other/a.gz", kStray},
       }) {
    EXPECT_EQ(filter.Classify(key).kind, kind) << key;
  }
  const KeyFilter names(Parsed("{*}_{YYYY}{MM}"), {});
  EXPECT_EQ(names.Classify("a_202608.json").kind, kData);
  EXPECT_EQ(names.Classify(".a_202608.json.crc").kind, kIgnored);
  EXPECT_EQ(names.Classify("a_202608_$folder$").kind, kIgnored);
}

}  // namespace
}  // namespace partingest
