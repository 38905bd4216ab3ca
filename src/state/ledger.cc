#include "partingest/ledger.h"

#include "base/status.h"

namespace partingest {

absl::Status Ledger::IntendTogether(std::span<const Intent> intents) {
  for (const auto& [lease, commit, update] : intents) {
    PARTINGEST_RETURN_IF_ERROR(Intend(lease, commit, update));
  }
  return absl::OkStatus();
}

absl::Status Ledger::SettleTogether(std::span<const Lease> leases) {
  for (const Lease& lease : leases) PARTINGEST_RETURN_IF_ERROR(Settle(lease));
  return absl::OkStatus();
}

}  // namespace partingest
