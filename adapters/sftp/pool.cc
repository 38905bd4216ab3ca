#include "pool.h"

#include "partingest/errors.h"

namespace partingest::sftp {
namespace {

// Firewalls forget a silent connection without a word, and the next request then stalls.
constexpr auto kLongestIdle = std::chrono::minutes(2);
constexpr auto kPauseAfterRefusal = std::chrono::minutes(1);

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Pool::Take() {
  const Time asked = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (asked - last_used_ > kLongestIdle) idle_.clear();
  while (idle_.empty()) {
    const bool refused = !failure_.ok() && asked - failed_at_ < kPauseAfterRefusal;
    // With no connection left, a passing fault is only shared with the calls that waited for it.
    if (refused && lent_ == 0 && (!IsTransient(failure_) || asked <= failed_at_)) return failure_;
    if (connecting_ || lent_ >= settings_.connections || (refused && lent_ > 0)) {
      changed_.wait(lock);
      continue;
    }
    connecting_ = true;
    lock.unlock();
    absl::StatusOr<std::unique_ptr<Connection>> opened =
        Connection::Open(settings_, host_key_kind_);
    lock.lock();
    connecting_ = false;
    failure_ = opened.status();
    if (opened.ok()) {
      idle_.push_back(*std::move(opened));
    } else {
      failed_at_ = std::chrono::steady_clock::now();
    }
    changed_.notify_all();
  }
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  ++lent_;
  return connection;
}

void Pool::GiveBack(std::unique_ptr<Connection> connection) {
  const std::scoped_lock lock(mutex_);
  --lent_;
  last_used_ = std::chrono::steady_clock::now();
  if (connection->broken()) {
    // What broke this one has probably broken the others, and each would cost a retry.
    idle_.clear();
  } else {
    idle_.push_back(std::move(connection));
  }
  changed_.notify_all();
}

}  // namespace partingest::sftp
