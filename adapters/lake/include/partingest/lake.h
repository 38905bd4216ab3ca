#pragma once

// What the sinks of Delta Lake and Iceberg tables have in common. See docs/lake.md.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/sink.h"

namespace partingest {

struct CompactOptions {
  // In bytes. Files grow to half of this, and to 128 MiB at most.
  size_t memory = size_t{256} << 20;
  std::stop_token stop;
};

// The counts are for the whole table, not only the files that were merged.
struct CompactResult {
  int64_t files_before = 0;
  int64_t files_after = 0;
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;
};

struct VacuumOptions {
  // How long to keep a file after the table stops using it. The default is the table's own setting,
  // or else 7 days. A shorter time needs `force`.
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
  // Delta's expired commits and checkpoints, or Iceberg's unused metadata files.
  int64_t log_files = 0;
};

// A sink that writes one Delta Lake or Iceberg table, and so ignores TableSpec::name. In
// Mode::kMerge an id is unique within its day, which is the column `dt`. It is thread-safe, and any
// number of processes may write to the table at once.
class LakeSink : public Sink {
 public:
  // Merges each day's small files and drops the rows that are marked as deleted, in commits that
  // change no row. What it committed before an error or a stop stays. kNotFound if there is no
  // table.
  virtual absl::StatusOr<CompactResult> Compact(const CompactOptions& options) = 0;

  // Deletes the files that the table has not used for VacuumOptions::retain. A query on an older
  // version can then fail, but partingest's own writers are safe however short that time is.
  // Returns kNotFound if there is no table.
  virtual absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) = 0;
};

}  // namespace partingest
