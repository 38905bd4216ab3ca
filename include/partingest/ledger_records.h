#pragma once

// The records that a Ledger stores. The pipeline works them out, and a ledger only keeps them. It
// must keep times to the microsecond, and text byte for byte, even if it is not valid UTF-8.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace partingest {

enum class PartitionState {
  kUnseen,    // Never listed.
  kOpen,      // Can still receive data, or has work outstanding.
  kComplete,  // A whole listing after it closed ended with every object done.
  kEmpty,     // Closed by the clock with no object.
  kFailed,    // Holds a failed object or a refusal.
};

// "unseen", "open", "complete", "empty" or "failed".
std::string_view ToString(PartitionState state);

struct PartitionRecord {
  std::string label;
  PartitionState state = PartitionState::kUnseen;
  // The pipeline's counts and times for this partition. A ledger does not look inside it.
  std::string summary;
  // Given by Ledger::Settle; 0 before the first.
  int64_t revision = 0;
  // Three commit numbers, each 0 if there is none: the highest that was ever intended, the last
  // that was settled, and that of the pending intent.
  int64_t last_commit = 0;
  int64_t settled_commit = 0;
  int64_t pending_commit = 0;

  friend bool operator==(const PartitionRecord&, const PartitionRecord&) = default;
};

enum class ObjectState {
  kLoaded,
  kBadContent,  // Failed; read again on a new version or changed settings.
  kUnreadable,  // Failed; read again on the next run.
  kDismissed,   // Failed, and a person accepted that.
};

inline bool IsFailure(ObjectState state) {
  return state == ObjectState::kBadContent || state == ObjectState::kUnreadable;
}

// The current version of one key.
struct ObjectRecord {
  std::string key;
  std::string version;
  ObjectState state = ObjectState::kLoaded;
  int64_t size = 0;
  absl::Time modified = absl::UnixEpoch();
  absl::Time rank_time = absl::UnixEpoch();
  // Records in it, rejects included.
  int64_t records = 0;
  int64_t rejects = 0;
  int64_t misplaced = 0;
  // Whether it was first found after its partition had closed.
  bool late = false;
  // A fingerprint of the settings that it was read under.
  uint32_t settings = 0;
  // Why it failed.
  std::string reason;
  // A checksum of the stored bytes of the last version that was loaded, and when it was loaded. A
  // ledger may leave these two out, but a file that is only touched or copied then counts as a
  // correction.
  uint64_t digest = 0;
  std::optional<absl::Time> loaded_at;

  friend bool operator==(const ObjectRecord&, const ObjectRecord&) = default;
};

// A record that was kept out of the table.
struct Reject {
  std::string key;
  std::string version;
  int64_t row = 0;
  std::string reason;
  std::string raw;

  friend bool operator==(const Reject&, const Reject&) = default;
};

// A change to what the ledger holds for one partition. Its members are applied in order.
struct LedgerUpdate {
  // Removes the partition's kLoaded objects and their rejects.
  bool clear_loaded = false;
  // Each replaces its key's record and removes that key's earlier rejects.
  std::vector<ObjectRecord> objects;
  std::vector<Reject> rejects;
  PartitionState state = PartitionState::kOpen;
  std::string summary;
};

}  // namespace partingest
