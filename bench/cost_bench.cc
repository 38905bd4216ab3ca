// The cost model of a flat prefix against the real pipeline. Cases report list requests as
// `predicted` and `counted`, and fail the program if those differ by more than their tolerance.
// Times are only reported.

#include <filesystem>
#include <memory>
#include <random>
#include <string>

#include "benchmark/benchmark.h"
#include "checks.h"
#include "fmt/format.h"
#include "partingest/cost.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "support/synthetic_store.h"

#if __has_include("partingest/sqlite.h")
#include "partingest/sqlite.h"
#endif

namespace partingest {
namespace {

// Where ranges are cut depends on the keys' names and on which answer comes first.
constexpr double kRangesTolerance = 0.15;

using testing::SyntheticStore;

Pipeline PipelineOn(std::shared_ptr<ObjectStore> store, SourceOptions source, int requests) {
  return Pipeline::Create(
             {.name = "bench", .source = std::move(source), .limits = {.requests = requests}},
             std::move(store), std::make_shared<testing::MemoryLedger>(),
             std::make_shared<testing::MemorySink>())
      .value();
}

CostPrediction PredictedNow(const Workload& workload) {
  return PredictCost(workload, {}).value().predictions.front();
}

// Keys, limits.requests, whether the names are hashes, and the milliseconds that a request takes.
void CostOfFlat(benchmark::State& state) {
  const int64_t keys = state.range(0);
  const auto requests = static_cast<int>(state.range(1));
  const bool hashed = state.range(2) != 0;
  const auto store = std::make_shared<SyntheticStore>();
  store->latency = absl::Milliseconds(state.range(3));
  store->Reset(keys, [=](int64_t i) {
    return hashed ? fmt::format("{:016x}.json.gz", UINT64_MAX / keys * i)
                  : fmt::format("export-{:09}.json.gz", i);
  });
  const Usage predicted = PredictedNow({.objects = keys,
                                        .objects_per_period = 100'000,
                                        .requests = requests,
                                        .latency = store->latency})
                              .flat.run;
  while (state.KeepRunning()) {
    // A plan lists as a run does, and leaves the ledger empty.
    const Plan plan = PipelineOn(store, {}, requests).PlanRun().value();
    if (plan.items.at(0).objects != keys) FailAtExit(state, "keys were lost");
    Compare(state, "", predicted.list_requests, static_cast<double>(plan.list_requests),
            requests == 1 ? 0 : kRangesTolerance);
    state.counters["predicted_seconds"] = absl::ToDoubleSeconds(predicted.time);
  }
}
BENCHMARK(CostOfFlat)
    ->ArgNames({"keys", "requests", "hashed", "ms"})
    ->Args({10'000, 64, 0, 0})
    ->Args({1'000'000, 1, 0, 30})
    ->Args({1'000'000, 64, 0, 30})
    ->Args({1'000'000, 64, 1, 30})
    ->Args({100'000'000, 64, 0, 0})
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

#if __has_include("partingest/sqlite.h")

// The time of a run that finds nothing new among this many keys and never waits for the store: what
// the model's time for a key stands for.
void CostOfKnownKeys(benchmark::State& state) {
  const std::filesystem::path folder = std::filesystem::temp_directory_path() /
                                       fmt::format("partingest-bench-{:x}", std::random_device()());
  std::filesystem::create_directory(folder);
  const auto store = std::make_shared<SyntheticStore>();
  store->Reset(state.range(0), [](int64_t i) { return fmt::format("export-{:09}.json.gz", i); });
  {
    const Pipeline pipeline =
        Pipeline::Create({.name = "bench"}, store, NewSqliteLedger(folder / "ledger.db"),
                         std::make_shared<testing::MemorySink>())
            .value();
    pipeline.Run().value();
    while (state.KeepRunning()) {
      if (pipeline.Run().value().objects_skipped != state.range(0)) {
        FailAtExit(state, "keys were lost");
      }
    }
  }
  std::filesystem::remove_all(folder);
  state.counters["predicted_seconds"] = absl::ToDoubleSeconds(
      PredictedNow({.objects = state.range(0), .objects_per_period = 1000, .latency = {}})
          .flat.run.time);
}
BENCHMARK(CostOfKnownKeys)
    ->Arg(200'000)
    ->Iterations(3)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kSecond);

#endif

}  // namespace
}  // namespace partingest
