// Runs pipeline.json into a function that counts rows and adds up their accounts, and writes both
// to sums.txt. peers/function_sink.py is the same in Python.

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iostream>

#include "partingest/local.h"
#include "partingest/registry.h"
#include "partingest/sqlite.h"

namespace partingest {
namespace {

absl::Status SumAccounts() {
  int64_t rows = 0;
  int64_t accounts = 0;
  const auto add = [&](const Change& change) {
    const auto& columns = change.table.columns;
    const size_t account = std::ranges::find(columns, "account", &Column::name) - columns.begin();
    return change.batches.Scan([&](std::span<const Batch> batches) {
      for (const Batch& batch : batches) {
        rows += static_cast<int64_t>(batch.size);
        for (size_t i = 0; i < batch.size; ++i) accounts += batch.columns[account].integer(i);
      }
      return absl::OkStatus();
    });
  };
  Registry registry;
  RegisterLocal(registry);
  RegisterSqlite(registry);
  registry.AddSink("python", [&](const auto&...) { return NewCallbackSink(add); });
  const absl::StatusOr<PipelineOptions> options = registry.LoadPipelineFile("pipeline.json");
  if (!options.ok()) return options.status();
  const absl::StatusOr<Pipeline> pipeline = registry.OpenPipeline(*options);
  if (!pipeline.ok()) return pipeline.status();
  const absl::StatusOr<Report> report = pipeline->Backfill({"2025-06", "2025-06"});
  std::ofstream("sums.txt") << rows << ' ' << accounts;
  return report.status();
}

}  // namespace
}  // namespace partingest

int main() {
  const absl::Status status = partingest::SumAccounts();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
