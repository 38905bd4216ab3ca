#pragma once

#include <mutex>
#include <optional>

#include "base/event_day.h"
#include "model/field_kinds.h"
#include "state/ledger_view.h"

namespace partingest {

// Gathers the fields that a run's objects have, for the ledger. Thread-safe.
class FieldTally {
 public:
  explicit FieldTally(LedgerView view) : view_(view) {}

  // A field or kind that the ledger lacks is stored at once, since no later run reads the object.
  absl::Status Add(const FieldSightings& sightings, internal::Day day);
  // Stores the rest: which days had which fields.
  absl::Status Store();

 private:
  absl::Status StoreLocked();

  const LedgerView view_;
  std::mutex mutex_;
  // The ledger's, with this run's added. Read with the first object.
  std::optional<FieldsNote> known_;
};

}  // namespace partingest
