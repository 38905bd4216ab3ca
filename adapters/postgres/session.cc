#include "session.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/time/clock.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/errors.h"
#include "pooler.h"
#include "watchdog.h"

namespace partingest::postgres {
namespace {

constexpr int kOldestServer = 14;
constexpr int kMostAttempts = 6;

// Only where the server, the role and the URL set nothing. The keepalives end the session, and so
// the leases, of a host that has vanished.
constexpr const char* kServerDefaultsSql = R"sql(
SELECT set_config(name, value, false)
FROM (VALUES ('lock_timeout', '5min'), ('idle_in_transaction_session_timeout', '1min'),
             ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'),
             ('tcp_keepalives_count', '3')) AS wanted (name, value)
  JOIN pg_settings USING (name)
WHERE source = 'default')sql";

// The guarantees rest on the first two. Compiling would take longer than our statements do.
constexpr const char* kRequiredSettingsSql = R"sql(
SELECT set_config('default_transaction_isolation', 'read committed', false),
       CASE WHEN current_setting('synchronous_commit') = 'off'
            THEN set_config('synchronous_commit', 'on', false) END,
       set_config('jit', 'off', false))sql";

constexpr const char* kEndEarlierSessionSql = R"sql(
SELECT pg_terminate_backend(pid) FROM pg_locks
WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock' AND granted
  AND (classid::bigint << 32 | objid::bigint) = $1)sql";

// Between half and the whole of a delay that doubles, so that workers do not return in step.
void BackOff(int round) {
  const double share = 0.5 + static_cast<double>(RandomId() % 1000) / 2000;
  absl::SleepFor(absl::Milliseconds(20 << std::min(round, 6)) * share);
}

}  // namespace

int64_t RandomId() {
  std::random_device random;
  return static_cast<int64_t>((uint64_t{random()} << 32 | random()) >> 1);
}

Session::Session(Address address, const PostgresOptions& options, std::string setup)
    : address_(std::move(address)),
      options_(options),
      setup_(std::move(setup)),
      lock_key_(kSessionLockPrefix << 48 | RandomId() >> 15) {}

Session::~Session() {
  if (connection_ == nullptr || !connection_->Reset()) return;
  // Closing frees the lock too, but only some time after it has returned.
  connection_->OnLongWait([](int) { return absl::UnavailableError("closing"); });
  connection_->Run({"SELECT pg_advisory_unlock_all()"}).IgnoreError();
}

absl::Status Session::Do(absl::FunctionRef<absl::Status(Attempt&)> work) {
  const std::scoped_lock lock(mutex_);
  // An exception from a caller's callback can leave it in any state.
  if (connection_ != nullptr && !connection_->Reset()) connection_.reset();
  bool after_loss = false;
  for (int number = 1;; ++number) {
    if (connection_ == nullptr) PARTINGEST_RETURN_IF_ERROR(Connect());
    Attempt attempt{*connection_, generation_, after_loss};
    const absl::Status status = work(attempt);
    const bool lost = connection_->lost();
    const bool deadlocked = connection_->sqlstate() == kDeadlock;
    // After a failover, the old writer comes back as a reader and keeps its connections.
    const bool demoted = connection_->sqlstate() == kReadOnly;
    seeks_writer_ = seeks_writer_ || demoted;
    if (!connection_->Reset() || demoted) connection_.reset();
    const bool may_pass = lost || deadlocked || demoted;
    if (status.ok() || !may_pass || !attempt.repeatable || number == kMostAttempts) return status;
    after_loss = after_loss || lost;
    if (number > 1) BackOff(number);
  }
}

absl::Status Session::Connect() {
  // A server that was never reached is more likely a wrong address than a restart.
  if (generation_ == 0) return ConnectOnce();
  if (!wait_until_) wait_until_ = absl::Now() + options_.reconnect_timeout;
  for (int round = 0;; ++round) {
    const absl::Status status = ConnectOnce();
    if (status.ok()) wait_until_.reset();
    if (!IsTransient(status) || absl::Now() >= *wait_until_) return status;
    BackOff(round);
  }
}

absl::Status Session::ConnectOnce() {
  PARTINGEST_ASSIGN_OR_RETURN(Connection::Handle handle,
                              (seeks_writer_ ? address_.OfWriter() : address_).Connect());
  if (const int version = PQserverVersion(handle.get()) / 10'000; version < kOldestServer) {
    return absl::FailedPreconditionError(fmt::format(
        "the server is PostgreSQL {}, and partingest needs {} or later", version, kOldestServer));
  }
  const absl::Duration patience = options_.stall_timeout / 2;
  auto connection = std::make_unique<Connection>(std::move(handle), patience);
  // A server may be slower to start a session than a short stall_timeout allows.
  connection->OnLongWait([patience](int count) {
    if (patience * count < absl::Seconds(20)) return absl::OkStatus();
    return absl::UnavailableError("the server does not answer");
  });

  PARTINGEST_RETURN_IF_ERROR(CheckOwnsSession(*connection, address_));

  // A request that is still on its way to the lost session must not run after later ones. Taking
  // the lock below proves that that session has gone.
  if (generation_ > 0) connection->Run({kEndEarlierSessionSql, {Bigint(lock_key_)}}).IgnoreError();
  std::vector<Statement> setup = {{kServerDefaultsSql}, {kRequiredSettingsSql}};
  if (!setup_.empty()) setup.push_back({setup_});
  setup.push_back({"SELECT pg_backend_pid(), pg_advisory_lock($1)", {Bigint(lock_key_)}});
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Result> results, connection->RunAll(setup));
  // Ends a long statement whose client was killed. Servers on some systems refuse it.
  const absl::Status checks =
      connection->Run({"SET client_connection_check_interval = 1000"}).status();
  if (connection->lost()) return checks;

  connection->OnLongWait(
      Watchdog(address_.Pinned(*connection), results.back().Integer(0, 0), patience));
  connection_ = std::move(connection);
  ++generation_;
  return absl::OkStatus();
}

}  // namespace partingest::postgres
