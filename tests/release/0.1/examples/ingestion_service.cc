// A service that polls an export and forwards each new event to a system of its own: here, stdout.
// It runs until its standard input closes.
//
//   ingestion_service EXPORTS LEDGER

#include <iostream>
#include <limits>
#include <memory>
#include <stop_token>
#include <thread>

#include "partingest/clock.h"
#include "partingest/local.h"
#include "partingest/pipeline.h"
#include "partingest/sqlite.h"

namespace {

// With Commit alone, a change can come again after a crash. The receiver tells a repeat by the
// row's id, or by (key, version, number).
class ForwardingSink final : public partingest::Sink {
 public:
  explicit ForwardingSink(std::ostream& out) : out_(out) {}

  absl::Status Commit(const partingest::Change& change) override {
    absl::Status status = change.ForEachRow([&](const partingest::Row& row) {
      out_ << *row.id << ' ' << ToString(row.values[0], change.table.columns[0].type) << '\n';
      return absl::OkStatus();
    });
    // Success tells the ledger that these rows need never be sent again.
    if (!out_.flush()) status.Update(absl::UnavailableError("the receiver is gone"));
    return status;
  }

 private:
  std::ostream& out_;
};

void Log(const partingest::LogEvent& event) {
  if (event.level < partingest::LogEvent::kWarning) return;
  std::cerr << event.name;
  for (const auto& [name, value] : event.fields) std::cerr << ' ' << name << '=' << value;
  std::cerr << '\n';
}

// A run that fails is only logged: repeating it is always safe.
void Poll(const std::stop_token& stop, const partingest::Pipeline& pipeline) {
  const std::shared_ptr<partingest::Clock> clock = partingest::NewSystemClock();
  do {
    const absl::StatusOr<partingest::Report> report = pipeline.Run({.stop = stop});
    if (report.ok()) {
      std::cerr << "forwarded " << report->objects_ingested << " objects\n";
    } else {
      std::cerr << report.status() << '\n';
    }
  } while (clock->SleepFor(absl::Minutes(1), stop));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: ingestion_service EXPORTS LEDGER\n";
    return 2;
  }
  const absl::StatusOr<partingest::Pipeline> pipeline = partingest::Pipeline::Create(
      {.name = "forwarder",
       .source = {.layout = "event_date={YYYY}-{MM}-{DD}/"},
       .records = {.id = {"event_id"}, .columns = {{"status"}}}},
      partingest::NewLocalStore(argv[1]), partingest::NewSqliteLedger(argv[2]),
      std::make_shared<ForwardingSink>(std::cout), {.log = Log});
  if (!pipeline.ok()) {
    std::cerr << pipeline.status() << '\n';
    return 2;
  }

  // Destroying the thread asks the run to stop, and waits for it.
  const std::jthread poller(Poll, *pipeline);
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  return 0;
}
