#pragma once

// A Delta Lake table as the sink. See docs/delta.md.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"
#include "partingest/sink.h"

namespace partingest {

class Registry;
struct SinkOptions;

struct DeltaOptions {
  // A commit that leaves a day with this many small files then merges them. 0: never.
  int compact_after = 16;
  // Default: the system's.
  std::shared_ptr<Clock> clock;
  // A row that a commit replaces is marked in a deletion vector, and its file stays. Open turns the
  // feature on in the table, for good, and readers that lack it then refuse the table.
  bool deletion_vectors = false;
  // `dt` is the first day of a row's source partition, whatever its time. Fixed when the table is
  // made.
  bool days_by_arrival = false;
};

struct CompactOptions {
  // In bytes. Files grow to half of this, and to 128 MiB at most.
  size_t memory = size_t{256} << 20;
  std::stop_token stop;
};

// Of the whole table.
struct CompactResult {
  int64_t files_before = 0;
  int64_t files_after = 0;
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;
};

struct VacuumOptions {
  // How long a file outlasts its last use. Default: the table's
  // delta.deletedFileRetentionDuration, else 7 days. Less than the default needs `force`.
  std::optional<absl::Duration> retain;
  bool force = false;
  // Deletes nothing, and reports what would go.
  bool dry_run = false;
  std::stop_token stop;
};

struct VacuumResult {
  // Data files, and the keys of the first 1,000.
  int64_t files = 0;
  int64_t bytes = 0;
  std::vector<std::string> keys;
  // Commits and checkpoints older than the table's delta.logRetentionDuration, else 30 days.
  int64_t log_files = 0;
};

// One table, whatever TableSpec::name says. Under Mode::kMerge an id is unique within its day, the
// column `dt`. Thread-safe, and any number of processes may write to the table at once.
class DeltaSink : public Sink {
 public:
  // Merges each day's small files and drops the rows that deletion vectors hide, in commits that
  // change no row. What it committed before an error or a stop stays. kNotFound if there is no
  // table.
  virtual absl::StatusOr<CompactResult> Compact(const CompactOptions& options) = 0;

  // Deletes the files that the table has not used for a time. A reader of an older version can
  // then fail; partingest's writers are safe whatever the time. kNotFound if there is no table.
  virtual absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) = 0;
};

// The table whose folder is the root of `store`, which must implement PutIfAbsent and Delete.
std::shared_ptr<DeltaSink> NewDeltaSink(std::shared_ptr<ObjectStore> store,
                                        DeltaOptions options = {});

// The table at "delta:PATH" or "delta:URL", in a store that `registry` knows. Of `sink.options`,
// "compact_after", "deletion_vectors" and "partition_by" are the sink's and the rest are the
// store's. Does no I/O.
absl::StatusOr<std::shared_ptr<DeltaSink>> OpenDeltaSink(const SinkOptions& sink,
                                                         const Registry& registry);

// Adds the sink scheme "delta".
void RegisterDelta(Registry& registry);

}  // namespace partingest
