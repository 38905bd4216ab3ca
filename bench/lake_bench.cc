// Routine runs into a Delta table whose store takes 30 ms to answer.

#if __has_include("partingest/delta.h")

#include <algorithm>
#include <memory>
#include <string>

#include "absl/time/clock.h"
#include "benchmark/benchmark.h"
#include "checks.h"
#include "fmt/format.h"
#include "partingest/delta.h"
#include "partingest/pipeline.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_store.h"

namespace partingest {
namespace {

// Every run brings a record for each of 200 days, and opens the table afresh, as a command does.
void LakeFarAway(benchmark::State& state) {
  constexpr int kDays = 200;
  const auto source = std::make_shared<testing::MemoryStore>();
  const auto ledger = std::make_shared<testing::MemoryLedger>();
  const auto lake =
      testing::WithFaults(std::shared_ptr<ObjectStore>(std::make_shared<testing::MemoryStore>()),
                          [](const testing::Call& call) {
                            if (call.moment == testing::Call::kBefore)
                              absl::SleepFor(absl::Milliseconds(30));
                            return absl::OkStatus();
                          });
  const PipelineOptions options{.name = "bench", .records = {.id = {"id"}, .time = "at"}};
  absl::Duration slowest;
  for (int run = 0; state.KeepRunning(); ++run) {
    std::string lines;
    for (int day = 0; day < kDays; ++day) {
      lines += fmt::format(R"({{"id":"{}-{}","at":"{}T10:00:00Z"}})"
                           "\n",
                           run, day, absl::FormatCivilTime(absl::CivilDay(2025, 1, 1) + day));
    }
    source->Put(std::to_string(run), lines);
    const absl::Time start = absl::Now();
    const Report report =
        Pipeline::Create(options, source, ledger, NewDeltaSink(lake)).value().Run().value();
    slowest = std::max(slowest, absl::Now() - start);
    if (report.records_read != kDays) FailAtExit(state, "records were lost");
  }
  state.counters["slowest"] = absl::ToDoubleSeconds(slowest);
}
BENCHMARK(LakeFarAway)->Iterations(20)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace partingest

#endif
