#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace partingest {

// A problem that remains until a person or the producer acts, such as a corrupt file.
struct Failure {
  std::string partition;
  // Empty if it concerns the whole partition.
  std::string key;
  std::string reason;

  friend bool operator==(const Failure&, const Failure&) = default;
};

// What a run did and what it cost. Its lists hold at most their first 1,000 entries.
struct Report {
  // Requests to the store, retries included.
  int64_t list_requests = 0;
  int64_t read_requests = 0;
  int64_t keys_listed = 0;
  int64_t bytes_read = 0;

  int64_t partitions_listed = 0;
  int64_t commits = 0;

  int64_t objects_ingested = 0;
  // Versions that the ledger already had as done.
  int64_t objects_skipped = 0;
  // Listed objects that failed, in this run or before it.
  int64_t objects_failed = 0;
  // Markers, writers' temporary files, and names that `include` and `exclude` leave out.
  int64_t objects_ignored = 0;
  // Of the objects that were ingested or failed: how many were first found after their partition
  // had closed, and how many were new versions of a known key.
  int64_t objects_late = 0;
  int64_t objects_changed = 0;
  // Their keys.
  std::vector<std::string> late;
  std::vector<std::string> changed;

  // The records in the objects that were ingested. `records_read` includes rejects and duplicates.
  int64_t records_read = 0;
  int64_t records_rejected = 0;
  int64_t records_misplaced = 0;
  // Top-level fields that no setting mentions, and how many records had each.
  std::map<std::string, int64_t> undeclared_fields;

  // The unresolved failures in the partitions that the run covered. If there is any, a person is
  // needed.
  std::vector<Failure> failures;
  // Partitions that were left to another worker.
  std::vector<std::string> partitions_busy;
  // Sentences on settings that look wrong, such as a layout that no key follows.
  std::vector<std::string> warnings;

  // The layout forced a listing of all history.
  bool full_scan = false;
  // Work is left for the next run, because a stop was requested or a cap was reached.
  bool stopped = false;
  bool capped = false;
  absl::Duration elapsed;
  // How many faults the sink had that did not stop a commit, such as a failed checkpoint.
  // `warnings` describes them.
  int64_t sink_warnings = 0;
  // Of the records read: those that a filter or a Transform dropped, and those kept out by Erase.
  int64_t records_filtered = 0;
  int64_t records_erased = 0;
  // Values that did not fit their column and stayed in `_rest`.
  int64_t values_rescued = 0;
};

// What a listing of everything showed, besides what it loaded. Its lists hold at most 1,000 keys.
struct Reconciliation {
  Report report;
  // In the ledger but no longer in the store, though within `source.retention`. Their rows stay.
  int64_t objects_vanished = 0;
  std::vector<std::string> vanished;
  // Data that no run would load: outside the layout, or before `source.start`. A person is needed.
  int64_t objects_stray = 0;
  std::vector<std::string> strays;
};

// What a run would read.
struct Plan {
  struct Item {
    std::string partition;
    int64_t objects = 0;
    int64_t bytes = 0;
  };

  // The partitions with something to read, in order.
  std::vector<Item> items;
  // What the listing cost.
  int64_t partitions_listed = 0;
  int64_t list_requests = 0;
  int64_t keys_listed = 0;
  bool full_scan = false;
  std::vector<std::string> warnings;
};

// One JSON object whose fields have the members' names. `elapsed` is `elapsed_seconds`, and a
// reconciliation has its report's fields beside its own.
std::string ToJson(const Report& report);
std::string ToJson(const Reconciliation& reconciliation);

}  // namespace partingest
