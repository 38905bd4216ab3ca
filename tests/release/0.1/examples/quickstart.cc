// Loads the folder "exports" into the table "deliveries" of warehouse.db. Run it as often as you
// like: each run reads only what is new.

#include <iostream>

#include "partingest/local.h"
#include "partingest/pipeline.h"
#include "partingest/sqlite.h"

int main() {
  const auto [ledger, sink] = partingest::NewSqliteLedgerAndSink("warehouse.db");
  const auto pipeline = partingest::Pipeline::Create(
      {.name = "deliveries",
       .source = {.layout = "event_date={YYYY}-{MM}-{DD}/"},
       .records = {.id = {"event_id"}, .time = "event_time", .columns = {{"status"}}}},
      partingest::NewLocalStore("exports"), ledger, sink);
  const auto report = pipeline.ok() ? pipeline->Run() : pipeline.status();
  if (!report.ok()) {
    std::cerr << report.status() << '\n';
    return 1;
  }
  std::cout << ToJson(*report) << '\n';
  return report->failures.empty() ? 0 : 1;
}
