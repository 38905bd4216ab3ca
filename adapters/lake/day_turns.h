#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>

#include "absl/status/statusor.h"
#include "stored_file.h"

namespace partingest::lake {

// Lets the threads of one sink change a day's stored files one after another, so that none does
// work that another then makes useless. Correctness does not rest on it: other processes take no
// turns. Thread-safe.
class DayTurns {
 public:
  // Held until its last copy is destroyed, which must happen before the DayTurns is.
  using Turn = std::shared_ptr<const std::set<Day>>;

  // Waits for those who asked earlier for any of `days`. Hold only one turn at a time.
  absl::StatusOr<Turn> Take(std::set<Day> days, const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any ended_;
  std::list<std::set<Day>> queue_;
};

}  // namespace partingest::lake
