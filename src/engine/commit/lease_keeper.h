#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "engine/run/run_context.h"

namespace partingest {

// Takes a run's leases and renews them for as long as the run gets on. Thread-safe.
class LeaseKeeper {
 public:
  // `busy` says that a commit is under way, which may show no activity for a while.
  LeaseKeeper(RunContext& context, std::function<bool()> busy);

  // kAlreadyExists if another worker holds the partition.
  absl::StatusOr<Lease> Acquire(const std::string& partition);
  void Release(const Lease& lease);

 private:
  void KeepRenewing(const std::stop_token& stop);

  RunContext& context_;
  const std::function<bool()> busy_;
  std::mutex mutex_;
  std::list<Lease> held_;
  std::jthread renewer_;
};

}  // namespace partingest
