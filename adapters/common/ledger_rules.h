#pragma once

// What the ledgers that keep their facts in SQL tables have in common.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/ledger.h"

namespace partingest::internal {

// Their formats store these numbers.
static_assert(static_cast<int>(PartitionState::kUnseen) == 0 &&
              static_cast<int>(PartitionState::kOpen) == 1 &&
              static_cast<int>(PartitionState::kComplete) == 2 &&
              static_cast<int>(PartitionState::kEmpty) == 3 &&
              static_cast<int>(PartitionState::kFailed) == 4);
static_assert(static_cast<int>(ObjectState::kLoaded) == 0 &&
              static_cast<int>(ObjectState::kBadContent) == 1 &&
              static_cast<int>(ObjectState::kUnreadable) == 2 &&
              static_cast<int>(ObjectState::kDismissed) == 3);

// How they store ObjectRecord::loaded_at.
inline int64_t MicrosOrZero(const std::optional<absl::Time>& time) {
  return time ? absl::ToUnixMicros(*time) : 0;
}
inline std::optional<absl::Time> TimeUnlessZero(int64_t micros) {
  return micros == 0 ? std::nullopt : std::optional(absl::FromUnixMicros(micros));
}

inline absl::Status PartitionIsLeased(const Lease& wanted) {
  return absl::AlreadyExistsError("partition " + wanted.partition + " is leased");
}

inline absl::Status LeaseHasEnded(const Lease& lease) {
  return absl::AbortedError("the lease on partition " + lease.partition + " has ended");
}

inline absl::Status IntentIsPending(const Lease& lease, int64_t commit) {
  return absl::FailedPreconditionError("partition " + lease.partition + ": settle or drop commit " +
                                       std::to_string(commit) + " first");
}

// Whether Ledger::Intend may take `commit`.
inline absl::Status CheckCommitNumber(const Lease& lease, int64_t commit, int64_t last_commit,
                                      int64_t pending_commit) {
  if (pending_commit != 0) {
    return pending_commit == commit ? absl::OkStatus() : IntentIsPending(lease, pending_commit);
  }
  if (commit > last_commit) return absl::OkStatus();
  return absl::FailedPreconditionError("partition " + lease.partition + ": commit " +
                                       std::to_string(commit) + " is not above " +
                                       std::to_string(last_commit));
}

inline absl::Status NoteHasChanged(std::string_view name) {
  return absl::AbortedError("note " + std::string(name) + " has changed");
}

}  // namespace partingest::internal
