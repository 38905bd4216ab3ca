#pragma once

// What a pipeline has and has not loaded. These calls read only the ledger and write nothing, so
// they are safe during a run.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/ledger.h"
#include "partingest/options.h"
#include "partingest/report.h"

namespace partingest {

struct PartitionStatus {
  std::string partition;
  PartitionState state = PartitionState::kUnseen;
  // Each commit gives its partition a higher revision, from one counter for the whole pipeline. It
  // is 0 before the first commit.
  int64_t revision = 0;
  // The loaded objects, and what their current versions hold.
  int64_t objects = 0;
  int64_t bytes = 0;
  int64_t records = 0;
  int64_t records_rejected = 0;
  int64_t records_misplaced = 0;
  int64_t objects_failed = 0;
  int64_t objects_late = 0;
  // When its last whole listing began, and when its rows last changed.
  std::optional<absl::Time> listed_at;
  std::optional<absl::Time> changed_at;
  // Objects that the ledger has but that the partition's last full listing lacked. Only counted
  // within `source.retention`.
  int64_t objects_vanished = 0;
};

// What is unusual about a closed day.
enum class DayFlag {
  kNone,
  kEmpty,  // No record, although the data had begun and that weekday is not always empty.
  kLow,    // Under half the records that are usual for its neighbours and for its weekday.
  kGaps,   // Has no object in some hours, although the days around it have them in all of those.
};

// "none", "empty", "low" or "gaps".
std::string_view ToString(DayFlag flag);

// The partitions of one date, added up. Under a weekly or monthly layout a "day" is a partition.
struct DayStatus {
  std::string date;
  // kFailed if any partition is; kComplete if all are complete or empty, and not all empty.
  PartitionState state = PartitionState::kUnseen;
  int64_t objects = 0;
  int64_t bytes = 0;
  int64_t records = 0;
  int64_t objects_failed = 0;
  int64_t objects_late = 0;
  DayFlag flag = DayFlag::kNone;
  // For a kLow day, the usual number of records that it was compared with. Otherwise 0.
  int64_t usual_records = 0;
  int64_t objects_vanished = 0;
  // The labels of a kGaps day's missing hours.
  std::vector<std::string> missing_hours;
};

// Why these days, which are in order, are flagged: a sentence for each, or for each run of empty
// ones.
std::vector<std::string> ExplainFlags(std::span<const DayStatus> days);

// How up to date the whole pipeline is. A member is empty if its event has not happened yet.
struct Freshness {
  // The start of the latest run that listed and came to its end without an error.
  std::optional<absl::Time> last_success;
  std::optional<absl::Time> last_commit;
  std::string newest_complete;
  // The last date up to which every partition, from the pipeline's start, is complete or empty.
  std::string complete_through;
  // Of the closed partitions that the sweep covers, the one that was listed longest ago, and when.
  // Every file that arrived before then has been found.
  std::string oldest_check_partition;
  std::optional<absl::Time> oldest_check;
};

// A file that arrives `age` after the end of its period can take up to `wait` to be found by a
// routine run.
struct SweepWait {
  absl::Duration age;
  // Infinite if nothing looks for it.
  absl::Duration wait;
};

struct StatusQuery {
  // The range to show, as dates or labels, with both ends included. The defaults are the ledger's
  // first and last partition. Unless you give both, an empty stretch of over a year is left out.
  std::string from;
  std::string to;
  // Only partitions with a greater revision.
  std::optional<int64_t> changed_since;
  // The instant that `source.retention` counts back from. Without it, no partition has expired.
  std::optional<absl::Time> now;
};

struct PipelineStatus {
  // In order, kUnseen ones included.
  std::vector<PartitionStatus> partitions;
  // The pipeline's greatest revision. Pass it as `changed_since` next time to see only what is new.
  int64_t revision = 0;
  // The dates that `partitions` belong to, in order. Each is added up over the whole date, even if
  // the range cuts it. Empty if the layout has no date.
  std::vector<DayStatus> days;
  // Describes the whole pipeline, regardless of the query's range.
  Freshness freshness;
  // How long late files can wait. The first entry's age is `source.lateness`, and each is twice the
  // last, up to the oldest age that is swept. The waits are predicted from how often recent runs
  // came and the size of recent partitions. Empty until there have been two routine runs.
  std::vector<SweepWait> sweep_waits;
  // The least `source.sweep` that finds a file within a quarter of its lateness. 0 if unknown.
  int64_t sweep_needed = 0;
};

absl::StatusOr<PipelineStatus> ReadStatus(const PipelineOptions& options, Ledger& ledger,
                                          const StatusQuery& query = {});

// One JSON object whose fields have the members' names.
std::string ToJson(const PipelineStatus& status);

// These call `visit` for each reject or failure, in order of partition and key. They stop if it
// returns an error.
absl::Status ForEachReject(const PipelineOptions& options, Ledger& ledger,
                           absl::FunctionRef<absl::Status(const Reject&)> visit);
absl::Status ForEachFailure(const PipelineOptions& options, Ledger& ledger,
                            absl::FunctionRef<absl::Status(const Failure&)> visit);

}  // namespace partingest
