#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/time/time.h"

namespace partingest::sftp {

// Tells when a modified time can stand for a file's content. Thread-safe.
//
// SFTP's times are whole seconds, so a file can change again within its second and look the same.
// The server's clock cannot be read either. But once a time has been seen on any file, that second
// has begun there, and a second later it is over: from then on every write gives a new time.
class Settling {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Settling(absl::Duration settle_time) : settle_time_(settle_time) {}

  static Time Now() { return std::chrono::steady_clock::now(); }

  // Takes a modified time that the server has just given. An answer with that time is final if it
  // was asked for after the instant returned.
  Time SettledAt(int64_t modified);

 private:
  const absl::Duration settle_time_;
  std::mutex mutex_;
  std::map<int64_t, Time> settled_at_;
};

}  // namespace partingest::sftp
