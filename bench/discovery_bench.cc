// What discovery costs and how soon it finds late files, with default settings. Each case fails the
// program if a count breaks its promise, or strays from what `cost` and `status` predict.

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>

#include "benchmark/benchmark.h"
#include "checks.h"
#include "fmt/format.h"
#include "support/steady_feed.h"

#if __has_include("partingest/s3.h")
#include "partingest/s3.h"
#endif

namespace partingest {
namespace {

using testing::FeedRuns;
using testing::SteadyFeed;

// The model takes pages as evenly filled, and history as standing still.
constexpr double kRunTolerance = 0.15;

void Once(benchmark::Benchmark* benchmark) {
  benchmark->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
}

void CheckWaits(benchmark::State& state, const FeedRuns& runs) {
  AtMost(state, "worst_share", runs.worst_share, 0.25);
  AtMost(state, "worst_to_predicted", runs.worst_to_predicted, 1.5);
  AtMost(state, "never_found", static_cast<double>(runs.never_found), 0);
  state.counters["late_files"] = static_cast<double>(runs.late_files);
}

// Hourly folders of 100 objects, and hourly runs until the sweep has been all round.
void DiscoveryOfLateFiles(benchmark::State& state) {
  const int64_t days = state.range(0);
  SteadyFeed feed({.days = days, .seeks = state.range(1) != 0});
  feed.Run();
  while (state.KeepRunning()) {
    const FeedRuns runs = feed.Follow(static_cast<int>(24 * days / 7), absl::Hours(1), 37);
    AtMost(state, "most_requests", static_cast<double>(runs.most_requests),
           feed.store->seeks ? 18 : 26);
    CheckWaits(state, runs);
    Compare(state, "", feed.Predicted(absl::Hours(1)).run.list_requests, runs.mean_requests,
            kRunTolerance);
  }
}
BENCHMARK(DiscoveryOfLateFiles)
    ->ArgNames({"days", "seeks"})
    ->Args({365, 1})
    ->Args({365, 0})
    ->Args({1825, 1})
    ->Apply(Once);

// Nightly runs over a year of history, with `sweep` as the first runs' warning asks.
void DiscoveryAtNight(benchmark::State& state) {
  SteadyFeed feed({.period = state.range(0) != 0 ? Period::kHour : Period::kDay, .days = 365});
  feed.Run();
  feed.Follow(3, absl::Hours(24), 1'000'000);
  const auto needed = static_cast<int>(feed.Status().sweep_needed);
  feed.options.source.sweep = std::max(feed.options.source.sweep, needed);
  state.counters["sweep"] = feed.options.source.sweep;
  while (state.KeepRunning()) {
    const FeedRuns runs = feed.Follow(60, absl::Hours(24), state.range(0) != 0 ? 37 : 1);
    CheckWaits(state, runs);
    Compare(state, "", feed.Predicted(absl::Hours(24)).run.list_requests, runs.mean_requests,
            kRunTolerance);
  }
}
BENCHMARK(DiscoveryAtNight)->ArgName("hourly")->Arg(0)->Arg(1)->Apply(Once);

// A run that finds nothing new, where each region has an object an hour.
void DiscoveryOfAccounts(benchmark::State& state) {
  SteadyFeed feed({.per_period = 1, .days = 5, .accounts = state.range(0), .regions = 15});
  feed.Run();
  while (state.KeepRunning()) {
    const auto requests = static_cast<double>(feed.Run().list_requests);
    AtMost(state, "per_region", requests / static_cast<double>(15 * state.range(0)), 1.2);
    Compare(state, "", feed.Predicted(absl::Hours(1)).run.list_requests, requests, kRunTolerance);
  }
}
BENCHMARK(DiscoveryOfAccounts)->ArgName("accounts")->Arg(50)->Arg(500)->Apply(Once);

// The first run over a year of hours with this many objects each.
void DiscoveryInAFirstLoad(benchmark::State& state) {
  const SteadyFeed feed({.per_period = state.range(0), .days = 365});
  while (state.KeepRunning()) {
    const Report report = feed.Run();
    const int64_t flat = (report.objects_ingested + 999) / 1000;
    state.counters["flat"] = static_cast<double>(flat);
    AtMost(state, "requests", static_cast<double>(report.list_requests),
           2 * static_cast<double>(flat));
  }
}
BENCHMARK(DiscoveryInAFirstLoad)->ArgName("hourly")->Arg(1)->Arg(5)->Arg(100)->Apply(Once);

#if __has_include("partingest/s3.h")

// NOLINTBEGIN(concurrency-mt-unsafe,bugprone-command-processor): no other thread is running.

// A new bucket in the MinIO of `./dev serve`. Null after an error.
std::shared_ptr<ObjectStore> NewBucket() {
  const char* const endpoint = std::getenv("PARTINGEST_TEST_S3_ENDPOINT");
  if (endpoint == nullptr) return nullptr;
  setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
  const std::string bucket = fmt::format("discovery-{:x}", std::random_device()());
  const std::string create =
      R"(curl -fsS -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -H x-amz-content-sha256:UNSIGNED-PAYLOAD )"
      R"(-u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$PARTINGEST_TEST_S3_ENDPOINT"/)" +
      bucket;
  if (std::system(create.c_str()) != 0) return nullptr;
  return NewS3Store({.bucket = bucket, .region = "us-east-1", .endpoint = endpoint}).value();
}

// NOLINTEND(concurrency-mt-unsafe,bugprone-command-processor)

bool CopyAll(ObjectStore& from, ObjectStore& to) {
  ListRequest request;
  do {
    const ListPage page = from.List(request).value();
    for (const ObjectInfo& object : page.objects) {
      if (!to.PutIfAbsent(object.key, "").ok()) return false;
    }
    request.page = page.next_page;
  } while (!request.page.empty());
  return true;
}

// The same keys in MinIO and in the fake must take the same requests: for a first load, and for the
// day of hourly runs that follows. A file that comes five days late must be found in that day.
void DiscoveryOnMinio(benchmark::State& state) {
  SteadyFeed feed({.per_period = state.range(0),
                   .days = state.range(1),
                   .accounts = state.range(2),
                   .regions = 3});
  feed.options.limits.requests = 1;
  const std::shared_ptr<ObjectStore> bucket = NewBucket();
  if (bucket == nullptr || !CopyAll(*feed.store, *bucket)) {
    FailAtExit(state, "no bucket could be filled; this needs curl and ./dev serve");
    return;
  }
  const Pipeline real =
      Pipeline::Create(feed.options, bucket, std::make_shared<testing::MemoryLedger>(),
                       std::make_shared<testing::MemorySink>(), {.clock = feed.clock})
          .value();
  const std::string late =
      (state.range(2) > 0 ? "a0000/r00/" : "") +
      absl::FormatTime("%Y/%m/%d/%H/late", feed.clock->Now() - absl::Hours(5 * 24),
                       absl::UTCTimeZone());
  while (state.KeepRunning()) {
    Compare(state, "_first", static_cast<double>(feed.Run().list_requests),
            static_cast<double>(real.Run().value().list_requests), 0);
    if (!bucket->PutIfAbsent(late, "").ok()) FailAtExit(state, "the late file was refused");
    double on_fake = 0;
    double on_minio = 0;
    double runs_waited = 1;
    for (int64_t run = 0, found = 0; run < 24; ++run) {
      feed.clock->Advance(absl::Hours(1));
      const Report report = real.Run().value();
      on_fake += static_cast<double>(feed.Run().list_requests);
      on_minio += static_cast<double>(report.list_requests);
      found += report.objects_late;
      if (found == 0) ++runs_waited;
    }
    Compare(state, "", on_fake / 24, on_minio / 24, 0.02);
    AtMost(state, "runs_waited", runs_waited, 24);
  }
}
BENCHMARK(DiscoveryOnMinio)
    ->ArgNames({"hourly", "days", "accounts"})
    ->Args({20, 21, 0})
    ->Args({1, 7, 5})
    ->Apply(Once);

#endif

}  // namespace
}  // namespace partingest
