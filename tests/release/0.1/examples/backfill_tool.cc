// Loads a range of dates gently, newest first, unless a dry run shows that it is over budget.
//
//   backfill_tool PIPELINE_FILE FROM TO

#include <cstdint>
#include <iostream>
#include <string>

#include "partingest/local.h"
#include "partingest/pipeline_file.h"
#include "partingest/registry.h"
#include "partingest/sqlite.h"

namespace {

constexpr int64_t kBudgetBytes = int64_t{10} << 30;

absl::StatusOr<partingest::Pipeline> Open(const std::string& path) {
  const absl::StatusOr<partingest::PipelineOptions> options = partingest::LoadPipelineFile(path);
  if (!options.ok()) return options.status();

  partingest::Registry registry;
  partingest::RegisterLocal(registry);
  partingest::RegisterSqlite(registry);
  return registry.OpenPipeline(*options);
}

absl::StatusOr<partingest::Report> Backfill(const std::string& path,
                                            const partingest::DateRange& range) {
  const absl::StatusOr<partingest::Pipeline> pipeline = Open(path);
  if (!pipeline.ok()) return pipeline.status();

  const absl::StatusOr<partingest::Plan> plan = pipeline->PlanBackfill(range);
  if (!plan.ok()) return plan.status();
  int64_t bytes = 0;
  for (const partingest::Plan::Item& item : plan->items) bytes += item.bytes;
  if (bytes > kBudgetBytes) {
    return absl::InvalidArgumentError("over budget: " + std::to_string(bytes) + " bytes to read");
  }

  return pipeline->Backfill(range, {.rate = {.bytes_per_second = 20e6}, .newest_first = true});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: backfill_tool PIPELINE_FILE FROM TO\n";
    return 2;
  }
  const absl::StatusOr<partingest::Report> report = Backfill(argv[1], {argv[2], argv[3]});
  if (!report.ok()) {
    std::cerr << report.status() << '\n';
    return 1;
  }
  std::cout << ToJson(*report) << '\n';
  return report->failures.empty() ? 0 : 1;
}
