#include "pooler.h"

#include <utility>

#include "base/status.h"

namespace partingest::postgres {
namespace {

absl::StatusOr<int64_t> ServerProcess(Connection& connection) {
  PARTINGEST_ASSIGN_OR_RETURN(const Result result, connection.Run({"SELECT pg_backend_pid()"}));
  return result.Integer(0, 0);
}

}  // namespace

absl::Status CheckOwnsSession(Connection& connection, const Address& address) {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t ours, ServerProcess(connection));
  // A pooler makes up the number that it gives at login.
  if (ours == PQbackendPID(connection.handle())) return absl::OkStatus();

  // Pooling by session is fine. There, a full pool may refuse a second client or keep it waiting.
  absl::StatusOr<Connection::Handle> handle = address.Pinned(connection).Connect();
  if (!handle.ok()) return absl::OkStatus();
  Connection other(*std::move(handle), /*patience=*/absl::Milliseconds(250));
  // A pooler hands out either the session that was used last, or each in turn.
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds; ++round) {
    const absl::StatusOr<int64_t> theirs = ServerProcess(other);
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t ours_now, ServerProcess(connection));
    if (ours_now != ours || (theirs.ok() && *theirs == ours)) {
      return absl::FailedPreconditionError(
          "the PostgreSQL URL leads to a pooler that shares sessions between clients, as PgBouncer "
          "does with pool_mode = transaction; connect to the server itself, or pool by session");
    }
  }
  return absl::OkStatus();
}

}  // namespace partingest::postgres
