#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "partingest/inspect.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"

namespace partingest {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// One line for each id.
inline std::string Events(std::initializer_list<std::string_view> ids,
                          std::string_view status = "sent") {
  std::string text;
  for (const std::string_view id : ids) {
    text.append(R"({"id":")").append(id).append(R"(","status":")").append(status).append("\"}\n");
  }
  return text;
}

inline std::string ManyEvents(int count, const std::string& prefix) {
  std::string text;
  for (int i = 0; i < count; ++i) text += Events({prefix + std::to_string(i)});
  return text;
}

// A key of a day in August 2026.
inline std::string Key(int day, std::string_view name) {
  return "dt=" + absl::FormatCivilTime(absl::CivilDay(2026, 8, day)) + "/" + std::string(name);
}

// A daily pipeline on the fakes, at noon on 4 August 2026. With a day's lateness, the 2nd has
// closed and the 3rd has not.
class Site : public ::testing::Test {
 protected:
  Site() {
    options.name = "events";
    options.source.layout = "dt={YYYY}-{MM}-{DD}/";
    options.source.lateness = absl::Hours(24);
    options.source.sweep = 0;
    options.records.id = {"id"};
    options.records.columns = {{.name = "status"}};
  }

  // A new worker, whose calls all pass through `hook`.
  Pipeline Worker() {
    const testing::FaultHook through = [this](const testing::Call& call) {
      return hook ? hook(call) : absl::OkStatus();
    };
    return Pipeline::Create(options, WithFaults(store, through),
                            WithFaults(ledger->Connect(), through),
                            WithFaults(own_sink ? own_sink : sink, through), {.clock = clock})
        .value();
  }

  Report Load(const RunOptions& run = {}) { return Worker().Run(run).value(); }
  Report Load(const DateRange& range, const RunOptions& run = {}) {
    return Worker().Backfill(range, run).value();
  }

  // Runs `action` once, at the first such call. Only for limits.requests = 1.
  void Once(std::string_view operation, testing::Call::Moment moment, const std::string& subject,
            const std::function<absl::Status()>& action) {
    hook = [=, done = false](const testing::Call& call) mutable {
      const bool due = call.operation == operation && call.moment == moment &&
                       call.subject.starts_with(subject) && !std::exchange(done, true);
      return due ? action() : absl::OkStatus();
    };
  }

  // "id=status" for each row.
  std::vector<std::string> Rows() const {
    std::vector<std::string> rows;
    for (const testing::StoredRow& row : sink->Rows("events")) {
      rows.push_back(row.id.value_or("") + "=" + std::get<std::string>(row.values.at("status")));
    }
    return rows;
  }

  PartitionStatus Day(int day) const {
    const std::string label = absl::FormatCivilTime(absl::CivilDay(2026, 8, day));
    return ReadStatus(options, *ledger, {.from = label, .to = label}).value().partitions.at(0);
  }
  std::string State(int day) const { return std::string(ToString(Day(day).state)); }

  PipelineOptions options;
  std::shared_ptr<testing::FakeClock> clock = std::make_shared<testing::FakeClock>(
      absl::FromCivil(absl::CivilHour(2026, 8, 4, 12), absl::UTCTimeZone()));
  std::shared_ptr<testing::MemoryStore> store = std::make_shared<testing::MemoryStore>();
  std::shared_ptr<testing::MemoryLedger> ledger = std::make_shared<testing::MemoryLedger>();
  std::shared_ptr<testing::MemorySink> sink = std::make_shared<testing::MemorySink>();
  std::shared_ptr<Sink> own_sink;  // In place of `sink`.
  testing::FaultHook hook;
};

}  // namespace partingest
