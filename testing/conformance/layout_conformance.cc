#include "partingest/testing/layout_conformance.h"

#include <algorithm>
#include <map>
#include <set>

#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "model/layout/template.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"

namespace partingest::testing {
namespace {

// In order, and over the places where numbers gain a digit or start again.
std::vector<absl::CivilHour> SamplePeriods(Period period) {
  std::set<absl::CivilHour> starts;
  for (const absl::CivilHour around :
       {absl::CivilHour(2024, 2, 29), absl::CivilHour(2025, 10, 1), absl::CivilHour(2025, 10, 10),
        absl::CivilHour(2026, 1, 1)}) {
    for (int step = -2; step <= 11; ++step) starts.insert(PeriodStart(period, around, step));
  }
  return {starts.begin(), starts.end()};
}

// The roots of a span, in a store that holds all the sample periods.
std::vector<std::string> RootsBetween(const LayoutUnderTest& subject, absl::CivilHour first,
                                      absl::CivilHour last) {
  return subject.policy->Roots(first, last, [&](std::span<const std::string> prefixes) {
    std::set<std::string> folders;
    for (const absl::CivilHour start : SamplePeriods(subject.policy->period())) {
      for (const std::string& key : subject.keys(start)) {
        for (const std::string& prefix : prefixes) {
          const size_t slash = key.find('/', prefix.size());
          if (key.starts_with(prefix) && slash != std::string::npos) {
            folders.insert(key.substr(0, slash + 1));
          }
        }
      }
    }
    return std::vector(folders.begin(), folders.end());
  });
}

}  // namespace

int conformance_internal::LinkLayoutConformance() { return 0; }

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(LayoutConformance);

TEST_P(LayoutConformance, GivesEachKeyItsPeriod) {
  const LayoutPolicy& policy = *GetParam().policy;
  EXPECT_NE(policy.Identity(), "");
  for (const absl::CivilHour start : SamplePeriods(policy.period())) {
    ASSERT_THAT(GetParam().keys(start), ::testing::Not(::testing::IsEmpty()));
    for (const std::string& key : GetParam().keys(start)) {
      const std::optional<LayoutPolicy::Match> match = policy.MatchKey(key);
      ASSERT_TRUE(match) << key;
      EXPECT_EQ(PeriodStart(policy.period(), match->hour), start) << key;
      EXPECT_LE(match->length, key.size()) << key;
    }
  }
}

TEST_P(LayoutConformance, TakesAnyTextAsAKey) {
  const LayoutPolicy& policy = *GetParam().policy;
  EXPECT_FALSE(policy.MatchKey(""));
  const std::string whole = GetParam().keys(SamplePeriods(policy.period()).front()).front();
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const std::string& key : {whole.substr(0, at), std::string(whole).replace(at, 1, "\xff"),
                                   std::string(whole).replace(at, 1, "/")}) {
      if (const auto match = policy.MatchKey(key)) {
        EXPECT_LE(match->length, key.size()) << key;
        EXPECT_NO_THROW(policy.Fields(key)) << key;
      }
    }
  }
}

TEST_P(LayoutConformance, EachKeyHasOneRootAndLiesUnderItsPrefix) {
  const LayoutPolicy& policy = *GetParam().policy;
  for (const absl::CivilHour start : SamplePeriods(policy.period())) {
    for (const std::vector<std::string>& roots :
         {RootsBetween(GetParam(), start, start),
          RootsBetween(GetParam(), PeriodStart(policy.period(), start, -3), start),
          RootsBetween(GetParam(), absl::CivilHour(1), absl::CivilHour(9999))}) {
      for (const std::string& key : GetParam().keys(start)) {
        const auto holds = [&](const std::string& root) { return key.starts_with(root); };
        ASSERT_EQ(std::ranges::count_if(roots, holds), 1) << key;
        const std::string& root = *std::ranges::find_if(roots, holds);
        const std::optional<std::string> prefix = policy.Prefix(root, start);
        ASSERT_TRUE(prefix) << key;
        EXPECT_THAT(*prefix, ::testing::StartsWith(root));
        EXPECT_THAT(key, ::testing::StartsWith(*prefix));
      }
    }
  }
}

TEST_P(LayoutConformance, PrefixesSortByTimeIfItSaysSo) {
  const LayoutPolicy& policy = *GetParam().policy;
  if (!policy.SortsByTime()) return;
  std::map<std::string, std::string> latest;
  for (const absl::CivilHour start : SamplePeriods(policy.period())) {
    for (const std::string& root : RootsBetween(GetParam(), start, start)) {
      const std::optional<std::string> prefix = policy.Prefix(root, start);
      if (prefix) {
        EXPECT_LE(std::exchange(latest[root], *prefix), *prefix);
      }
    }
  }
}

TEST_P(LayoutConformance, APipelineFindsEveryKeyAndEveryLateOne) {
  const std::vector<absl::CivilHour> starts = SamplePeriods(GetParam().policy->period());
  for (const bool unordered : {false, true}) {
    const auto store =
        std::make_shared<MemoryStore>(MemoryStoreOptions{.page_size = 7, .unordered = unordered});
    const auto clock = std::make_shared<FakeClock>(
        absl::FromCivil(starts.back(), absl::UTCTimeZone()) + absl::Minutes(30));
    const PipelineOptions options{.name = "layout",
                                  .source = {.sweep = 100'000, .layout_policy = GetParam().policy},
                                  .limits = {.requests = 1}};
    ASSERT_OK_AND_ASSIGN(const Pipeline pipeline,
                         Pipeline::Create(options, store, std::make_shared<MemoryLedger>(),
                                          std::make_shared<MemorySink>(), {.clock = clock}));
    for (const std::string ending : {"", ".late"}) {
      int64_t written = 0;
      for (const absl::CivilHour start : starts) {
        for (const std::string& key : GetParam().keys(start)) {
          store->Put(key + ending, "{}");
          ++written;
        }
      }
      clock->Advance(absl::Minutes(1));
      ASSERT_OK_AND_ASSIGN(const Report report, pipeline.Run());
      EXPECT_EQ(report.objects_ingested, written)
          << (unordered ? "unordered" : "ordered") << ending;
    }
  }
}

}  // namespace partingest::testing
