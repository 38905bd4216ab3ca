#pragma once

#include <optional>

#include "partingest/ledger_records.h"
#include "partingest/object_store.h"

namespace partingest {

// A listed object beside what the ledger knows of its key.
struct Candidate {
  enum Verdict {
    kDone,
    kStillFailed,
    // The rest are read.
    kNew,
    kChanged,
    kRetry,
    kReprocess,
  };

  bool wanted() const { return verdict >= kNew; }
  // Whether the partition is incomplete until it is read.
  bool missing() const { return wanted() && verdict != kReprocess; }
  bool dismissed() const {
    return known && known->version == object.version && known->state == ObjectState::kDismissed;
  }

  bool counts_as_known() const { return known && known->state != ObjectState::kDismissed; }
  // Whether the table can have rows from this key.
  bool may_have_rows() const {
    if (!known) return false;
    if (known->state == ObjectState::kLoaded) return known->records > known->rejects;
    return known->digest != 0 || known->rank_time != absl::UnixEpoch();
  }

  ObjectInfo object;
  std::optional<ObjectRecord> known;
  Verdict verdict = kNew;
};

}  // namespace partingest
