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

// One worker's exclusive right to change what the ledger says about one partition.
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
  // Selects only partitions with a greater revision. They then come in order of revision, the
  // greatest first.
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

// The record of what pipelines have done: each key's current version, each partition's state,
// leases, rejects and intents. An intent is a commit that a worker is about to make, or has made
// but not yet confirmed; docs/concepts.md explains why it is needed. A ledger only stores these,
// and makes no decisions. Every entry belongs to one pipeline, by its name.
//
// Every method is thread-safe and atomic. Once it returns, other handles on the same storage see
// its effect, and any write other than a lease is durable. After a failed write the outcome is
// unknown. The cost of a call may depend on its arguments and its result, but never on the ledger's
// size. Constructing a ledger does no I/O. Storage in a newer format is kFailedPrecondition.
class Ledger {
 public:
  virtual ~Ledger() = default;

  // Leases a partition until `expires`, and adds it as kUnseen if it is new. Returns kAlreadyExists
  // if an earlier lease is still live. A lease is live if it has not been released, has not expired
  // at `now`, and the Ledger object that took it still exists, in whatever process.
  virtual absl::StatusOr<Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                        absl::Time now, absl::Time expires) = 0;

  // Ends a lease, and leaves any intent pending. Does nothing if the lease has ended already.
  virtual absl::Status Release(const Lease& lease) = 0;

  // Once a lease has been released or taken over, the next five methods change nothing and return
  // kAborted. A lease that has only expired, and that nobody has taken over, still works.

  virtual absl::Status Renew(const Lease& lease, absl::Time expires) = 0;

  // Applies an update that needs no commit. kFailedPrecondition while an intent is pending.
  virtual absl::Status Record(const Lease& lease, const LedgerUpdate& update) = 0;

  // Stores `update` as the intent of commit number `commit`. It has no visible effect until Settle.
  //
  // A large intent comes in several calls with the same number. Their objects and rejects add up,
  // in any order. `clear_loaded` applies if any call sets it, and the last call's state and summary
  // win. A call with a different number is kFailedPrecondition if an intent is pending, or if the
  // number is not above `last_commit`.
  virtual absl::Status Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) = 0;

  // Confirms that the commit has landed: applies the intent, clears it, and gives the partition the
  // pipeline's next revision. Does nothing if there is no intent.
  virtual absl::Status Settle(const Lease& lease) = 0;

  // Clears the intent without applying it. Does nothing if there is no intent.
  virtual absl::Status Drop(const Lease& lease) = 0;

  // In order of label, unless the query says otherwise.
  virtual absl::StatusOr<std::vector<PartitionRecord>> ListPartitions(
      std::string_view pipeline, const PartitionQuery& query) = 0;

  // One answer for each of `keys`, in their order.
  virtual absl::StatusOr<std::vector<std::optional<ObjectRecord>>> FindObjects(
      std::string_view pipeline, std::string_view partition,
      std::span<const std::string_view> keys) = 0;

  // These return entries in bytewise order of key, and then by row. A result shorter than `limit`
  // means that there are no more.
  virtual absl::StatusOr<std::vector<ObjectRecord>> ListObjects(std::string_view pipeline,
                                                                const ObjectQuery& query) = 0;
  virtual absl::StatusOr<std::vector<Reject>> ListRejects(std::string_view pipeline,
                                                          const RejectQuery& query) = 0;

  // Notes are a pipeline's small named documents. Returns those whose name starts with `prefix`.
  virtual absl::StatusOr<std::map<std::string, std::string>> GetNotes(std::string_view pipeline,
                                                                      std::string_view prefix) = 0;

  // Sets a note to `value` if it still holds `expected`, and otherwise returns kAborted. An empty
  // `expected` means that the note must not exist yet.
  virtual absl::Status SwapNote(std::string_view pipeline, std::string_view name,
                                std::string_view expected, std::string_view value) = 0;

  // Removes all that is known of a pipeline and ends its leases. Its revisions go on rising.
  virtual absl::Status Forget(std::string_view pipeline) = 0;

  // Called after an erasure. If the storage still holds old copies of entries that were replaced,
  // this removes them as far as it can. Unlike other calls, its cost may grow with the ledger.
  virtual absl::Status PurgeReplaced() { return absl::OkStatus(); }

  // The arguments of one Intend.
  struct Intent {
    const Lease& lease;
    int64_t commit = 0;
    const LedgerUpdate& update;
  };

  // Intend and Settle for several partitions of one pipeline. Override them if one write to disk
  // can serve all. They need only be atomic for each partition: after a failure, some partitions
  // may have been changed and others not.
  virtual absl::Status IntendTogether(std::span<const Intent> intents);
  virtual absl::Status SettleTogether(std::span<const Lease> leases);
};

}  // namespace partingest
