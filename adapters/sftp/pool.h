#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "connection.h"
#include "settings.h"

namespace partingest::sftp {

// Up to `connections` logins, made as they are needed and kept between calls. Thread-safe.
//
// Vendors lock an account after a few failed logins, and cap its connections. So logins are made
// one at a time, a refusal is not put to the test again for a while, and if the server allows no
// more connections, calls wait for those that there are.
class Pool {
 public:
  // `settings` outlives it.
  explicit Pool(const Settings& settings) : settings_(settings) {}

  // Runs `call` with a connection to itself. It must not use the pool.
  template <typename Call>
  std::invoke_result_t<Call, Connection&> With(Call call) {
    PARTINGEST_ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection, Take());
    const Loan loan{*this, std::move(connection)};
    return call(*loan.connection);
  }

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Loan {
    ~Loan() { pool.GiveBack(std::move(connection)); }
    Pool& pool;
    mutable std::unique_ptr<Connection> connection;
  };

  absl::StatusOr<std::unique_ptr<Connection>> Take();
  void GiveBack(std::unique_ptr<Connection> connection);

  const Settings& settings_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Connection>> idle_;
  int lent_ = 0;
  Time last_used_;
  // The thread that sets this has `host_key_kind_` to itself.
  bool connecting_ = false;
  std::string host_key_kind_;
  // Of the last login.
  absl::Status failure_;
  Time failed_at_;
};

}  // namespace partingest::sftp
