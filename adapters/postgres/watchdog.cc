#include "watchdog.h"

#include <utility>

#include "absl/time/clock.h"
#include "base/status.h"

namespace partingest::postgres {
namespace {

constexpr int kMostUnansweredLooks = 4;

// The session $1, and those of ours that it waits for.
constexpr const char* kSessionsSql = R"sql(
SELECT pid, wait_event_type = 'Client',
       concat_ws(' ', pid, xact_start, query_start, state_change, bytes_processed)
FROM pg_stat_activity LEFT JOIN pg_stat_progress_copy USING (pid)
WHERE pid = $1 OR pid IN (
  SELECT pid FROM pg_locks
  WHERE pid = ANY (pg_blocking_pids($1::int)) AND locktype = 'advisory' AND objsubid = 1
    AND mode = 'ExclusiveLock' AND granted AND classid::bigint >> 16 = $2))sql";

}  // namespace

absl::Status Watchdog::operator()(int count) {
  if (count == 1) {
    waiting_.clear();
    unanswered_ = 0;
  }
  const absl::Time start = absl::Now();
  const absl::StatusOr<bool> alive = Look();
  if (!alive.value_or(true)) return absl::UnavailableError("it has stopped carrying data");
  // A prompt refusal, such as for too many connections, comes from a server that lives.
  const bool answered = alive.ok() || absl::Now() - start < absl::Seconds(1);
  unanswered_ = answered ? 0 : unanswered_ + 1;
  if (unanswered_ < kMostUnansweredLooks) return absl::OkStatus();
  return absl::UnavailableError("the server does not answer");
}

absl::StatusOr<bool> Watchdog::Look() {
  const std::set<std::string> before = std::exchange(waiting_, {});
  PARTINGEST_ASSIGN_OR_RETURN(Connection::Handle handle, server_.Connect());
  Connection connection(std::move(handle), patience_);
  PARTINGEST_ASSIGN_OR_RETURN(
      const Result sessions,
      connection.Run({kSessionsSql, {Bigint(backend_), Bigint(kSessionLockPrefix)}}));
  bool alive = false;
  for (int row = 0; row < sessions.rows(); ++row) {
    const int64_t pid = sessions.Integer(row, 0);
    const bool waits_for_client = sessions.Integer(row, 1) != 0;
    if (waits_for_client) waiting_.insert(sessions.String(row, 2));
    const bool stalled = waits_for_client && before.contains(sessions.String(row, 2));
    if (pid == backend_) {
      alive = !stalled;
    } else if (stalled) {
      // Without the right to do this, lock_timeout ends the wait.
      connection.Run({"SELECT pg_terminate_backend($1::int)", {Bigint(pid)}}).IgnoreError();
    }
  }
  return alive;
}

}  // namespace partingest::postgres
