#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/functional/function_ref.h"
#include "address.h"
#include "connection.h"
#include "partingest/postgres.h"

namespace partingest::postgres {

// 63 random bits.
int64_t RandomId();

// A connection that is made on first use and again when it is lost. Thread-safe.
class Session {
 public:
  struct Attempt {
    Connection& connection;
    // Differs for each connection of the session.
    int64_t generation = 0;
    // Whether an earlier attempt lost its connection, and so may have taken effect.
    bool after_loss = false;
    // The work clears this once it must not be run again.
    bool repeatable = true;
  };

  // `setup` is run on each new connection, and may be empty.
  Session(Address address, const PostgresOptions& options, std::string setup);
  ~Session();

  // Runs `work` alone, and again after a deadlock or a lost connection; by then the lost session
  // has ended on the server too. A server that refuses a write as read-only is left for one that
  // takes it. A transaction that `work` leaves open is rolled back.
  absl::Status Do(absl::FunctionRef<absl::Status(Attempt&)> work);

  // The key of an advisory lock that is held exclusively while this session is connected.
  int64_t lock_key() const { return lock_key_; }

 private:
  absl::Status Connect();
  absl::Status ConnectOnce();

  const Address address_;
  const PostgresOptions options_;
  const std::string setup_;
  const int64_t lock_key_;

  std::mutex mutex_;
  bool seeks_writer_ = false;
  std::unique_ptr<Connection> connection_;
  int64_t generation_ = 0;
  // Calls that queue up in one outage share one wait.
  std::optional<absl::Time> wait_until_;
};

}  // namespace partingest::postgres
