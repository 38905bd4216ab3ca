#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/ledger_records.h"

namespace partingest {

// The right to change one partition's facts.
struct Lease {
  std::string pipeline;
  std::string partition;
  // Differs from that of every earlier lease on the partition, even across Forget.
  int64_t token = 0;
};

struct PartitionQuery {
  // Labels, both included; empty means no bound.
  std::string first;
  std::string last;
  // Only those that are neither kComplete nor kEmpty, or have an intent.
  bool unfinished = false;
  // Only those with a greater revision, and then in order of revision, the greatest first.
  std::optional<int64_t> revised_after;
  // Zero means no limit.
  size_t limit = 0;
};

struct ObjectQuery {
  enum Filter { kAll, kFailed, kWithRejects };  // kFailed: see IsFailure.

  std::string partition;
  Filter filter = kAll;
  std::string after_key;
  size_t limit = 1000;
};

struct RejectQuery {
  std::string partition;
  // Only those after this (key, row).
  std::string after_key;
  int64_t after_row = 0;
  size_t limit = 100;
};

// Stores what pipelines know: each key's current version, partitions, intents, leases and rejects.
// It holds no policy. A pipeline's name scopes every entry.
//
// Every method is thread-safe and atomic, and other handles on the same storage see its effect once
// it returns. Writes other than leases are then durable. After a failed write the outcome is
// unknown. The cost of a call follows its arguments and its result, never the ledger's size.
// Constructing a ledger does no I/O; storage in a newer format is kFailedPrecondition.
class Ledger {
 public:
  virtual ~Ledger() = default;

  // Leases a partition until `expires`, adding it as kUnseen if it is new. kAlreadyExists while an
  // earlier lease is live: not released, not expired at `now`, and its handle (this object, or one
  // like it in any process) still exists.
  virtual absl::StatusOr<Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                        absl::Time now, absl::Time expires) = 0;

  // Ends a lease, and leaves any intent pending. Does nothing if the lease has ended already.
  virtual absl::Status Release(const Lease& lease) = 0;

  // The next five change nothing and return kAborted once the lease is released or superseded.
  // Expiry alone does not end it.

  virtual absl::Status Renew(const Lease& lease, absl::Time expires) = 0;

  // Applies an update that needs no commit. kFailedPrecondition while an intent is pending.
  virtual absl::Status Record(const Lease& lease, const LedgerUpdate& update) = 0;

  // Stores `update` as the intent of `commit`, unseen until Settle. A large one comes in several
  // calls with the same number: objects and rejects add up, in any order, `clear_loaded` holds if
  // any part sets it, and the last state and summary stand. Any other number is
  // kFailedPrecondition while an intent is pending, or unless it is above `last_commit`.
  virtual absl::Status Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) = 0;

  // Applies and clears the intent, and gives the partition the pipeline's next revision. Does
  // nothing without one.
  virtual absl::Status Settle(const Lease& lease) = 0;

  // Clears the intent without applying it. Does nothing without one.
  virtual absl::Status Drop(const Lease& lease) = 0;

  // In order of label, unless the query says otherwise.
  virtual absl::StatusOr<std::vector<PartitionRecord>> ListPartitions(
      std::string_view pipeline, const PartitionQuery& query) = 0;

  // One answer for each of `keys`, in their order.
  virtual absl::StatusOr<std::vector<std::optional<ObjectRecord>>> FindObjects(
      std::string_view pipeline, std::string_view partition,
      std::span<const std::string_view> keys) = 0;

  // In bytewise order of key, then row. Fewer than `limit` means that there are no more.
  virtual absl::StatusOr<std::vector<ObjectRecord>> ListObjects(std::string_view pipeline,
                                                                const ObjectQuery& query) = 0;
  virtual absl::StatusOr<std::vector<Reject>> ListRejects(std::string_view pipeline,
                                                          const RejectQuery& query) = 0;

  // Notes are a pipeline's small named documents. Returns those whose name starts with `prefix`.
  virtual absl::StatusOr<std::map<std::string, std::string>> GetNotes(std::string_view pipeline,
                                                                      std::string_view prefix) = 0;

  // Sets a note if it still holds `expected` (empty: it does not exist), else returns kAborted.
  virtual absl::Status SwapNote(std::string_view pipeline, std::string_view name,
                                std::string_view expected, std::string_view value) = 0;

  // Removes all that is known of a pipeline and ends its leases. Its revisions go on rising.
  virtual absl::Status Forget(std::string_view pipeline) = 0;

  // After an erasure: gets rid of what the storage still holds of replaced entries, if it can. Its
  // cost may follow the ledger's size.
  virtual absl::Status PurgeReplaced() { return absl::OkStatus(); }

  // The arguments of one Intend.
  struct Intent {
    const Lease& lease;
    int64_t commit = 0;
    const LedgerUpdate& update;
  };

  // Intend and Settle for several partitions of one pipeline. Override them to share one sync. They
  // need be atomic only for each partition: after any failure, some may have taken effect.
  virtual absl::Status IntendTogether(std::span<const Intent> intents);
  virtual absl::Status SettleTogether(std::span<const Lease> leases);
};

}  // namespace partingest
