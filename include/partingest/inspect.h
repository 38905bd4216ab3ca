#pragma once

// What a pipeline has and has not loaded, from its ledger alone. These calls write nothing, and are
// safe while runs go on.

#include <cstdint>
#include <optional>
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
  // Rises with every commit, across the pipeline. 0 before the first.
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
  // In the ledger but not in its last whole listing, though within `source.retention`.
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
  // What a kLow day was compared with; otherwise 0.
  int64_t usual_records = 0;
  int64_t objects_vanished = 0;
  // The labels of a kGaps day's missing hours.
  std::vector<std::string> missing_hours;
};

// Why a day is flagged, as a sentence. Empty for kNone.
std::string ExplainFlag(const DayStatus& day);

// How current the whole pipeline is. What has not happened yet is empty.
struct Freshness {
  // The start of the latest run that listed and came to its end without an error.
  std::optional<absl::Time> last_success;
  std::optional<absl::Time> last_commit;
  std::string newest_complete;
  // The last date up to which every partition, from the pipeline's start, is complete or empty.
  std::string complete_through;
  // The closed partition, of those that the sweep covers, that was listed longest ago, and when.
  // Anything that arrived before then has been found.
  std::string oldest_check_partition;
  std::optional<absl::Time> oldest_check;
};

// How long a file that arrives this long after its period can wait until a routine run finds it.
struct SweepWait {
  absl::Duration age;
  // Infinite if nothing looks for it.
  absl::Duration wait;
};

struct StatusQuery {
  // Dates or labels, both included. Defaults: the first and the last partition that the ledger has.
  // Unless both are given, an empty stretch of over a year is left out.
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
  // The pipeline's greatest revision: the next call's `changed_since`.
  int64_t revision = 0;
  // The dates that `partitions` touch, whole and in order. None for a layout with no date.
  std::vector<DayStatus> days;
  // Whatever the query's range.
  Freshness freshness;
  // For ages that double from `source.lateness` to the oldest that is swept, as the pace of recent
  // runs and the size of recent partitions predict. Empty until there have been two routine runs.
  std::vector<SweepWait> sweep_waits;
  // The least `source.sweep` that finds a file within a quarter of its lateness. 0 if unknown.
  int64_t sweep_needed = 0;
};

absl::StatusOr<PipelineStatus> ReadStatus(const PipelineOptions& options, Ledger& ledger,
                                          const StatusQuery& query = {});

// One JSON object whose fields have the members' names.
std::string ToJson(const PipelineStatus& status);

// Stream, in order of partition and key, until `visit` returns an error.
absl::Status ForEachReject(const PipelineOptions& options, Ledger& ledger,
                           absl::FunctionRef<absl::Status(const Reject&)> visit);
absl::Status ForEachFailure(const PipelineOptions& options, Ledger& ledger,
                            absl::FunctionRef<absl::Status(const Failure&)> visit);

}  // namespace partingest
